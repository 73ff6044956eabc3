"""CVAT's own XML, "CVAT for images"."""

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from figureground.core.errors import InputError
from figureground.data.files import shown_path
from figureground.data.names import class_name, is_background, subset_name
from figureground.data.pictures import MAX_PIXELS
from figureground.data.readers.annotations import (
    TOO_FEW_POINTS,
    Annotated,
    Photograph,
    Shape,
    attach,
    categories_in,
    malformed,
    merged,
    number,
)
from figureground.data.readers.locating import PhotographsNotFound, locate
from figureground.data.readers.outlines import (
    Outline,
    Patch,
    Polygons,
    RunLengths,
    ellipse,
    rectangle,
    run_length_areas,
)

REMEDY = 'Export it again as "CVAT for images", with the images.'


def open_cvat(path: Path, document: Element) -> Annotated:
    """A project's subsets are splits, with their photographs in `images/SUBSET`."""
    subsets = defaultdict(list)
    for image in document.iterfind("image"):
        subsets[image.get("subset", "")].append(image)
    if not subsets:
        held = "video tracks" if document.find("track") is not None else "no images"
        raise InputError(f"{path} holds {held}. {REMEDY}")
    with malformed(path, REMEDY):
        labels = [
            class_name(label.findtext("name"))
            for label in document.iterfind("meta/*/labels/label")
            if label.findtext("type") != "tag" and label.find("parent") is None
        ]
    labels = [label for label in labels if not is_background(label)]
    parts = [
        (subset_name(subset), _subset(path, subset, images, labels))
        for subset, images in subsets.items()
    ]
    return merged(path.parent, parts)


def _subset(path: Path, subset: str, images: list[Element], labels: list[str]) -> Annotated:
    photographs, skipped = [], []
    for image in images:
        with malformed(f"{path}, image {image.get('id', '')}", REMEDY):
            name = shown_path(image.attrib["name"], path.parent)
            width, height = (int(number(image.attrib[side])) for side in ("width", "height"))
            if not 1 <= min(width, height) <= max(width, height) < 2**31:
                raise ValueError(f"its size is {width}×{height}")
            photograph = Photograph(name, name, width, height)
            shapes = []
            for place, element in enumerate(image, 1):
                with malformed(f"{path}, shape {place} of {name}", REMEDY):
                    shapes += [] if element.tag == "tag" else [_shape(element)]
            skipped += attach(photograph, shapes)
        photographs.append(photograph)
    try:
        locate(path, photographs, subset)
    except PhotographsNotFound:  # a video's frames are named without their extension
        if any("." in photograph.name for photograph in photographs):
            raise
        for photograph in photographs:
            photograph.name += ".PNG"
        locate(path, photographs, subset)
    return Annotated(categories_in(photographs, labels), photographs, skipped)


def _shape(element: Element) -> Shape:
    group = element.get("group_id", "0").strip()
    label = class_name(element.attrib["label"])
    return Shape(label, _outline(element), element.tag == "box", None if group == "0" else group)


def _outline(element: Element) -> Outline | str:
    def values(*names: str) -> list[float]:
        return [number(element.attrib[name]) for name in names]

    degrees = number(element.get("rotation", 0))
    if element.tag == "box":
        left, top, right, bottom = values("xtl", "ytl", "xbr", "ybr")
        return rectangle(left, top, right, bottom, degrees)
    if element.tag == "ellipse":
        x, y, across, down = values("cx", "cy", "rx", "ry")
        return ellipse(x, y, across, down, degrees)
    if element.tag == "polygon":
        pairs = (pair.split(",") for pair in element.attrib["points"].split(";") if pair.strip())
        points = [(number(x), number(y)) for x, y in pairs]
        return Polygons([np.ravel(points)]) if len(points) >= 3 else TOO_FEW_POINTS
    if element.tag == "mask":
        left, top, width, height = map(int, values("left", "top", "width", "height"))
        if min(width, height) < 1 or width * height > MAX_PIXELS:
            raise ValueError(f"its mask is {width}×{height}; the limit is {MAX_PIXELS:,} pixels")
        counts = [int(count) for count in element.attrib["rle"].split(",")]
        runs = {"size": [width, height], "counts": counts}
        if run_length_areas([runs]) == [None]:
            raise ValueError(f"its RLE counts do not add up to its {width}×{height} pixels")
        return Patch(RunLengths(runs), left, top, transposed=True)
    return f"a shape of the kind {element.tag!r} encloses nothing"
