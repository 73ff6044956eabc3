"""A COCO instances file: whole photographs, and the annotations on each."""

import json
import os
import posixpath
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from figureground.core.errors import InputError, some_of
from figureground.data.example import Skipped, UnreadableExample
from figureground.data.files import printable, shown_path
from figureground.data.masks import fit_mask, same_shape
from figureground.data.outlines import (
    Polygons,
    RunLengths,
    polygon_mask,
    run_length_areas,
    run_length_mask,
    usable_polygons,
)
from figureground.data.pictures import MAX_PIXELS, as_rgb, open_picture, upright

MAX_JSON_BYTES = 4 * 2**30
RUN_LENGTH_BATCH = 256
PROBED_FILES = 1000
REMEDY = "Export it again in COCO instances format."


@dataclass(slots=True, eq=False)
class Annotation:
    id: int | str
    category: str
    crowd: bool
    area: float  # in pixels, as the file states it; measured where it does not
    outline: Polygons | RunLengths = field(repr=False)
    only_box: bool = False  # it has no usable outline, and `outline` is its box


@dataclass(slots=True, eq=False)
class Photograph:
    id: int | str
    name: str  # the file name as the JSON gives it, never absolute
    width: int
    height: int
    annotations: list[Annotation] = field(default_factory=list, repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Coco:
    categories: list[str]  # in order of id, each name once
    photographs: list[Photograph]  # in order of id
    folder: Path
    skipped: list[Skipped]

    def mask(self, photograph: Photograph, annotation: Annotation) -> np.ndarray:
        """Bool, at the photograph's stated height and width. Raises UnreadableExample."""
        size = photograph.width, photograph.height
        if isinstance(annotation.outline, dict):
            return fit_mask(run_length_mask(annotation.outline), size)
        return polygon_mask(annotation.outline, *size)

    def load(self, photograph: Photograph) -> tuple[Image.Image, Image.Transpose | None]:
        """The upright photograph, and the turn its masks need if drawn on it as stored."""
        path = self.folder / photograph.name
        stored, turn = open_picture(path if os.path.lexists(path) else self.folder / path.name)
        image, stated = as_rgb(upright(stored, turn)), (photograph.width, photograph.height)
        if same_shape(image.size, stated):
            return image, None
        if same_shape(stored.size, stated):
            return image, turn
        raise UnreadableExample(
            f"it is {image.width}×{image.height}, but was annotated at {stated[0]}×{stated[1]}"
        )

    def cut_out(
        self, photograph: Photograph, annotation: Annotation
    ) -> tuple[Image.Image, np.ndarray]:
        """The whole upright photograph, and one annotation's mask aligned with it."""
        image, turn = self.load(photograph)
        return image, aligned(self.mask(photograph, annotation), turn, image.size)


def aligned(mask: np.ndarray, turn: Image.Transpose | None, size: tuple[int, int]) -> np.ndarray:
    """A mask from `Coco.mask`, in the frame of the image from `Coco.load`."""
    if turn is not None:
        mask = np.asarray(Image.fromarray(mask).convert("L").transpose(turn)) > 0
    return fit_mask(mask, size)


def open_coco(path: str | os.PathLike[str], images: Path | None = None) -> Coco:
    """Index the file, decoding no pixels. `images` is found in the usual layouts if not given."""
    path = Path(path).expanduser()
    document = _document(path)
    section, place = "categories", 0
    try:
        categories: dict[str, dict[str, Any]] = {}
        for place, entry in enumerate(document[section]):  # noqa: B007 (the message uses it)
            _put(categories, entry["id"], {**entry, "name": _category_name(entry["name"])})
        section, photographs = "images", dict[str, Photograph]()
        for place, entry in enumerate(document[section]):  # noqa: B007
            _put(photographs, entry["id"], _photograph(entry, path.parent))
        section, skipped = "annotations", list[Skipped]()
        for place, entry in enumerate(document[section]):
            if why := _attach(entry, entry.get("id", place), photographs, categories):
                skipped.append(why)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        fault = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path}, entry {place + 1} of {section!r}: {fault}. {REMEDY}") from error
    ordered = sorted(photographs.values(), key=lambda photograph: _id_order(photograph.id))
    _check_run_lengths(path, ordered)
    things = [entry for entry in categories.values() if _is_thing(entry)]
    names = [entry["name"] for entry in sorted(things, key=lambda entry: _id_order(entry["id"]))]
    return Coco(list(dict.fromkeys(names)), ordered, _images_folder(path, ordered, images), skipped)


