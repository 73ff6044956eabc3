"""A COCO instances file."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from figureground.core.documents import parsing, read_bytes
from figureground.core.errors import InputError, some_of
from figureground.core.files import AnyPath
from figureground.data.example import Skipped, UnreadableExample
from figureground.data.files import shown_path
from figureground.data.names import class_name
from figureground.data.pictures import MAX_PIXELS
from figureground.data.readers.annotations import (
    ONLY_BOX,
    TOO_FEW_POINTS,
    Annotated,
    Annotation,
    Photograph,
    uncollected,
)
from figureground.data.readers.locating import locate
from figureground.data.readers.outlines import Box, Outline, Polygons, RunLengths, run_length_areas

RUN_LENGTH_BATCH = 256
REMEDY = "Export it again in COCO instances format."
THREE_POINTS_FIRST = re.compile(rb'\[\s*\[(?:[^,\[\]{"]++,){5}')
NOT_A_KEYFRAME = re.compile(rb'"keyframe"\s*:\s*false')
VIDEO_FRAME = re.compile(r"(^|/)frame_\d+\.\w+$")  # as CVAT names them
NOTHING = msgspec.Raw(b"null")


class _Entry(msgspec.Struct, gc=False):
    """An annotation. Its outline stays text, which is most of the file, until it is drawn."""

    image_id: Any
    category_id: Any
    id: Any = msgspec.UNSET
    area: Any = None
    iscrowd: Any = None
    segmentation: msgspec.Raw = NOTHING
    bbox: msgspec.Raw = NOTHING
    attributes: msgspec.Raw = NOTHING


class _Document(msgspec.Struct):
    images: list[dict[str, Any]] | None = None
    annotations: list[_Entry] | None = None
    categories: list[dict[str, Any]] | None = None


@dataclass(slots=True, eq=False)
class _UnparsedPolygons:
    text: msgspec.Raw

    def mask(self, width: int, height: int) -> np.ndarray:
        try:
            parts = _usable_parts(msgspec.json.decode(self.text))
        except (ValueError, RecursionError) as error:
            raise UnreadableExample("its polygon is not a list of x, y pairs") from error
        return Polygons(parts).mask(width, height)

    def area(self) -> float:
        return Polygons(_usable_parts(msgspec.json.decode(self.text))).area()


@uncollected()
def open_coco(path: AnyPath) -> Annotated:
    """Index the file, decoding no pixels."""
    path = Path(path).expanduser()
    images, entries, listed = _sections(path)
    section, place = "categories", 0
    try:
        categories: dict[str, dict[str, Any]] = {}
        for place, entry in enumerate(listed):  # noqa: B007 (the message uses it)
            _put(categories, entry["id"], {**entry, "name": class_name(entry["name"])})
        things = {key: entry["name"] for key, entry in categories.items() if _is_thing(entry)}
        section, photographs = "images", dict[str, Photograph]()
        for place, entry in enumerate(images):  # noqa: B007
            _put(photographs, entry["id"], _photograph(entry, path.parent))
        section, skipped = "annotations", list[Skipped]()
        one_size = len({(each.width, each.height) for each in photographs.values()}) == 1
        for place, annotation in enumerate(entries):
            identity = place if annotation.id is msgspec.UNSET else annotation.id
            key, photograph = str(annotation.category_id), photographs.get(str(annotation.image_id))
            if key not in categories:
                raise ValueError(f"its category_id, {key}, is not among the categories")
            if photograph is None:
                why = f"no image has the id {annotation.image_id}"
                skipped.append(Skipped(f"annotation {identity}", why))
            elif key in things and (
                why := _attach(annotation, identity, things[key], photograph, one_size)
            ):
                skipped.append(Skipped(f"{photograph.name}#{identity}", why))
    except (
        KeyError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        fault = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path}, entry {place + 1} of {section!r}: {fault}. {REMEDY}") from error
    ordered = sorted(photographs.values(), key=lambda photograph: _id_order(photograph.id))
    _check_run_lengths(path, ordered)
    locate(path, ordered, path.stem.partition("_")[2] or path.stem)  # instances_val2017: val2017
    if _has_heading(categories) and all(str(each.category_id) != "0" for each in entries):
        things.pop("0", None)
    names = [things[key] for key in sorted(things, key=_id_order)]
    return Annotated(list(dict.fromkeys(names)), ordered, skipped)


def _sections(path: Path) -> tuple[list[dict[str, Any]], list[_Entry], list[dict[str, Any]]]:
    content = read_bytes(path, "JSON")
    with parsing(path, "JSON", "It may be cut off: copy or export it again."):
        try:
            document = _decoded(path, content)
        except msgspec.DecodeError:
            # Python's own parser takes more: NaN, which Python writes, and a byte-order mark.
            document = _decoded(path, msgspec.json.encode(json.loads(content)))
    if document.images is None or document.annotations is None or document.categories is None:
        missing = [name for name in document.__struct_fields__ if getattr(document, name) is None]
        raise InputError(f"{path} is not COCO JSON: it has no list of {some_of(missing)}. {REMEDY}")
    return document.images, document.annotations, document.categories


def _decoded(path: Path, content: bytes) -> _Document:
    try:
        return msgspec.json.decode(content, type=_Document)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not COCO JSON: {error}. {REMEDY}") from error


def _put(by_id: dict[str, Any], identity: object, value: object) -> None:
    if str(identity) in by_id:
        raise ValueError(f"an earlier entry has its id, {identity}")
    by_id[str(identity)] = value


def _id_order(identity: object) -> tuple[int, str]:
    """Numeric order for ids that are whole numbers, whether or not they are in quotes."""
    return len(str(identity)), str(identity)


def _is_thing(category: dict[str, Any]) -> bool:
    """Panoptic "stuff", such as sky and grass, is background."""
    return category.get("isthing", 1) not in (0, "0")


def _has_heading(categories: dict[str, dict[str, Any]]) -> bool:
    """Roboflow's category 0 is only the project's name, under which it files the classes."""
    others = [entry.get("supercategory") for key, entry in categories.items() if key != "0"]
    return "0" in categories and categories["0"]["name"] in others


def _photograph(entry: dict[str, Any], folder: Path) -> Photograph:
    width, height = int(entry["width"]), int(entry["height"])
    if not 1 <= min(width, height) <= max(width, height) < 2**31:
        raise ValueError(f"its size is {width}×{height}")
    return Photograph(entry["id"], shown_path(entry["file_name"], folder), width, height)


def _attach(
    entry: _Entry, identity: int | str, category: str, photograph: Photograph, one_size: bool
) -> str:
    """Add the annotation to its photograph, or say why it cannot be."""
    # CVAT copies a track's shape to later images, which is right only within a video.
    stills = entry.attributes is not NOTHING and not one_size
    if (
        stills
        and NOT_A_KEYFRAME.search(entry.attributes)
        and not VIDEO_FRAME.search(photograph.name)
    ):
        return "a CVAT track carried it over from another photograph"
    outline: Outline | None
    outline, lacking = _outline(entry.segmentation)
    area = float(entry.area or 0)
    if outline is None:
        box = msgspec.json.decode(entry.bbox)
        if not isinstance(box, list) or len(box) != 4:
            return lacking
        left, top, width, height = map(float, box)
        outline = Box(left, top, left + width, top + height)
        area = area if area > 0 else abs(width * height)
    elif not area > 0 and not isinstance(outline, RunLengths):
        area = outline.area()
    crowd = entry.iscrowd in (1, "1", "true")
    photograph.annotations.append(Annotation(identity, category, crowd, area, outline, lacking))
    return ""


def _outline(text: msgspec.Raw) -> tuple[Outline | None, str]:
    """The outline, or why there is none."""
    if THREE_POINTS_FIRST.match(text):
        return _UnparsedPolygons(text), ""
    given = msgspec.json.decode(text)
    if not given:
        return None, ONLY_BOX
    if isinstance(given, dict):
        height, width = map(int, given["size"])
        if min(height, width) < 1 or height * width > MAX_PIXELS:
            raise ValueError(f"its RLE is {width}×{height}; the limit is {MAX_PIXELS:,} pixels")
        return RunLengths({"size": [height, width], "counts": given["counts"]}), ""
    if parts := _usable_parts(given):
        return Polygons(parts), ""
    return None, TOO_FEW_POINTS if any(given) else ONLY_BOX


def _usable_parts(segmentation: list[Any]) -> list[list[float]]:
    """Those that have three points or more."""
    parts = segmentation if isinstance(segmentation[0], list) else [segmentation]
    return [part for part in parts if isinstance(part, list) and len(part) >= 6]


def _check_run_lengths(path: Path, photographs: list[Photograph]) -> None:
    encoded = [
        (annotation, annotation.outline.runs)
        for photograph in photographs
        for annotation in photograph.annotations
        if isinstance(annotation.outline, RunLengths)
    ]
    for start in range(0, len(encoded), RUN_LENGTH_BATCH):
        batch = encoded[start : start + RUN_LENGTH_BATCH]
        areas = run_length_areas([runs for _, runs in batch])
        for (annotation, runs), area in zip(batch, areas, strict=True):
            if area is None:
                height, width = runs["size"]
                raise InputError(
                    f"{path}, annotation {annotation.id}: its RLE counts do not add up to its "
                    f"{width}×{height} pixels. Export the file again, or remove that annotation."
                )
            annotation.area = annotation.area if annotation.area > 0 else area
