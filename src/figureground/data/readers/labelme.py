"""labelme: a JSON file for each photograph."""

import base64
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from figureground.core.documents import read_json
from figureground.core.errors import InputError
from figureground.data.example import Skipped, UnreadableExample
from figureground.data.names import class_name
from figureground.data.pictures import Opened, open_picture
from figureground.data.readers.annotations import (
    TOO_FEW_POINTS,
    Annotated,
    Photograph,
    Shape,
    attach,
    categories_in,
    malformed,
    name_in,
    number,
    stated_size,
)
from figureground.data.readers.locating import ImageFinder, no_photograph
from figureground.data.readers.outlines import (
    Outline,
    Patch,
    Polygons,
    RunLengths,
    ellipse,
    rectangle,
)

SIGNATURE = re.compile(rb'"(shapes|imagePath|imageData)"\s*:')
REMEDY = "Open it in labelme and save it again."
BOXES = ("rectangle", "oriented_rectangle", "rotation")
IGNORED, BACKGROUND = "__ignore__", "_background_"


def open_labelme(files: Sequence[Path], root: Path) -> Annotated:
    """`files` share a folder. Photographs are named from `root`."""
    finder = ImageFinder(files[0].parent)
    photographs, skipped = [], list[Skipped]()
    for file in files:
        document = read_json(file)
        with malformed(file, REMEDY):
            drawn = document["shapes"]
            found = finder.find(file.stem, document.get("imagePath") or "")
            if not (found or document.get("imageData")):
                skipped.append(no_photograph(file))
                continue
            name = name_in(root, found or file)
            try:
                image = found or base64.b64decode(document["imageData"])
                size = stated_size(document.get("imageWidth"), document.get("imageHeight"), image)
            except UnreadableExample as error:
                skipped.append(Skipped(name, str(error)))
                continue
            opener = open_picture if found else _open_embedded
            photograph = Photograph(name, name, *size, found or str(file), open=opener)
            shapes = []
            for place, entry in enumerate(drawn, 1):
                with malformed(f"{file}, shape {place}", REMEDY):
                    shapes.append(_shape(entry))
            skipped += attach(photograph, shapes)
        photographs.append(photograph)
    return Annotated(categories_in(photographs), photographs, skipped)


def _open_embedded(file: str) -> Opened:
    try:
        return open_picture(base64.b64decode(read_json(Path(file))["imageData"]))
    except (InputError, ValueError, KeyError, TypeError) as error:
        raise UnreadableExample("the image inside it cannot be decoded") from error


def _shape(entry: dict[str, Any]) -> Shape:
    label, kind = class_name(entry["label"]), entry.get("shape_type") or "polygon"
    points = [(number(x), number(y)) for x, y in entry["points"]]
    return Shape(
        label,
        _outline(kind, points, entry),
        is_box=kind in BOXES,
        group=entry.get("group_id"),
        crowd=label == IGNORED,
        erases=label == BACKGROUND,
    )


def _outline(kind: str, points: list[tuple[float, float]], entry: dict[str, Any]) -> Outline | str:
    if kind == "rectangle" and len(points) == 2:
        return rectangle(*points[0], *points[1])
    if kind == "polygon" or kind in BOXES:
        return Polygons([np.ravel(points)]) if len(points) >= 3 else TOO_FEW_POINTS
    if kind == "circle":
        centre, on_rim = points
        radius = math.dist(centre, on_rim)
        return ellipse(*centre, radius, radius)
    if kind == "mask":  # a PNG of the box whose corners are its points
        try:
            picture, _ = open_picture(base64.b64decode(entry["mask"]))
        except UnreadableExample as error:
            return f"its mask: {error}"
        left, top = map(int, points[0])
        return Patch(RunLengths.of(np.asarray(picture.convert("L")) > 0), left, top)
    return f"a {kind} encloses nothing"
