"""The resize and crop that take a photograph into a model's input frame."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from figureground.core.errors import InputError

MAX_SIZE = 2048


@dataclass(frozen=True)
class Preprocess:
    """Resize to `size / crop`, then keep the central `size` × `size` pixels.

    `fit` says what is resized to that length: the shorter side, or both sides (a squash).
    The default keeps the whole image. `centring` places the crop when the margin is odd:
    torchvision and timm round, Hugging Face floors.
    """

    size: int
    crop: float = 1.0
    fit: Literal["shorter", "both"] = "both"
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos", "box"] = "bilinear"
    centring: Literal["round", "floor"] = "round"

    def __post_init__(self) -> None:
        if not 8 <= self.size <= MAX_SIZE:
            raise InputError(f"--size must be from 8 to {MAX_SIZE} pixels, not {self.size}.")
        if not 0.1 <= self.crop <= 1:
            raise InputError(f"--crop is the share kept, from 0.1 to 1, not {self.crop}.")

    def resized(self, width: int, height: int) -> tuple[int, int]:
        # The small term stops size / (size / n) from rounding down to n − 1.
        side = math.floor(self.size / self.crop + 1e-9)
        if self.fit == "both":
            return side, side
        shorter = min(width, height)
        return side * width // shorter, side * height // shorter

    def window(self, width: int, height: int) -> tuple[int, int, int, int]:
        """The crop's left, top, right and bottom within a resized image."""
        whole = round if self.centring == "round" else math.floor
        left, top = whole((width - self.size) / 2), whole((height - self.size) / 2)
        return left, top, left + self.size, top + self.size

    def image(self, image: Image.Image) -> Image.Image:
        resample = Image.Resampling[self.interpolation.upper()]
        resized = image.resize(self.resized(*image.size), resample)
        return resized.crop(self.window(*resized.size))

    def mask(self, mask: np.ndarray) -> tuple[np.ndarray, float]:
        """The soft uint8 mask in the frame, and the share of the object that the crop cuts off."""
        picture = Image.fromarray(mask).convert("L")
        resized = picture.resize(self.resized(*picture.size), Image.Resampling.BILINEAR)
        framed = np.asarray(resized.crop(self.window(*resized.size)))
        whole = int(np.asarray(resized).sum())
        return framed, 1 - int(framed.sum()) / whole if whole else 0.0
