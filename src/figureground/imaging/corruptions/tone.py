"""Brightness and contrast."""

import torch
from torch import Tensor

from figureground.imaging.corruptions.draws import Draws


def brightness(levels: Tensor, draws: Draws, added: float) -> Tensor:
    value = levels.amax(1, keepdim=True)
    raised = (value + 255 * added).clamp_max_(255)
    # Scaling each channel's gap below V keeps hue and saturation, and turns black into grey.
    return levels.sub_(value).mul_(raised / value.clamp_min(1)).add_(raised)


def contrast(levels: Tensor, draws: Draws, kept: float) -> Tensor:
    # Rows first, then in integers: exact, so the order of the sum cannot matter.
    totals = levels.sum(3, keepdim=True).sum(2, keepdim=True, dtype=torch.int64)
    return levels.mul_(kept).add_(totals * ((1 - kept) / (levels.shape[2] * levels.shape[3])))
