"""The lossy steps of baseline JPEG with 4:2:0 chroma, as libjpeg takes them."""

import math
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from figureground.imaging.corruptions.draws import Draws
from figureground.imaging.corruptions.filters import mix_rows
from figureground.imaging.corruptions.levels import grey

# The quantisation tables of ITU-T T.81, Annex K.
_LUMA_STEPS = (
    (16, 11, 10, 16, 24, 40, 51, 61),
    (12, 12, 14, 19, 26, 58, 60, 55),
    (14, 13, 16, 24, 40, 57, 69, 56),
    (14, 17, 22, 29, 51, 87, 80, 62),
    (18, 22, 37, 56, 68, 109, 103, 77),
    (24, 35, 55, 64, 81, 104, 113, 92),
    (49, 64, 78, 87, 103, 121, 120, 101),
    (72, 92, 95, 98, 112, 100, 103, 99),
)
_CHROMA_STEPS = (
    (17, 18, 24, 47, 99, 99, 99, 99),
    (18, 21, 26, 66, 99, 99, 99, 99),
    (24, 26, 56, 99, 99, 99, 99, 99),
    (47, 66, 99, 99, 99, 99, 99, 99),
    *[(99,) * 8] * 4,
)


def jpeg_compression(levels: Tensor, draws: Draws, quality: float) -> Tensor:
    height, width = levels.shape[2:]
    if height % 2 or width % 16:
        levels = F.pad(levels, (0, -width % 16, 0, height % 2), mode="replicate")
    luma = grey(levels)
    chroma = _halve_chroma(levels, luma)
    luma = _quantise(luma.round_().sub_(128), _LUMA_STEPS, round(quality))
    chroma = _quantise(chroma, _CHROMA_STEPS, round(quality))
    luma = luma[:, 0, :height, :width].add_(128.5)  # the half makes the caller's truncation round
    chroma = _double(chroma[..., : (height + 1) // 2, : (width + 1) // 2])
    to_red, to_blue = chroma[..., :height, :width].unbind(1)
    levels = levels[..., :height, :width]
    red, green, blue = levels.unbind(1)
    torch.add(luma, to_red, alpha=1.402, out=red)
    torch.add(luma, to_red, alpha=-0.71414, out=green).sub_(to_blue, alpha=0.34414)
    torch.add(luma, to_blue, alpha=1.772, out=blue)
    return levels


def _halve_chroma(levels: Tensor, luma: Tensor) -> Tensor:
    """Cr and Cb, averaged over 2×2 pixels."""
    red_and_blue = levels[:, ::2]
    rows = red_and_blue[:, :, 0::2] + red_and_blue[:, :, 1::2]
    rows -= luma[:, :, 0::2] + luma[:, :, 1::2]
    chroma = rows[..., 0::2] + rows[..., 1::2]
    chroma[:, 0] *= 0.25 / 1.402
    chroma[:, 1] *= 0.25 / 1.772
    return chroma.round_()


def _quantise(planes: Tensor, table: tuple[tuple[int, ...], ...], quality: int) -> Tensor:
    """Transform 8×8 blocks, round to the table's steps, and transform back, overwriting them.

    Every product is of whole numbers and multiples of 2⁻¹⁰, so it is exact in float32 whichever
    algorithm the batch size selects.
    """
    if planes.shape[2] % 8:
        planes = F.pad(planes, (0, 0, 0, -planes.shape[2] % 8), mode="replicate")
    width = planes.shape[3]
    basis, paired = _basis(planes.device)
    steps, per_step = _steps(table, quality, width, planes.device)
    bands = planes.view(-1, 8, width)
    down = basis.expand(len(bands), 8, 8)
    halfway = torch.bmm(down, bands).round_().view(-1, 16)
    pairs = torch.mm(halfway, paired.T, out=planes.view(-1, 16))
    bands.mul_(per_step).round_().mul_(steps)
    torch.mm(pairs, paired, out=halfway).round_()
    torch.bmm((basis.T / 8).expand_as(down), halfway.view_as(bands), out=bands)
    return planes.round_().clamp_(-128, 127)


@lru_cache
def _basis(device: torch.device) -> tuple[Tensor, Tensor]:
    """The DCT basis times √8, alone and for two blocks at once, which BLAS multiplies faster."""
    index = torch.arange(8)
    basis = math.sqrt(2) * torch.cos(index[:, None] * (index + 0.5) * math.pi / 8)
    basis[0] = 1
    basis = ((basis * 1024).round() / 1024).to(device)
    return basis, torch.block_diag(basis, basis)


@lru_cache(maxsize=64)
def _steps(
    table: tuple[tuple[int, ...], ...], quality: int, width: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    """A band of blocks' steps, and the factors that turn eightfold coefficients into steps."""
    percent = 5000 // quality if quality < 50 else 200 - 2 * quality
    steps = ((torch.tensor(table) * percent + 50) // 100).clamp(1, 255).float()
    steps = steps.repeat(1, width // 8).to(device)
    return steps, (1 + 1e-6) / (8 * steps)  # halves round away from zero


def _double(planes: Tensor) -> Tensor:
    """Enlarge twofold with the triangle filter."""
    padded = torch.cat([planes[..., :1], planes, planes[..., -1:]], -1)
    even, odd = (planes.lerp(beside, 0.25) for beside in (padded[..., :-2], padded[..., 2:]))
    # Forming complex numbers interleaves several times faster than stacking does.
    wide = torch.view_as_real(torch.complex(even, odd)).flatten(-2)
    return mix_rows(wide, *_triangle_taps(planes.shape[2], planes.device))


@lru_cache(maxsize=16)
def _triangle_taps(length: int, device: torch.device) -> tuple[Tensor, Tensor]:
    output = torch.arange(2 * length, device=device)
    near = output // 2
    far = (near + 2 * (output % 2) - 1).clamp(0, length - 1)
    weights = torch.tensor([0.75, 0.25], device=device).repeat(2 * length, 1)
    return torch.stack([near, far], 1), weights
