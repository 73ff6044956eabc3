"""The shapes that outline an object. pycocotools trusts its input, so it is checked first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from pycocotools import mask as rle_codec

from figureground.data.example import UnreadableExample
from figureground.data.masks import fit_mask

Runs = dict[str, Any]  # "size" as [height, width]; "counts" as a list or packed text

# Drawing a polygon takes memory in proportion to its perimeter.
MAX_OVERHANG = 4  # image sizes by which it may leave the image
MAX_PERIMETER = 4_000_000
MAX_DIGITS = 7  # of five bits each, in one packed count
ELLIPSE_CORNERS = 96


class Outline(Protocol):
    def mask(self, width: int, height: int) -> np.ndarray:
        """Bool, in a photograph of this size. Raises UnreadableExample."""

    def area(self) -> float: ...


@dataclass(slots=True, eq=False)
class Polygons:
    parts: Sequence[Any]  # each is x, y, x, y, ... in pixels from the top left corner

    def _points(self) -> list[np.ndarray]:
        try:
            return [np.array(part, np.float64).reshape(-1, 2) for part in self.parts]
        except (TypeError, ValueError, OverflowError) as error:
            raise UnreadableExample("its polygon is not a list of x, y pairs") from error

    def mask(self, width: int, height: int) -> np.ndarray:
        parts = self._points()
        if min(map(len, parts)) < 3:
            raise UnreadableExample("its polygon has fewer than three points")
        if not all(np.abs(part).max() <= (1 + MAX_OVERHANG) * max(width, height) for part in parts):
            raise UnreadableExample("its polygon has a point that is not in or near the image")
        if sum(np.abs(part - np.roll(part, 1, 0)).sum() for part in parts) > MAX_PERIMETER:
            raise UnreadableExample(
                f"its polygon is over the limit of {MAX_PERIMETER:,} pixels long"
            )
        encoded = rle_codec.frPyObjects([part.ravel().tolist() for part in parts], height, width)
        return rle_codec.decode(rle_codec.merge(encoded)).view(bool)

    def area(self) -> float:
        doubled = 0.0
        for part in self.parts:
            values = part.tolist() if isinstance(part, np.ndarray) else list(map(float, part))
            points = list(zip(values[0::2], values[1::2], strict=False))
            edges = zip(points, points[1:] + points[:1], strict=True)
            doubled += abs(sum(x * next_y - next_x * y for (x, y), (next_x, next_y) in edges))
        return doubled / 2


def rectangle(left: float, top: float, right: float, bottom: float, degrees: float = 0) -> Polygons:
    """`degrees` turns it clockwise about its centre."""
    corners = [left, top, right, top, right, bottom, left, bottom]
    centre = (left + right) / 2, (top + bottom) / 2
    return Polygons([_turned(corners, centre, degrees) if degrees else corners])


class Box(NamedTuple):
    """An upright `rectangle` that costs less to hold, for files that list a million."""

    left: float
    top: float
    right: float
    bottom: float

    def mask(self, width: int, height: int) -> np.ndarray:
        return rectangle(*self).mask(width, height)

    def area(self) -> float:
        return rectangle(*self).area()


def ellipse(x: float, y: float, across: float, down: float, degrees: float = 0) -> Polygons:
    """About the centre x, y, with two radii."""
    angles = [math.tau * corner / ELLIPSE_CORNERS for corner in range(ELLIPSE_CORNERS)]
    rim = [value for a in angles for value in (x + across * math.cos(a), y + down * math.sin(a))]
    return Polygons([_turned(rim, (x, y), degrees)])


def _turned(values: list[float], centre: tuple[float, float], degrees: float) -> list[float]:
    middle, angle = complex(*centre), math.radians(degrees)
    points = map(complex, values[0::2], values[1::2])
    turned = (middle + (p - middle) * complex(math.cos(angle), math.sin(angle)) for p in points)
    return [value for point in turned for value in (point.real, point.imag)]


@dataclass(slots=True, eq=False)
class RunLengths:
    """Of the whole photograph, at any resolution. Only for runs that `run_length_areas` passes."""

    runs: Runs

    @classmethod
    def of(cls, mask: np.ndarray) -> "RunLengths":
        counts = rle_codec.encode(np.asfortranarray(mask).view(np.uint8))["counts"]
        return cls({"size": list(mask.shape), "counts": counts.decode()})

    def _packed(self) -> Runs:
        runs = self.runs
        return (
            runs if isinstance(runs["counts"], str) else rle_codec.frPyObjects(runs, *runs["size"])
        )

    def decoded(self) -> np.ndarray:
        return rle_codec.decode(self._packed()).view(bool)

    def mask(self, width: int, height: int) -> np.ndarray:
        return fit_mask(self.decoded(), (width, height))

    def area(self) -> float:
        return float(rle_codec.area(self._packed()))


@dataclass(slots=True, eq=False)
class Patch:
    """A painted mask of a part of the photograph."""

    pixels: RunLengths
    left: int
    top: int
    transposed: bool = False  # its runs go along rows, not columns

    def mask(self, width: int, height: int) -> np.ndarray:
        pixels = self.pixels.decoded().T if self.transposed else self.pixels.decoded()
        whole = np.zeros((height, width), bool)
        inside = pixels[max(-self.top, 0) :, max(-self.left, 0) :]
        target = whole[max(self.top, 0) :, max(self.left, 0) :][: len(inside), : inside.shape[1]]
        target[:] = inside[: len(target), : target.shape[1]]
        return whole

    def area(self) -> float:
        return self.pixels.area()


@dataclass(slots=True, eq=False)
class Joined:
    """Several shapes of one object. In turn, each is added (True) or cut away (False)."""

    shapes: list[tuple[Outline, bool]]

    def mask(self, width: int, height: int) -> np.ndarray:
        whole = np.zeros((height, width), bool)
        for shape, added in self.shapes:
            whole[shape.mask(width, height)] = added
        return whole

    def area(self) -> float:
        return sum(shape.area() for shape, added in self.shapes if added)


def run_length_areas(batch: Sequence[Runs]) -> list[int | None]:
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
