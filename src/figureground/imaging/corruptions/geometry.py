"""Corruptions that move or merge pixels: the elastic transform and pixelation."""

from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from figureground.imaging.corruptions.draws import Draws
from figureground.imaging.corruptions.filters import gaussian, mix_rows


def elastic_transform(
    levels: Tensor, draws: Draws, strength: float, sigma: float, jitter: float
) -> Tensor:
    height, width = levels.shape[2:]
    ys = torch.arange(height, dtype=levels.dtype, device=levels.device)[:, None]
    xs = torch.arange(width, dtype=levels.dtype, device=levels.device)
    if jitter:
        maps = _jittered_maps(draws, height, width, jitter).to(levels.device)[..., None, None]
        grid = (maps[:, 0] * xs + maps[:, 2]) + maps[:, 1] * ys
        levels = _sample(levels, grid, align_corners=True)
    if strength:
        noise = draws.signed(2, height, width)
        grid = gaussian(noise, (sigma * height, sigma * width), 3, "symmetric")
        for axis, at, side in ((0, xs, width), (1, ys, height)):
            grid[:, axis].mul_(2 * strength * height / side).add_((2 * at + 1) / side - 1)
        levels = _sample(levels, grid, align_corners=False)
    return levels


def _jittered_maps(draws: Draws, height: int, width: int, jitter: float) -> Tensor:
    """N×3×2 affine maps from an output pixel (x, y, 1) to its source in [−1, 1]²."""
    side, size = min(height, width), np.array([width, height])
    anchors = size // 2 + side // 3 * np.array([(1, 1), (1, -1), (-1, -1)])
    moved = anchors + draws.scalars(6, -jitter * side, jitter * side).reshape(-1, 3, 2)
    homogeneous = np.concatenate([moved, np.ones((len(moved), 3, 1))], axis=2)
    return torch.from_numpy(np.linalg.inv(homogeneous) @ (anchors * 2 / (size - 1) - 1)).float()


def _sample(levels: Tensor, grid: Tensor, align_corners: bool) -> Tensor:
    points = grid.permute(0, 2, 3, 1)
    return F.grid_sample(levels, points, padding_mode="reflection", align_corners=align_corners)


def pixelate(levels: Tensor, draws: Draws, share: float) -> Tensor:
    height, width = levels.shape[2:]
    row_cells, *row_taps = _cells(height, share, levels.device)
    column_cells, *column_taps = _cells(width, share, levels.device)
    # Halves round up after each axis, as in Pillow.
    small = mix_rows(levels, *row_taps).add_(0.501).floor_()
    small = mix_rows(small.mT, *column_taps).add_(0.501).floor_()
    wide = small.mT.flatten(0, 2).index_select(1, column_cells)
    first_rows = torch.arange(0, len(wide), small.shape[3], device=levels.device)
    rows = (first_rows[:, None] + row_cells).view(-1)
    return torch.index_select(wide, 0, rows, out=levels.view(-1, width)).view_as(levels)


@lru_cache(maxsize=64)
def _cells(side: int, share: float, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """Along one axis: each pixel's cell, and each cell's pixels with their weights."""
    count = max(int(side * share), 1)
    # A pixel centred on a border between cells goes where Pillow's rounding puts it.
    numbered = Image.fromarray(np.arange(count, dtype=np.int32)[None])
    shown = np.array(numbered.resize((side, 1), Image.Resampling.NEAREST), dtype=np.int64)[0]
    size = side / count
    centres = (torch.arange(count, dtype=torch.float64)[:, None] + 0.5) * size
    members = (centres - size / 2 + 0.5).long() + torch.arange(int(size) + 1)
    from_centre = (members - centres + 0.5) * (1 / size)
    inside = (
        (members < (centres + size / 2 + 0.5).long()) & (from_centre > -0.5) & (from_centre <= 0.5)
    )
    weights = inside / inside.sum(1, keepdim=True)
    return (
        torch.from_numpy(shown).to(device),
        members.clamp_max(side - 1).to(device),
        weights.to(device),
    )
