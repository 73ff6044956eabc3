"""What every way of making masks takes and gives."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image


class Picture(NamedTuple):
    """All that a mask may depend on. There is no label in it."""

    image: Image.Image
    guide: np.ndarray | None = None  # the user's box or mask, bool at the image's size; not empty


class Outline(NamedTuple):
    mask: np.ndarray  # bool, at the image's size; empty if nothing was found
    quality: float  # from 0 to 1


class Maker(Protocol):
    identity: str  # of the models and settings: the same text promises the same masks
    batch_size: int

    def __call__(self, pictures: Sequence[Picture]) -> list[Outline]: ...
