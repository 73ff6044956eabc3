"""Geometry of single masks: boxes, parts and the points that stand for them."""

import numpy as np
from PIL import Image
from scipy import ndimage

Box = tuple[int, int, int, int]  # left, top, right, bottom; the last two lie just outside

LEAST_PART = 0.3  # of the strongest part's weight
SPECK = 0.01  # of the object's area
BOX_FILL = 0.97


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union on the last two axes; 0 where both are empty."""
    return (first & second).sum((-2, -1)) / np.maximum((first | second).sum((-2, -1)), 1)


def box_of(mask: np.ndarray) -> Box:
    columns, rows = np.flatnonzero(mask.any(0)), np.flatnonzero(mask.any(1))
    if not len(rows):
        return 0, 0, 0, 0
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def filled_box(mask: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box_of(mask)
    filled = np.zeros_like(mask)
    filled[top:bottom, left:right] = True
    return filled


def is_box(mask: np.ndarray) -> bool:
    left, top, right, bottom = box_of(mask)
    return bool(np.count_nonzero(mask) >= BOX_FILL * (right - left) * (bottom - top))


def widened(box: Box, share: float, size: tuple[int, int]) -> Box:
    """The box with a margin of `share` of its longer side, inside an image of `size`."""
    left, top, right, bottom = box
    margin = int(np.ceil(share * max(right - left, bottom - top)))
    return (
        *(max(left - margin, 0), max(top - margin, 0)),
        *(min(right + margin, size[0]), min(bottom + margin, size[1])),
    )


def resampled(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    picture = Image.fromarray(values.astype(np.float32))
    return np.asarray(picture.resize(size, Image.Resampling.BILINEAR))


def strong_parts(scores: np.ndarray) -> np.ndarray:
    """The positive regions that weigh enough beside the strongest; the peak if none is."""
    parts, count = ndimage.label(scores > 0)
    if not count:
        return scores == scores.max()
    weights = np.bincount(parts.ravel(), scores.clip(min=0).ravel())
    return (weights >= LEAST_PART * weights.max())[parts]


def without_specks(chances: np.ndarray) -> np.ndarray:
    """The object's probabilities, with tiny islands cleared and tiny holes filled."""
    inside = chances > 0.5
    for region, level in (inside, 0), (~inside, 1):
        parts, _ = ndimage.label(region, np.ones((3, 3)))
        tiny = np.bincount(parts.ravel()) < SPECK * inside.sum()
        chances = np.where(region & tiny[parts], level, chances)
    return chances


def inner_points(mask: np.ndarray, count: int) -> np.ndarray:
    """Pixel centres as x, y: the deepest inside, then those both deep and far from the chosen."""
    depths = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1][mask]
    places = np.argwhere(mask)[:, ::-1] + 0.5
    distances = np.full(len(places), float(sum(mask.shape)))
    chosen = []
    for _ in range(count):
        chosen.append(places[(depths * distances).argmax()])
        distances = np.minimum(distances, np.linalg.norm(places - chosen[-1], axis=1))
    return np.stack(chosen)
