"""Random numbers that belong to an image, whatever its batch or device."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import torch
from torch import Tensor

CODES = 1 << 16


class Draws:
    """One stream of raw bits for each image, made on the CPU: torch's differ between devices."""

    def __init__(self, seeds: Sequence[int], device: torch.device) -> None:
        self._seeds = seeds
        self._device = device

    @cached_property
    def _streams(self) -> list[np.random.SFC64]:
        return [np.random.SFC64(seed) for seed in self._seeds]

    def _words(self, count: int) -> np.ndarray:
        return np.array([stream.random_raw(count) for stream in self._streams])

    def scalars(self, count: int, low: float = 0, high: float = 1) -> np.ndarray:
        """N×count uniform numbers, left on the CPU."""
        return low + (self._words(count) >> 11) * ((high - low) / 2**53)

    def codes(self, *shape: int) -> Tensor:
        """N×shape uniform int32 below CODES."""
        count = math.prod(shape)
        codes = torch.from_numpy(self._words(-(-count // 4)).view(np.int16)).to(self._device)
        return codes[:, :count].int().add_(CODES // 2).reshape(-1, *shape)

    def signed(self, *shape: int) -> Tensor:
        """N×shape uniform floats in (−1, 1)."""
        return self.codes(*shape).float().sub_((CODES - 1) / 2).mul_(2 / CODES)

    def normal(self, *shape: int) -> Tensor:
        return look_up(_normal_quantiles(self._device), self.codes(*shape))


def look_up(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]`, several times faster on a CPU."""
    return table.index_select(0, index.reshape(-1)).view(index.shape)


@lru_cache
def _normal_quantiles(device: torch.device) -> Tensor:
    middles = (torch.arange(CODES, dtype=torch.float64) + 0.5) / CODES
    return torch.special.ndtri(middles).float().to(device)
