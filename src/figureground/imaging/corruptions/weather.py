"""Snow and fog."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from figureground.imaging.corruptions.draws import Draws
from figureground.imaging.corruptions.filters import streak
from figureground.imaging.corruptions.levels import grey


def snow(
    levels: Tensor,
    draws: Draws,
    mean: float,
    spread: float,
    zoom: float,
    threshold: float,
    radius: float,
    sigma: float,
    kept: float,
) -> Tensor:
    height, width = levels.shape[2:]
    coarse = [math.ceil(side / zoom) for side in (height, width)]
    flakes = draws.normal(1, *coarse).mul_(255 * spread).add_(255 * mean)
    if zoom > 1:
        enlarged = [round(side * zoom) for side in coarse]
        flakes = F.interpolate(flakes, enlarged, mode="bilinear", align_corners=True)
    flakes = F.threshold(flakes[..., :height, :width], 255 * threshold, 0).clamp_max_(255)
    layer = streak(flakes, draws.scalars(1, -135, -45), radius, sigma).round()
    whitened = torch.maximum(levels, grey(levels).mul_(1.5).add_(127.5))
    return whitened.mul_(1 - kept).add_(levels.mul_(kept)).add_(layer + layer.flip(2, 3))


def fog(levels: Tensor, draws: Draws, thickness: float, decay: float) -> Tensor:
    height, width = levels.shape[2:]
    haze = _plasma(draws, 1 << (max(height, width) - 1).bit_length(), decay)
    brightest = levels.amax((1, 2, 3), keepdim=True)
    levels += haze[:, None, :height, :width] * (255 * thickness)
    return levels.mul_(brightest / (brightest + 255 * thickness))


def _plasma(draws: Draws, size: int, decay: float) -> Tensor:
    """N×size×size wrap-around diamond-square fields, each scaled to [0, 1]."""
    noise = draws.signed(size * size)
    field = noise.new_zeros(len(noise), 1, 1)
    for level in range(size.bit_length() - 1):
        side = 1 << level
        # Four times the amplitude, because sums of four parents are divided by 4 at the end.
        bumps = noise[:, side**2 : 4 * side**2] * (4 / decay ** (2 * level))
        centres, across, down = bumps.view(-1, 3, side, side).unbind(1)
        row_pairs, column_pairs = field + field.roll(-1, 2), field + field.roll(-1, 1)
        centres.add_(row_pairs).add_(row_pairs.roll(-1, 1)).mul_(0.25)
        across.add_(row_pairs).add_(centres).add_(centres.roll(1, 1)).mul_(0.25)
        down.add_(column_pairs).add_(centres).add_(centres.roll(1, 2)).mul_(0.25)
        field = F.pixel_shuffle(torch.stack([field, across, down, centres], 1), 2)[:, 0]
    field -= field.amin((1, 2), keepdim=True)
    return field.div_(field.amax((1, 2), keepdim=True))
