"""Putting an object on a background, and moving between bytes and floats."""

import torch
from torch import Tensor


def paste(objects: Tensor, masks: Tensor, backgrounds: Tensor) -> Tensor:
    """mask · object + (1 − mask) · background, exact where the mask is 0 or 1 or both agree."""
    return torch.lerp(backgrounds, objects, masks)


def to_float(pixels: Tensor) -> Tensor:
    return pixels.to(torch.float32).div_(255) if pixels.dtype == torch.uint8 else pixels


def to_bytes(images: Tensor) -> Tensor:
    return images.mul(255).round_().clamp_(0, 255).to(torch.uint8)
