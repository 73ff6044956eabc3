"""Each annotated instance of a COCO file as one example, cropped with its surroundings."""

import math
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from figureground.core.errors import InputError
from figureground.data.coco import Annotation, Coco, Photograph, aligned, open_coco
from figureground.data.example import Data, Example, Record, Skipped, UnreadableExample
from figureground.data.files import display_name

SURROUNDINGS = 1.5  # the crop's side, over the object's longer side
CROPPED_MARGIN = (1 - 0.875) / 2  # what the usual centre crop takes from each side
PADDING = (128, 128, 128)
# Tiny means under both: COCO's own "small", and a share that spares small images' objects.
TINY_PIXELS, TINY_SHARE = 32 * 32, 0.01
PHOTOGRAPHS_KEPT = 4


def read_coco(path: Path, with_boxes: bool = False) -> Data:
    """Instances with only a box are taken `with_boxes`, or if there are no others.

    A filled box is a guide and not a mask, so data that has any counts as having no masks.
    """
    coco = open_coco(path)
    annotations = (each for photograph in coco.photographs for each in photograph.annotations)
    with_boxes = with_boxes or all(each.only_box or each.crowd for each in annotations)
    label_of = {name: label for label, name in enumerate(coco.categories)}
    records: list[Record] = []
    skipped, instances = list(coco.skipped), {}
    boxes: set[str] = set()
    for photograph in coco.photographs:
        smallest = min(TINY_PIXELS, TINY_SHARE * photograph.width * photograph.height)
        for annotation in photograph.annotations:
            name = f"{photograph.name}#{annotation.id}"
            if annotation.crowd or (annotation.only_box and not with_boxes):
                continue
            if annotation.area < smallest:
                why = f"it is tiny: {annotation.area:.0f} pixels, under the limit of {smallest:.0f}"
                skipped.append(Skipped(name, why))
                continue
            if annotation.only_box:
                boxes.add(name)
            if name in instances:  # merged files repeat ids
                name += f"-{len(records)}"
            instances[name] = photograph, annotation
            records.append(Record(name, label_of[annotation.category], group=photograph.name))
    skipped = [each for each in skipped if each.file not in boxes]
    if not records:
        cause = f" The first skipped was {skipped[0].file}: {skipped[0].why}." if skipped else ""
        raise InputError(f"{path} has no usable instance.{cause} Check how it was exported.")
    note = "Each annotated instance is one example, cropped with its surroundings; crowds are not."
    read = _Instances(coco, instances)
    return Data(display_name(path), coco.categories, records, read, not boxes, skipped, [note])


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


class _Instances:
    def __init__(self, coco: Coco, instances: dict[str, tuple[Photograph, Annotation]]) -> None:
        self._coco, self._instances = coco, instances
        # A photograph's instances are neighbours, so it is decoded about once for all of them.
        self._whole = lru_cache(PHOTOGRAPHS_KEPT)(self._decode)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return _Instances, (self._coco, self._instances)

    def _decode(
        self, photograph: Photograph
    ) -> tuple[Image.Image, Image.Transpose | None, np.ndarray]:
        image, turn = self._coco.load(photograph)
        annotated = np.zeros((photograph.height, photograph.width), bool, order="F")
        for annotation in photograph.annotations:
            with suppress(UnreadableExample):  # listed when its own example is read
                annotated |= self._coco.mask(photograph, annotation)
        return image, turn, aligned(annotated, turn, image.size)

    def __call__(self, record: Record) -> Example:
        photograph, annotation = self._instances[record.name]
        image, turn, annotated = self._whole(photograph)
        mask = aligned(self._coco.mask(photograph, annotation), turn, image.size)
        if not mask.any():
            raise UnreadableExample("its outline covers no pixel of the image")
        window = left, top, right, bottom = surroundings(mask)
        crop = Image.new("RGB", (right - left, bottom - top), PADDING)
        crop.paste(image, (-left, -top))
        mask = _window(mask, window, beyond=False)
        # Padding counts as occupied, so that it is never offered as a real background.
        others = _window(annotated, window, beyond=True) & ~mask
        return Example(crop, mask, record.label, others)
