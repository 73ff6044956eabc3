"""Each annotated instance as one example, cropped with its surroundings."""

import hashlib
import math
import pickle
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from figureground.core.errors import InputError
from figureground.data.example import Data, Example, Record, Skipped, UnreadableExample
from figureground.data.files import display_name
from figureground.data.names import original_of
from figureground.data.pictures import MAX_PIXELS
from figureground.data.readers.annotations import (
    Annotated,
    Annotation,
    Photograph,
    aligned,
    uncollected,
)

SURROUNDINGS = 1.5  # the crop's side, over the object's longer side
CROPPED_MARGIN = (1 - 0.875) / 2  # what the usual centre crop takes from each side
PADDING = (128, 128, 128)
# Tiny means under both: COCO's own "small", and a share that spares small images' objects.
TINY_PIXELS, TINY_SHARE = 32 * 32, 0.01
PHOTOGRAPHS_KEPT = 4
NOTE = "Each annotated instance is one example, cropped with its surroundings; crowds are not."


@uncollected()
def instances_of(annotated: Annotated, path: Path, with_boxes: bool = False) -> Data:
    """Instances with only a box are taken `with_boxes`, or if there are no others.

    A filled box is a guide and not a mask, so data that has any counts as having no masks.
    """
    annotations = (each for photo in annotated.photographs for each in photo.marked())
    with_boxes = with_boxes or all(each.only_box or each.crowd for each in annotations)
    label_of = {name: label for label, name in enumerate(annotated.categories)}
    records: list[Record] = []
    skipped, instances, has_masks = list(annotated.skipped), {}, True
    for photograph in annotated.photographs:
        smallest = min(TINY_PIXELS, TINY_SHARE * photograph.width * photograph.height)
        group, split = original_of(photograph.name), photograph.split
        for annotation in photograph.marked():
            name = f"{photograph.name}#{annotation.id}"
            if annotation.crowd:
                continue
            if annotation.only_box and not with_boxes:
                why = f"{annotation.only_box}; --masks auto would outline its box"
                skipped.append(Skipped(name, why))
            elif annotation.area < smallest:
                why = f"it is tiny: {annotation.area:.0f} pixels, under the limit of {smallest:.0f}"
                skipped.append(Skipped(name, why))
            else:
                has_masks = has_masks and not annotation.only_box
                if name in instances:  # merged files repeat ids
                    name += f"-{len(records)}"
                instances[name] = photograph, annotation
                records.append(Record(name, label_of[annotation.category], group, split=split))
    if not records:
        cause = f" The first skipped was {skipped[0].file}: {skipped[0].why}." if skipped else ""
        raise InputError(f"{path} has no usable instance.{cause} Check how it was exported.")
    return Data(
        name=display_name(path),
        classes=annotated.categories,
        records=records,
        read=_Instances(instances),
        has_masks=has_masks,
        skipped=skipped,
        notes=[NOTE, *annotated.notes],
        numbered=annotated.numbered,
    )


def surroundings(mask: np.ndarray) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of a square whose centre crop holds the whole object.

    It leaves the photograph only as far as that needs.
    """
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    spans = [(int(axis[0]), int(axis[-1]) + 1) for axis in (columns, rows)]
    limits = mask.shape[::-1]
    longest = max(end - start for start, end in spans)
    side = max(min(math.ceil(SURROUNDINGS * longest), *limits), longest)
    while side - 2 * (margin := math.ceil(side * CROPPED_MARGIN)) < longest:
        side += 1
    corner = []
    for (start, end), limit in zip(spans, limits, strict=True):
        centred, room = (start + end - side) // 2, limit - side
        inside = min(max(centred, 0), room) if room >= 0 else room // 2
        corner.append(min(max(inside, end + margin - side), start - margin))
    left, top = corner
    return left, top, left + side, top + side


def _window(pixels: np.ndarray, window: tuple[int, int, int, int], beyond: bool) -> np.ndarray:
    left, top, right, bottom = window
    inside = pixels[max(top, 0) : bottom, max(left, 0) : right]
    framed = np.full((bottom - top, right - left), beyond)
    row, column = max(-top, 0), max(-left, 0)
    framed[row : row + inside.shape[0], column : column + inside.shape[1]] = inside
    return framed


def _decode(
    photograph: Photograph, version: object
) -> tuple[Image.Image, Image.Transpose | None, np.ndarray]:
    """`version` only keeps an edited file from meeting its old pixels in the cache."""
    image, turn = photograph.load()
    annotated = np.zeros((photograph.height, photograph.width), bool, order="F")
    for annotation in photograph.marked():
        with suppress(UnreadableExample):  # listed when its own example is read
            annotated |= photograph.mask(annotation)
    return image, turn, aligned(annotated, turn, image.size)


def _version(path: str) -> object:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns


def _digest(photograph: Photograph) -> bytes:
    outlines = [annotation.outline for annotation in photograph.marked()]
    return hashlib.sha256(pickle.dumps((photograph.width, photograph.height, outlines))).digest()


class _Instances:
    def __init__(self, instances: dict[str, tuple[Photograph, Annotation]]) -> None:
        self._instances = instances
        # A photograph's instances are neighbours, so this is done about once for all of them.
        self._whole = lru_cache(PHOTOGRAPHS_KEPT)(_decode)
        self._digest = lru_cache(PHOTOGRAPHS_KEPT)(_digest)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return _Instances, (self._instances,)

    def sources(self, record: Record) -> list[Path | bytes]:
        photograph, annotation = self._instances[record.name]
        place = photograph.annotations.index(annotation)
        return [Path(photograph.path), self._digest(photograph), str(place).encode()]

    def __call__(self, record: Record) -> Example:
        photograph, annotation = self._instances[record.name]
        image, turn, annotated = self._whole(photograph, _version(photograph.path))
        mask = aligned(photograph.mask(annotation), turn, image.size)
        if not mask.any():
            raise UnreadableExample("its outline covers no pixel of the image")
        window = left, top, right, bottom = surroundings(mask)
        if (right - left) ** 2 > 2 * MAX_PIXELS:  # a long object in a panorama
            raise UnreadableExample(f"a square around it would be {right - left:,} pixels wide")
        crop = Image.new("RGB", (right - left, bottom - top), PADDING)
        crop.paste(image, (-left, -top))
        mask = _window(mask, window, beyond=False)
        # Padding counts as occupied, so that it is never offered as a real background.
        others = _window(annotated, window, beyond=True) & ~mask
        return Example(crop, mask, record.label, others)
