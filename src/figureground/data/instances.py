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
CENTRE_CROP = 0.875  # the share of a side that common models keep
# Tiny means under both: COCO's own "small", and a share that spares small images' objects.
TINY_PIXELS, TINY_SHARE = 32 * 32, 0.01
PHOTOGRAPHS_KEPT = 4


def read_coco(path: Path) -> Data:
    coco = open_coco(path)
    label_of = {name: label for label, name in enumerate(coco.categories)}
    records, skipped, instances = [], list(coco.skipped), {}
    for photograph in coco.photographs:
        smallest = min(TINY_PIXELS, TINY_SHARE * photograph.width * photograph.height)
        for annotation in photograph.annotations:
            name = f"{photograph.name}#{annotation.id}"
            if annotation.crowd or annotation.only_box:
                continue
            if annotation.area < smallest:
                why = f"it is tiny: {annotation.area:.0f} pixels, under the limit of {smallest:.0f}"
                skipped.append(Skipped(name, why))
                continue
            if name in instances:  # merged files repeat ids
                name += f"-{len(records)}"
            instances[name] = photograph, annotation
            records.append(Record(name, label_of[annotation.category], group=photograph.name))
    if not records:
        cause = f" The first skipped was {skipped[0].file}: {skipped[0].why}." if skipped else ""
        raise InputError(
            f"{path} has no usable instance.{cause} Export it with polygons or masks, not boxes "
            "alone."
        )
    note = "Each annotated instance is one example, cropped with its surroundings; crowds are not."
    read = _Instances(coco, instances)
    return Data(display_name(path), coco.categories, records, read, True, skipped, [note])


def surroundings(mask: np.ndarray) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of a window around the object, inside the photograph.

    It is square, so that a centre crop keeps the object, unless the object is too long for that.
    """
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    spans = [(int(axis[0]), int(axis[-1]) + 1) for axis in (columns, rows)]
    limits = mask.shape[::-1]
    longest = max(end - start for start, end in spans)
    side = min(math.ceil(SURROUNDINGS * longest), *limits)
    edges = []
    for (start, end), limit in zip(spans, limits, strict=True):
        length = min(max(side, math.ceil((end - start) / CENTRE_CROP)), limit)
        first = min(max((start + end - length) // 2, 0), limit - length)
        edges.append((first, first + length))
    (left, right), (top, bottom) = edges
    return left, top, right, bottom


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
        left, top, right, bottom = window = surroundings(mask)
        mask = np.ascontiguousarray(mask[top:bottom, left:right])
        others = np.ascontiguousarray(annotated[top:bottom, left:right]) & ~mask
        return Example(image.crop(window), mask, record.label, others)
