"""Changing an image's colour and nothing else."""

import torch
from torch import Tensor


def turn_hue(images: Tensor, degrees: Tensor) -> Tensor:
    """Turn each image's HSV hue by its own angle (red → green is +120), keeping S and V."""
    turn = (degrees.reshape(-1, 1, 1).double() % 360 / 60).to(images.dtype).to(images.device)
    red, green, blue = images.contiguous().unbind(1)
    darkest = torch.minimum(red, green).clamp_max_(blue)
    value = torch.maximum(red, green).clamp_min_(blue)
    chroma = (value - darkest).clamp_min_(torch.finfo(images.dtype).tiny)
    # Hue in sixths of a turn, without HSV's three cases: its distance from red, then its side.
    hue = (green - darkest).add_(blue - red).div_(chroma).add_(1).copysign_(green - blue)
    hue += turn
    turned = torch.empty_like(images)
    for channel in range(3):
        away = hue - 2 * channel
        away.sub_(away.div(6).round_(), alpha=6).abs_()
        turned[:, channel] = torch.lerp(value, darkest, away.sub_(1).clamp_(0, 1))
    return turned
