"""Noise that is independent for every value."""

import math
from functools import lru_cache

import torch
from torch import Tensor

from figureground.imaging.corruptions.draws import CODES, Draws, look_up

_QUANTILE_BITS = 12


def gaussian_noise(levels: Tensor, draws: Draws, sigma: float) -> Tensor:
    return draws.normal(*levels.shape[1:]).mul_(255 * sigma).add_(levels)


def shot_noise(levels: Tensor, draws: Draws, photons: float) -> Tensor:
    index = draws.codes(*levels.shape[1:]).bitwise_and_((1 << _QUANTILE_BITS) - 1)
    index.add_(levels.clamp_(0, 255).int(), alpha=1 << _QUANTILE_BITS)
    return look_up(_poisson_quantiles(photons, levels.device), index)


def impulse_noise(levels: Tensor, draws: Draws, share: float) -> Tensor:
    # Codes at either end push a value past black or white; the caller clips.
    push = levels.new_zeros(CODES)
    each_end = round(share * CODES / 2)
    push[:each_end], push[CODES - each_end :] = -255, 255
    return look_up(push, draws.codes(*levels.shape[1:])).add_(levels)


@lru_cache(maxsize=10)
def _poisson_quantiles(photons: float, device: torch.device) -> Tensor:
    """Evenly spaced quantiles of the outcome for each of the 256 levels, laid end to end."""
    counts = torch.arange(math.ceil(photons) + 1, dtype=torch.float64)
    rates = torch.arange(256, dtype=torch.float64)[:, None] * photons / 255
    at_most = (torch.xlogy(counts, rates) - rates - torch.lgamma(counts + 1)).exp().cumsum(1)
    at_most[:, -1] = 1  # every higher count is white too
    edges = (at_most * (1 << _QUANTILE_BITS)).round().long()
    repeats = edges.diff(prepend=edges.new_zeros(256, 1))
    outcomes = (counts / photons * 255).floor().float().repeat(256)
    return outcomes.repeat_interleave(repeats.flatten()).to(device)