def _document(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise InputError(f"{path} is over the limit of 4 GiB for JSON. Use a part of it.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid JSON, and may be cut off ({error}). Copy or export it again."
        ) from error
    sections = ("images", "annotations", "categories")
    held = document if isinstance(document, dict) else {}
    if missing := [name for name in sections if not isinstance(held.get(name), list)]:
        raise InputError(f"{path} is not COCO JSON: it has no list of {some_of(missing)}. {REMEDY}")
    return document


def _put(by_id: dict[str, Any], identity: object, value: object) -> None:
    if str(identity) in by_id:
        raise ValueError(f"an earlier entry has its id, {identity}")
    by_id[str(identity)] = value


def _id_order(identity: object) -> tuple[int, str]:
    """Numeric order for ids that are whole numbers, whether or not they are in quotes."""
    return len(str(identity)), str(identity)


def _category_name(name: object) -> str:
    if name is None or not str(name).strip():
        raise ValueError("its name is empty")
    return printable(str(name).strip())


def _is_thing(category: dict[str, Any]) -> bool:
    """Panoptic "stuff", such as sky and grass, is background."""
    return category.get("isthing", 1) not in (0, "0")


def _photograph(entry: dict[str, Any], folder: Path) -> Photograph:
    width, height = int(entry["width"]), int(entry["height"])
    if min(width, height) < 1:
        raise ValueError(f"its size is {width}×{height}")
    return Photograph(entry["id"], shown_path(entry["file_name"], folder), width, height)


def _attach(
    entry: dict[str, Any],
    identity: int | str,
    photographs: dict[str, Photograph],
    categories: dict[str, dict[str, Any]],
) -> Skipped | None:
    """Add the annotation to its photograph, or say why it cannot be."""
    category = categories.get(str(entry["category_id"]))
    if category is None:
        raise ValueError(f"its category_id, {entry['category_id']}, is not among the categories")
    photograph = photographs.get(str(entry["image_id"]))
    if photograph is None:
        return Skipped(f"annotation {identity}", f"no image has the id {entry['image_id']}")
    if not _is_thing(category):
        return None
    given = entry.get("segmentation") or []
    outline = _run_lengths(given) if isinstance(given, dict) else usable_polygons(given)
    drawn = outline or _box(entry.get("bbox"))
    if drawn:
        area = float(entry.get("area") or 0)
        if not area > 0 and isinstance(drawn, list):
            area = _polygon_area(drawn)
        crowd = entry.get("iscrowd") in (1, "1", "true")
        annotation = Annotation(identity, category["name"], crowd, area, drawn, not outline)
        photograph.annotations.append(annotation)
    if outline:
        return None
    why = "its polygon has fewer than three points" if any(given) else "it has no outline"
    return Skipped(f"{photograph.name}#{identity}", why)


def _run_lengths(given: dict[str, Any]) -> RunLengths:
    height, width = map(int, given["size"])
    if min(height, width) < 1 or height * width > MAX_PIXELS:
        raise ValueError(f"its RLE is {width}×{height}; the limit is {MAX_PIXELS:,} pixels")
    return {"size": [height, width], "counts": given["counts"]}


def _box(bbox: Any) -> Polygons:
    if not isinstance(bbox, list) or len(bbox) != 4:
        return []
    left, top, width, height = map(float, bbox)
    return [[left, top, left + width, top, left + width, top + height, left, top + height]]


def _polygon_area(polygons: Polygons) -> float:
    doubled = 0.0
    for part in polygons:
        points = list(zip(map(float, part[0::2]), map(float, part[1::2]), strict=False))
        edges = zip(points, points[1:] + points[:1], strict=True)
        doubled += abs(sum(x * next_y - next_x * y for (x, y), (next_x, next_y) in edges))
    return doubled / 2


def _check_run_lengths(path: Path, photographs: list[Photograph]) -> None:
    encoded = [
        (annotation, annotation.outline)
        for photograph in photographs
        for annotation in photograph.annotations
        if isinstance(annotation.outline, dict)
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


def _images_folder(path: Path, photographs: list[Photograph], given: Path | None) -> Path:
    if not photographs:
        raise InputError(f"{path} lists no images. {REMEDY}")
    split = path.stem.partition("_")[2] or path.stem  # instances_val2017 → val2017
    here, above = path.parent, Path(os.path.normpath(path.parent / ".."))
    near = [f"images/{split}", split, "images", ".", "data", "JPEGImages"]
    candidates = [given] if given else [base / name for base in (here, above) for name in near]
    names = [photo.name for photo in photographs[:: len(photographs) // PROBED_FILES + 1]]
    folders = [folder for folder in candidates if os.path.isdir(folder)]  # noqa: PTH112
    for spelling in names, [posixpath.basename(name) for name in names]:
        found = [
            sum(os.path.lexists(f"{folder}/{name}") for name in spelling) for folder in folders
        ]
        if any(found):
            return folders[found.index(max(found))]
    raise InputError(
        f"The photographs of {path}, such as {names[0]}, were not found. "
        f"Put them in {given or here / 'images'}, or make that a link to their folder."
    )
