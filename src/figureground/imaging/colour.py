"""Changing an image's colour and nothing else."""

import torch
from torch import Tensor

TONE_DRAWS = 3
LIGHTNESS_REACH = 1.5  # in log-odds: an object's lightness is from 0.18 to 0.82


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


def _extremes(images: Tensor) -> tuple[Tensor, Tensor]:
    red, green, blue = images.split(1, 1)
    return red.maximum(green).maximum(blue), red.minimum(green).minimum(blue)


def one_hue(images: Tensor) -> Tensor:
    """Every pixel with its HSL lightness and saturation, and the same hue: orange.

    A turn of hue changes nothing here. Ordinary greyscale shows yellow brighter than blue, and
    lightness alone would lose a vivid object on a grey ground.
    """
    brightest, darkest = _extremes(images)
    return torch.cat([brightest, (brightest + darkest) / 2, darkest], 1)


def retone(images: Tensor, masks: Tensor, draws: Tensor) -> Tensor:
    """`one_hue` images whose objects have a new lightness and saturation, whatever they had.

    `draws` is N × TONE_DRAWS, uniform in [0, 1]. Where a mask is empty, the whole frame changes.
    Lightness moves along a curve that keeps black and white, so shading and outlines survive.
    """
    level, vividness, tint = draws.to(images).T[..., None, None, None]
    brightest, darkest = _extremes(images)
    masks = masks + (masks.amax((2, 3), keepdim=True) == 0)
    lightness = (brightest + darkest) / 2
    room = 1 - (2 * lightness - 1).abs()  # the largest chroma at this lightness
    saturation = (brightest - darkest) / room.clamp_min(1e-3)

    odds, weights = lightness.logit(1e-3), masks * room.square() + 1e-6
    usual = (odds * weights).sum((2, 3), keepdim=True) / weights.sum((2, 3), keepdim=True)
    lightness = (odds - usual + LIGHTNESS_REACH * (2 * level - 1)).sigmoid()
    saturation = torch.lerp(saturation * vividness, torch.ones_like(tint), tint**4)

    half = saturation * (0.5 - (lightness - 0.5).abs())
    toned = torch.cat([lightness + half, lightness, lightness - half], 1)
    return torch.lerp(one_hue(images), toned, masks)
