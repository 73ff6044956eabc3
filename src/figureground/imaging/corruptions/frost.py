"""Frost, drawn from random ice feathers in place of the benchmark's photographs."""

from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from figureground.imaging.corruptions.draws import Draws

_SHEET_SIDE = 512
_SHEET_SCALE = 1.1  # the `scale` at which a sheet is shown pixel for pixel

# One pane for each of the benchmark's photographs (its second and third are the same), fitted
# to that photograph: mean red, green and blue, then the strength of fine grain and of haze.
_PANES = np.array(
    [
        (77, 148, 164, 11.1, 12.3),
        (198, 202, 211, 15.4, 10.7),
        (198, 202, 211, 15.4, 10.7),
        (144, 159, 172, 24.0, 9.3),
        (101, 113, 124, 29.1, 18.6),
        (69, 89, 96, 27.1, 18.5),
    ]
)


def frost(
    levels: Tensor, draws: Draws, kept: float, added: float, scale: float, panes: float
) -> Tensor:
    height, width = levels.shape[2:]
    side = round(_SHEET_SIDE * scale / _SHEET_SCALE)
    pane, top, left = (draws.scalars(3) * (round(panes), side, side)).astype(np.int64).T
    rows = pane[:, None] * side + (top[:, None] + np.arange(height)) % side
    columns = (left[:, None] + np.arange(width)) % side
    strips = _sheets(side, levels.device).index_select(0, _onto(levels, rows.ravel()))
    ice = strips.view(-1, height, side).gather(
        2, _onto(levels, columns[:, None]).expand(-1, height, -1)
    )
    tint = _onto(levels, _PANES[pane, :3, None, None].astype(np.float32))
    return (ice[:, None] + tint).clamp_(0, 255).mul_(added).add_(levels.mul_(kept))


def _onto(levels: Tensor, values: np.ndarray) -> Tensor:
    return torch.from_numpy(values).to(levels.device)


@lru_cache(maxsize=4)
def _sheets(side: int, device: torch.device) -> Tensor:
    """Each pane's texture as a zero-mean square that tiles; the squares lie one above another."""
    sheets = F.interpolate(_full_sheets()[None], side, mode="bilinear", antialias=True)
    return sheets.reshape(-1, side).to(device)


@lru_cache(maxsize=1)
def _full_sheets() -> Tensor:
    stream = np.random.default_rng(0)
    spectrum = np.fft.rfft2(_feathers(stream))
    cycles = np.fft.fftfreq(_SHEET_SIDE, 1 / _SHEET_SIDE)
    frequency = np.hypot(cycles[:, None], cycles[: spectrum.shape[1]])
    # Flatten the spectrum ring by ring. The feathers' shapes lie in the phases, and stay.
    ring = frequency.round().astype(np.int64).ravel()
    power = np.bincount(ring, np.abs(spectrum).ravel() ** 2) / np.bincount(ring)
    spectrum /= np.sqrt(power)[ring].reshape(spectrum.shape)
    spectrum *= np.exp(-((frequency / (0.35 * _SHEET_SIDE)) ** 2))  # a lens's softness
    spectrum[0, 0] = 0
    grain = _standardise(np.fft.irfft2(spectrum / np.maximum(frequency, 1) ** 0.5))
    haze = _standardise(np.fft.irfft2(spectrum / np.maximum(frequency, 1) ** 2.2))
    return torch.from_numpy(np.tensordot(_PANES[:, 3:], [grain, haze], 1)).float()


def _standardise(field: np.ndarray) -> np.ndarray:
    return field / field.std()


def _feathers(stream: np.random.Generator, count: int = 600, barbs: int = 14) -> np.ndarray:
    """Straight stems with barbs on both sides, on a square that wraps around."""
    # Points are complex numbers, so that turning a barb is a multiplication.
    roots = stream.uniform(0, _SHEET_SIDE, (count, 1, 2)) @ np.array([1, 1j])
    stems = stream.uniform(25, 110, (count, 1)) * np.exp(2j * np.pi * stream.random((count, 1)))
    along = stream.random((count, 2 * barbs))
    slants = np.resize([1, -1], 2 * barbs) * stream.uniform(0.3, 0.8, (count, 1))
    starts = np.hstack([roots, roots + stems * along])
    lines = np.hstack([stems, stems * 0.35 * (1.1 - along) * np.exp(1j * slants)])
    points = (starts[..., None] + lines[..., None] * np.linspace(0, 1, 96)).ravel()
    ink = np.repeat(np.abs(lines) * stream.uniform(0.2, 1, (count, 1)), 96)
    row, column = (np.floor(at).astype(np.int64) % _SHEET_SIDE for at in (points.imag, points.real))
    canvas = np.bincount(row * _SHEET_SIDE + column, ink, _SHEET_SIDE**2)
    return np.sqrt(canvas).reshape(_SHEET_SIDE, _SHEET_SIDE)
