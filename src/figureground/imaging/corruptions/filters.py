"""Linear filters that add their terms in a fixed order.

Convolutions and matrix products pick their algorithm by batch size, and a change in the last
bit can become a whole level once the result is truncated.
"""

from functools import lru_cache
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

Border = Literal["edge", "reflect", "symmetric"]  # as in numpy.pad


def mix_rows(planes: Tensor, sources: Tensor, weights: Tensor) -> Tensor:
    """In each plane of …×H×W, row r becomes Σₖ weights[r, k] · row sources[r, k]."""
    *leading, height, width = planes.shape
    rows = planes.contiguous().view(-1, width)
    first_rows = torch.arange(0, len(rows), height, device=planes.device)
    index = first_rows[:, None] + sources.view(-1)
    bags = torch.arange(0, index.numel(), sources.shape[1], device=planes.device)
    shares = weights.expand(len(first_rows), -1, -1).reshape(-1)
    mixed = F.embedding_bag(index.view(-1), rows, bags, mode="sum", per_sample_weights=shares)
    return mixed.view(*leading, -1, width)


def gaussian(planes: Tensor, sigmas: tuple[float, float], cut: float, border: Border) -> Tensor:
    """Smooth by `sigmas` (down, across), each kernel cut at `cut` sigmas."""
    if round(cut * max(sigmas)) == 0:
        return planes
    for sigma in sigmas:
        taps = _gaussian_taps(planes.shape[-2], sigma, round(cut * sigma), border, planes.device)
        planes = mix_rows(planes, *taps).mT
    return planes.contiguous()


@lru_cache(maxsize=256)
def _gaussian_taps(
    length: int, sigma: float, radius: int, border: Border, device: torch.device
) -> tuple[Tensor, Tensor]:
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    sources = torch.from_numpy(np.pad(np.arange(length), radius, border)).unfold(0, len(weights), 1)
    shares = torch.from_numpy(weights / weights.sum()).float().repeat(length, 1)
    return sources.contiguous().to(device), shares.to(device)


def disk_mean(images: Tensor, radius: float) -> Tensor:
    """The mean over a disk, with a mirrored border, as a sum of ever wider horizontal runs."""
    reach = int(radius)
    padded = F.pad(images, (reach,) * 4, mode="reflect")
    stride = padded.shape[-1]
    # On the flattened batch a shift is a slice. Sums that cross a border land in the padding.
    flat = padded.view(-1)
    run = flat[reach : len(flat) - reach].clone()
    total = flat.new_zeros(len(run) - 2 * reach * stride)
    half_width = area = 0
    for down in range(reach, -1, -1):
        while (half_width + 1) ** 2 + down**2 <= radius**2:
            half_width += 1
            run += flat.narrow(0, reach - half_width, len(run))
            run += flat.narrow(0, reach + half_width, len(run))
        for row in sorted({reach - down, reach + down}):
            total += run.narrow(0, row * stride, len(total))
            area += 2 * half_width + 1
    return total.as_strided(images.shape, padded.stride()) / area


def streak(images: Tensor, degrees: np.ndarray, radius: float, sigma: float) -> Tensor:
    """One-sided Gaussian blur along each image's own angle, with replicated edges."""
    # Steps beyond 4.5 sigma weigh less than a hundredth of a level.
    steps = np.arange(min(round(2 * radius), int(4.5 * sigma)) + 1)
    weights = np.exp(-0.5 * (steps / sigma) ** 2)
    angles = np.deg2rad(degrees).reshape(-1)
    down, across = (
        np.ceil(np.outer(steps, part(angles)) - 0.5).astype(np.int64) for part in (np.sin, np.cos)
    )
    left, top = -int(across.min()), -int(down.min())
    padded = F.pad(images, (left, int(across.max()), top, int(down.max())), mode="replicate")
    image_stride, plane_stride, stride, _ = strides = padded.stride()
    count, channels, height, width = images.shape
    # A shifted image is one stretch of the flattened batch, so each step is a plain copy.
    span = (channels - 1) * plane_stride + (height - 1) * stride + width
    stretches = padded.view(-1).unfold(0, span, 1)
    starts = np.arange(count) * image_stride + (down + top) * stride + across + left
    total, shifted = padded.new_zeros(count, span), padded.new_empty(count, span)
    for start, weight in zip(
        torch.from_numpy(starts).to(images.device), (weights / weights.sum()).tolist(), strict=True
    ):
        total.add_(torch.index_select(stretches, 0, start, out=shifted), alpha=weight)
    return total.as_strided(images.shape, (span, *strides[1:]))
