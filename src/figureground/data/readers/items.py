"""One item of a live data set: its image, mask and label, in whichever form they come."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image

from figureground.core.errors import InputError
from figureground.data.example import UnreadableExample

FORMS = (
    "An item must be (image, label), (image, mask, label), (image, label, mask), or a dict or "
    "object with the fields image, label and optionally mask."
)
OVERSHOOT = 0.2  # bicubic resizing leaves pixels a little outside their range
LARGEST_NORMALISED = 16  # a brighter float image is on the scale of 0 to 255
CHANNELS = (1, 3, 4)


class Item(NamedTuple):
    image: Any
    mask: Any
    label: int | str


def unpack(item: Any) -> Item:
    if isinstance(item, Mapping):
        image, mask, label = (item.get(name) for name in Item._fields)
    elif hasattr(item, "image"):
        image, mask, label = (getattr(item, name, None) for name in Item._fields)
    elif isinstance(item, tuple | list) and len(item) in (2, 3):
        image, *rest = item
        if isinstance(rest[0], tuple) and len(rest) == 1:  # torchvision's several target types
            rest = list(rest[0]) if any(map(_is_picture, rest[0])) else rest
        masks = [part for part in rest if _is_picture(part)]
        labels = [part for part in rest if part is not None and not _is_picture(part)]
        # Two scalars are (label, index) or (label, path), as many data sets return.
        mask, label = next(iter(masks), None), next(iter(labels), None)
    else:
        image = mask = label = None
    if not _is_picture(image) or label is None or not (mask is None or _is_picture(mask)):
        raise InputError(f"The data set gives items of {_describe(item)}. {FORMS}")
    return Item(image, mask, _label(label))


def _describe(item: Any) -> str:
    if isinstance(item, Mapping):
        return f"a dict with the keys {list(item)[:8]}"
    if isinstance(item, tuple | list):
        return f"({', '.join(type(part).__name__ for part in item[:8])})"
    return f"type {type(item).__name__}"


def _is_picture(value: Any) -> bool:
    if isinstance(value, np.ndarray | torch.Tensor):
        return value.ndim >= 2 and min(value.shape[-2:]) > 0 and max(value.shape) > 1
    return isinstance(value, Image.Image)


def _label(value: Any) -> int | str:
    if isinstance(value, str):
        return value
    array = _array(value)
    number = array.item() if array.size == 1 and array.dtype.kind in "biuf" else None
    if number is None or not float(number).is_integer():
        raise InputError(
            f"A label must be one class number or name, not {str(value)[:60]}. "
            "Turn one-hot labels into numbers with argmax."
        )
    return int(number)


def _array(value: Any) -> np.ndarray:
    if isinstance(value, torch.Tensor):
        return (value.float() if value.is_floating_point() else value).numpy(force=True)
    return np.asarray(value)


def white_level(images: list[Any]) -> int:
    """The value of white in a data set's arrays, judged from several: one dark image misleads."""
    arrays = [_array(image) for image in images if not isinstance(image, Image.Image)]
    finite = [array for array in arrays if np.isfinite(array).all()]
    low = min((float(array.min()) for array in finite), default=0)
    high = max((float(array.max()) for array in finite), default=0)
    whole_numbers = all(array.dtype.kind in "iu" for array in finite)
    white = 255 if high > LARGEST_NORMALISED or whole_numbers else 1
    if any(array.dtype == np.uint16 for array in finite):
        white = 65535
    _check_range(low, high, white)
    return white


def _check_range(low: float, high: float, white: int) -> None:
    if low < -OVERSHOOT * white or high > (1 + OVERSHOOT) * white:
        raise InputError(
            f"The data set's pixels run from {low:.3g} to {high:.3g}, so they look normalised. "
            "Remove Normalize from its transform and let the model normalise (mean= and std=): "
            "pixels must be from 0 to 1, or 0 to 255."
        )


def _channels_last(value: Any) -> np.ndarray:
    array = _array(value)
    if array.ndim == 2:
        return array
    first, last = (array.ndim == 3 and array.shape[axis] in CHANNELS for axis in (0, -1))
    if not (first or last):
        raise InputError(
            f"The data set gives a picture of shape {array.shape}. "
            "It must be H×W, C×H×W or H×W×C, with 1, 3 or 4 channels."
        )
    if first and (not last or isinstance(value, torch.Tensor)):
        array = array.transpose(1, 2, 0)
    return array[..., 0] if array.shape[2] == 1 else array


def image_picture(value: Any, white: int) -> Image.Image:
    array = _channels_last(value)
    if array.dtype != np.uint8:
        if not np.isfinite(array).all():
            raise UnreadableExample("some of its pixels are NaN or infinite")
        _check_range(float(array.min()), float(array.max()), white)
        array = np.rint(np.clip(array * (255 / white), 0, 255)).astype(np.uint8)
    return Image.fromarray(array)


def mask_picture(value: Any) -> Image.Image:
    array = _channels_last(value)
    if array.dtype == bool:
        array = array.astype(np.uint8) * 255
    elif array.ndim == 3 and array.dtype != np.uint8:
        array = array[..., :3].max(axis=2)
    # Floats hold every label value exactly, and are scaled only if they stop at 1.
    return Image.fromarray(array if array.dtype == np.uint8 else array.astype(np.float32))
