"""Defocus, glass, motion and zoom blur."""

from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from figureground.imaging.corruptions.draws import CODES, Draws, look_up
from figureground.imaging.corruptions.filters import disk_mean, gaussian, streak
from figureground.imaging.corruptions.levels import truncate


def defocus_blur(levels: Tensor, draws: Draws, radius: float, sigma: float, gain: float) -> Tensor:
    if sigma > 0.2:  # a narrower Gaussian leaves nothing on the neighbours
        levels = gaussian(levels, (sigma, sigma), 1 / sigma, "reflect")
    return disk_mean(levels, radius).mul_(gain)


def glass_blur(levels: Tensor, draws: Draws, sigma: float, reach: float, passes: float) -> Tensor:
    count, _, height, width = levels.shape
    origins = _shuffle(draws, height, width, round(reach))
    for _ in range(round(passes) - 1):
        origins = look_up(origins, _shuffle(draws, height, width, round(reach)))
    planes = truncate(gaussian(levels, (sigma, sigma), 4, "edge")).transpose(0, 1).reshape(3, -1)
    shuffled = planes.index_select(1, origins).view(3, count, height, width)
    return gaussian(shuffled, (sigma, sigma), 4, "edge").transpose(0, 1)


def _shuffle(draws: Draws, height: int, width: int, reach: int) -> Tensor:
    """Where each pixel of the flattened batch comes from after one pass.

    The benchmark walks backwards and copies a random neighbour into each pixel. A neighbour
    later in the image has been overwritten already, so copies form chains, which are followed
    here all at once.
    """
    codes = draws.codes(height - 2 * reach, width - 2 * reach)
    offsets = codes.new_zeros(len(codes), height, width)
    inner = offsets[:, reach + 1 : height - reach + 1, reach + 1 : width - reach + 1]
    inner.copy_(look_up(_neighbours(reach, width, codes.device), codes))
    offsets = offsets.view(-1)
    pixels = torch.arange(len(offsets), dtype=torch.int32, device=codes.device)
    last_link = pixels + offsets.clamp_min(0)
    while not torch.equal(further := look_up(last_link, last_link), last_link):
        last_link = further
    return look_up(pixels.add_(offsets), last_link)


@lru_cache(maxsize=32)
def _neighbours(reach: int, width: int, device: torch.device) -> Tensor:
    """For each random code, the flat offset of one of the (2·reach)² neighbours."""
    shifts = torch.arange(-reach, reach, dtype=torch.int32)
    offsets = (shifts[:, None] * width + shifts).flatten()
    return offsets[torch.arange(CODES) * len(offsets) // CODES].to(device)


def motion_blur(levels: Tensor, draws: Draws, radius: float, sigma: float) -> Tensor:
    return streak(levels, draws.scalars(1, -45, 45), radius, sigma)


def zoom_blur(levels: Tensor, draws: Draws, largest: float, step: float, trim: float) -> Tensor:
    height, width = levels.shape[2:]
    ys, xs = (_zoom_positions(side, largest, step, trim, levels.device) for side in (height, width))
    # Interleaved as (x, 0) and (0, 1), so that each grid is one operation on whole rows.
    xs = F.pad(xs[..., None], (0, 1)).flatten(1)
    is_y = levels.new_tensor([0, 1]).repeat(width)
    planes = levels.view(1, -1, height, width)
    total = planes * 2  # the image and its zoom by 1
    for y, x in zip(ys[..., None], xs, strict=True):
        grid = torch.addcmul(x, y, is_y).view(1, height, width, 2)
        total += F.grid_sample(planes, grid, padding_mode="border", align_corners=True)
    return total.div_(len(ys) + 2).view_as(levels)


@lru_cache(maxsize=64)
def _zoom_positions(
    side: int, largest: float, step: float, trim: float, device: torch.device
) -> Tensor:
    """For each zoom above 1, where in [−1, 1] along one axis each pixel is read from."""
    factors = np.arange(1, largest + step / 2, step)[1:, None]
    crop = np.ceil(side / factors)
    enlarged = np.round(crop * factors)
    shown = np.arange(side) + np.floor((enlarged - side) * trim)
    positions = (side - crop) // 2 + shown * (crop - 1) / (enlarged - 1)
    return torch.from_numpy(positions * 2 / (side - 1) - 1).float().to(device)
