"""COCO's polygons and run lengths. pycocotools trusts its input, so both are checked first."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools import mask as rle_codec

from figureground.data.example import UnreadableExample

Polygons = list[list[float]]
RunLengths = dict[str, Any]  # "size" as [height, width]; "counts" as a list or packed text

MAX_OVERHANG = 4  # image sizes by which a polygon may leave the image: its perimeter costs memory
MAX_DIGITS = 7  # of five bits each, in one packed count


def usable_polygons(segmentation: list[Any]) -> Polygons:
    """The parts that have three points or more."""
    nested = bool(segmentation) and isinstance(segmentation[0], list)
    parts = segmentation if nested else [segmentation]
    return [part for part in parts if isinstance(part, list) and len(part) >= 6]


def polygon_mask(polygons: Polygons, width: int, height: int) -> np.ndarray:
    try:
        parts = [np.array(part, np.float64).reshape(-1, 2) for part in polygons]
    except (TypeError, ValueError, OverflowError) as error:
        raise UnreadableExample("its polygon is not a list of x, y pairs") from error
    if not all(np.abs(part).max() <= (1 + MAX_OVERHANG) * max(width, height) for part in parts):
        raise UnreadableExample("its polygon has a point that is not in or near the image")
    encoded = rle_codec.frPyObjects([part.ravel().tolist() for part in parts], height, width)
    return rle_codec.decode(rle_codec.merge(encoded)).view(bool)


def run_length_mask(runs: RunLengths) -> np.ndarray:
    """Only for run lengths that `run_length_areas` has passed."""
    packed = runs if isinstance(runs["counts"], str) else rle_codec.frPyObjects(runs, *runs["size"])
    return rle_codec.decode(packed).view(bool)


def run_length_areas(batch: Sequence[RunLengths]) -> list[int | None]:
    """Each mask's object area, or None where its counts do not add up to its size."""
    texts = [runs["counts"] for runs in batch if isinstance(runs["counts"], str)]
    unpacked = iter(_packed_sums(texts))
    areas = []
    for runs in batch:
        counts, (height, width) = runs["counts"], runs["size"]
        total, area = next(unpacked) if isinstance(counts, str) else _listed_sums(counts)
        areas.append(area if total == height * width else None)
    return areas


def _listed_sums(counts: object) -> tuple[int, int]:
    if not isinstance(counts, list) or not set(map(type, counts)) <= {int, float}:
        return -1, 0
    if not all(count >= 0 and count % 1 == 0 for count in counts):
        return -1, 0
    return int(sum(counts)), int(sum(counts[1::2]))


def _packed_sums(texts: list[str]) -> list[tuple[int, int]]:
    """The total and the object area of each packed text; a total of −1 if it is malformed.

    A character less 48 holds five bits of a count, low bits first; 32 marks that more follow, and
    16 in the last is the sign. From the fourth on, a count is relative to the one two before it.
    """
    if not texts:
        return []
    # A text that stops in mid-count would run into the next; "~" is outside the alphabet.
    closed = [text if text.isascii() and "0" <= text[-1:] < "P" else "~0" for text in texts]
    codes = np.frombuffer("".join(closed).encode(), np.uint8) - np.uint8(48)
    text_starts = np.cumsum([0, *map(len, closed[:-1])])
    ends = np.flatnonzero(codes & 32 == 0)
    digits = np.diff(ends, prepend=-1)
    steps = ((codes[ends].astype(np.int64) & 31) ^ 16) - 16
    for back in range(1, min(int(digits.max()), MAX_DIGITS)):
        longer = np.flatnonzero(digits > back)
        steps[longer] = steps[longer] * 32 + (codes[ends[longer] - back] & 31)

    firsts = np.searchsorted(ends, text_starts)
    first = np.repeat(firsts, np.diff(firsts, append=len(ends)))
    place = np.arange(len(ends)) - first
    on_object = place & 1
    running = np.empty_like(steps)
    running[0::2], running[1::2] = np.cumsum(steps[0::2]), np.cumsum(steps[1::2])
    origin = first + np.minimum(place, 2 - on_object)
    counts = running - (running - steps)[origin]

    malformed = np.logical_or.reduceat((counts < 0) | (digits > MAX_DIGITS), firsts)
    malformed |= np.logical_or.reduceat(codes > 63, text_starts)
    totals = np.where(malformed, -1, np.add.reduceat(counts, firsts))
    areas = np.add.reduceat(counts * on_object, firsts)
    return list(zip(totals.tolist(), areas.tolist(), strict=True))
