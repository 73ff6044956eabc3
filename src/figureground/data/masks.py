"""Mask pictures in their many conventions, decoded to true-on-the-object arrays."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from figureground.data.example import Example, UnreadableExample
from figureground.data.pictures import open_picture, upright

VOID = 255
VOC_BORDER_COLOUR = (224, 224, 192)
OXFORD_OBJECT, OXFORD_BORDER = 1, 3
LABEL_LIMIT = 64  # values below it are class or instance numbers, not shades of a soft edge

# The object, and the band around it that the mask leaves undecided, if it has one.
Regions = tuple[np.ndarray, np.ndarray | None]


def with_mask(example: Example, picture: Image.Image) -> Example:
    """The example with this upright mask. An undecided band counts among the other objects,
    so that it is neither pasted with the object nor left behind in a donor."""
    mask, border = decode_mask(picture)
    size = example.image.size
    mask = fit_mask(mask, size)
    others = example.others if border is None else fit_mask(border, size) & ~mask
    return replace(example, mask=mask, others=others)


def read_mask(path: Path) -> Image.Image:
    try:
        picture, turn = open_picture(path)
    except UnreadableExample as error:
        raise UnreadableExample(f"mask {path.name}: {error}") from error
    turned = upright(picture, turn)
    turned.format = picture.format
    return turned


def same_shape(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Whether one size is the other rescaled, to within a pixel of rounding."""
    return abs(first[0] * second[1] - first[1] * second[0]) < max(*first, *second)


def fit_mask(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The mask at an image's width and height."""
    height, width = mask.shape
    if (width, height) == size:
        return mask
    if not same_shape((width, height), size):
        raise UnreadableExample(
            f"its mask is {width}×{height}, another shape than the upright image's "
            f"{size[0]}×{size[1]}"
        )
    resized = Image.fromarray(mask).convert("L").resize(size, Image.Resampling.BILINEAR)
    return np.asarray(resized) >= 128


def alpha_mask(picture: Image.Image) -> np.ndarray | None:
    """The more opaque part of a picture, or None if transparency marks nothing."""
    if not picture.has_transparency_data or picture.mode.startswith("I"):
        return None
    alpha = np.asarray(picture.convert("RGBA").getchannel("A"))
    low, high = int(alpha.min()), int(alpha.max())
    return None if low >= 128 and high - low < LABEL_LIMIT else alpha > (low + high) // 2


def decode_mask(picture: Image.Image) -> Regions:
    if picture.mode == "1":
        return np.asarray(picture.convert("L")) > 0, None
    # A single transparent colour only says how to show a mask; its values still hold.
    keyed = isinstance(picture.info.get("transparency"), int | tuple) and picture.mode != "P"
    if not keyed and not _is_voc(picture) and (opaque := alpha_mask(picture)) is not None:
        return opaque, None
    if picture.mode == "P" and _indices_are_labels(picture):
        indices = np.asarray(picture)
        if _is_voc(picture):
            return (indices > 0) & (indices != VOID), indices == VOID
        return _from_levels(indices, soft_edges=False)
    lossy = picture.format in ("JPEG", "MPO")
    if picture.mode in ("L", "F") or picture.mode.startswith("I"):
        values = _as_levels(np.asarray(picture))
    else:
        colours = np.asarray(picture.convert("RGBA"))
        red, green, blue = (colours[..., channel] for channel in range(3))
        values = np.maximum(np.maximum(red, green), blue)
        if not lossy and ((red != green) | (green != blue)).any():
            return _from_colours(colours[..., :3], values)
    return (_brighter_half(values), None) if lossy else _from_levels(values)


def _is_voc(picture: Image.Image) -> bool:
    palette = picture.getpalette() if picture.mode == "P" else None
    return palette is not None and tuple(palette[3 * VOID :]) == VOC_BORDER_COLOUR


def _indices_are_labels(picture: Image.Image) -> bool:
    """False where an optimiser chose the palette, so that only the colours mean anything."""
    palette = picture.getpalette() or []
    used = np.flatnonzero(picture.histogram())
    colours = [tuple(palette[3 * index : 3 * index + 3]) or (0, 0, 0) for index in used]
    if len(set(colours)) < len(colours):
        return True
    if all(min(colour) == max(colour) for colour in colours):
        return len(colours) > 1 and min(colours)[0] > OXFORD_BORDER
    return (0, 0, 0) not in colours[1:]


def _as_levels(values: np.ndarray) -> np.ndarray:
    """Whole numbers, with the white of a float or 16-bit mask at 255."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind == "f":
        values = np.nan_to_num(values)
        values = np.rint(values * 255 if values.max() <= 1 else values)
    whole = np.clip(values, 0, 65535).astype(np.int32)
    return (whole + 256) // 257 if whole.max() == 65535 else whole


def _levels_in(values: np.ndarray) -> list[int]:
    if values.dtype == np.uint8:
        return np.flatnonzero(Image.fromarray(values).histogram()).tolist()
    return np.unique(values).tolist()


def _brighter_half(values: np.ndarray) -> np.ndarray:
    low, high = int(values.min()), int(values.max())
    return values > ((low + high) // 2 if low < 128 else 0)


def _is_soft(values: np.ndarray, levels: list[int]) -> bool:
    """Whether the in-between values are shaded edges, and not regions with labels of their own."""
    shades = [level for level in levels if level not in (0, VOID)]
    if len(levels) <= 2 or max(shades) < LABEL_LIMIT:
        return False
    if len(levels) > LABEL_LIMIT:
        return True
    corner = values[:-1, :-1]
    shaded = (corner != levels[0]) & (corner != levels[-1])
    flat = (corner == values[1:, :-1]) & (corner == values[:-1, 1:])
    return bool(2 * np.count_nonzero(shaded & flat) < np.count_nonzero(shaded))


def _from_colours(colours: np.ndarray, brightness: np.ndarray) -> Regions:
    levels = _levels_in(brightness)
    if _is_soft(brightness, levels):
        return _brighter_half(brightness), None
    border = np.asarray((colours == VOC_BORDER_COLOUR).all(axis=2))
    ground = levels[0] if len(levels) > 1 else 0
    return (brightness > ground) & ~border, border if border.any() else None


def _from_levels(values: np.ndarray, soft_edges: bool = True) -> Regions:
    levels = _levels_in(values)
    if set(levels) <= {1, 2, 3}:
        return values == OXFORD_OBJECT, values == OXFORD_BORDER
    if len(levels) == 1:
        return values > 0, None
    if levels[-1] == VOID:
        between = [level for level in levels[:-1] if level]
        if between in ([127], [128]):
            return values == VOID, values == between[0]
        if levels[0] == 0 and between and (between[-1] < LABEL_LIMIT or not soft_edges):
            return (values > 0) & (values != VOID), values == VOID
    if soft_edges and _is_soft(values, levels):
        return _brighter_half(values), None
    return values > levels[0], None
