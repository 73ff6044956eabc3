"""Look-alikes of DiagViB's five textures, computed from a fixed seed."""

from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from figureground.core.seeds import random_stream

SIDE = 256
_Y, _X = np.indices((SIDE, SIDE), dtype=np.float64)


def _noise(random: np.random.Generator, tall: float, wide: float, slant: float = 0) -> np.ndarray:
    """Gaussian noise of unit variance, blurred by this many pixels down and across."""
    down, across = np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE)
    blur = np.exp(-2 * np.pi**2 * ((tall * down) ** 2 + (wide * (across + slant * down)) ** 2))
    field = np.fft.irfft2(np.fft.rfft2(random.normal(size=(SIDE, SIDE))) * blur)
    return (field - field.mean()) / field.std()


def _tiles(random: np.random.Generator) -> np.ndarray:
    (row, down), (column, across) = np.divmod(_Y, SIDE / 6), np.divmod(_X, SIDE / 6)
    squares = (row + column) % 2 * 2 - 1 + 0.2 * _noise(random, 2, 2) + 0.2 * _noise(random, 0, 0)
    return np.where(np.minimum(down, across) < 2, 0.05 * _noise(random, 0, 0), squares)


def _wood(random: np.random.Generator) -> np.ndarray:
    height = _Y + 2.5 * _noise(random, 9, 30)
    for y, x in random.uniform(30, SIDE - 30, (3, 2)):
        height -= (_Y - y) * 1.3 * np.exp(-(((_Y - y) / 10) ** 2) - ((_X - x) / 35) ** 2)
    return np.sin(2 * np.pi * height / 5.5) + 0.55 * _noise(random, 1.2, 14)


def _carpet(random: np.random.Generator) -> np.ndarray:
    dashes = np.cos(2 * np.pi * _X / 15) * np.cos(2 * np.pi * _Y / 8)
    return dashes + 0.33 * np.cos(2 * np.pi * _X / 15) + 0.4 * _noise(random, 0.5, 0.5)


def _bricks(random: np.random.Generator) -> np.ndarray:
    course, down = np.divmod(_Y.astype(int), 32)
    shifts = np.arange(8) % 2 * 32 + random.integers(0, 8, 8)
    brick, across = np.divmod(_X.astype(int) + shifts[course], 64)
    tones = random.normal(0, 0.6, (8, 5))[course, brick]
    return np.where(np.minimum(down, across) < 4, 3, tones) + 0.85 * _noise(random, 0.4, 0.4)


def _lava(random: np.random.Generator) -> np.ndarray:
    streaks = _noise(random, 1.5, 7, slant=-1)
    return _noise(random, 9, 9) + 0.4 * streaks + 0.35 * _noise(random, 0.5, 0.5)


_PATTERNS = {"tiles": _tiles, "wood": _wood, "carpet": _carpet, "bricks": _bricks, "lava": _lava}
TEXTURES = tuple(_PATTERNS)


@lru_cache(4)
def texture_bank(side: int = SIDE) -> Tensor:
    """Bytes of 5×side×side. Each has a flat histogram at 256 pixels, before it is shrunk."""
    fields = np.stack([draw(random_stream(0, "texture", name)) for name, draw in _PATTERNS.items()])
    ranks = fields.reshape(len(fields), -1).argsort(1, kind="stable").argsort(1)
    levels = torch.from_numpy(ranks * 256 // SIDE**2).view(1, -1, SIDE, SIDE).float()
    return F.interpolate(levels, side, mode="bilinear", antialias=True)[0].round().byte()
