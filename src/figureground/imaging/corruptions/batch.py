"""Corrupting a batch in which each image has its own kind, severity and seed."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from figureground.core.errors import InputError
from figureground.core.memory import empty_like
from figureground.imaging.corruptions import blur, frost, geometry, jpeg, noise, tone, weather
from figureground.imaging.corruptions.constants import KINDS, SEVERITIES, constants
from figureground.imaging.corruptions.draws import Draws
from figureground.imaging.corruptions.levels import truncate

SMALLEST_SIDE = 8

# Each takes contiguous whole levels from 0 to 255, which it may overwrite, the images' random
# draws and the cell's constants. It returns levels that are neither clipped nor truncated.
_OPERATIONS: dict[str, Callable[..., Tensor]] = {
    "gaussian_noise": noise.gaussian_noise,
    "shot_noise": noise.shot_noise,
    "impulse_noise": noise.impulse_noise,
    "defocus_blur": blur.defocus_blur,
    "glass_blur": blur.glass_blur,
    "motion_blur": blur.motion_blur,
    "zoom_blur": blur.zoom_blur,
    "snow": weather.snow,
    "frost": frost.frost,
    "fog": weather.fog,
    "brightness": tone.brightness,
    "contrast": tone.contrast,
    "elastic_transform": geometry.elastic_transform,
    "pixelate": geometry.pixelate,
    "jpeg_compression": jpeg.jpeg_compression,
}

# Values worked on at once: what a core's cache holds, or what keeps an accelerator busy.
_VALUES_PER_THREAD = 640_000
_VALUES_PER_ACCELERATOR = 1 << 25


@torch.no_grad()
def corrupt(images: Tensor, kinds: Tensor, severities: Tensor, seeds: Tensor) -> Tensor:
    """Corrupted copies of float N×3×H×W images in [0, 1], on the 8-bit grid.

    `kinds` (indices into KINDS), `severities` (1 to 5) and `seeds` (not negative) hold one
    integer for each image. An image's result does not depend on the rest of the batch.
    """
    _check(images, kinds, severities, seeds)
    corrupted = empty_like(images)
    seed_of = seeds.tolist()
    for kind, severity, rows in _chunks(images, kinds, severities):
        runs = _runs(rows)
        levels = images.new_empty((len(rows), *images.shape[1:]), dtype=torch.float32)
        for in_batch, in_chunk in runs:
            torch.mul(images[in_batch].float(), 255, out=levels[in_chunk])
        draws = Draws([seed_of[row] for row in rows], images.device)
        settings = constants(kind, severity, min(images.shape[2:]))
        with torch.autocast(images.device.type, enabled=False):
            levels = truncate(_OPERATIONS[kind](levels.round_(), draws, **settings))
        for in_batch, in_chunk in runs:
            torch.div(levels[in_chunk], 255, out=corrupted[in_batch])
    return corrupted


def _chunks(
    images: Tensor, kinds: Tensor, severities: Tensor
) -> Iterator[tuple[str, int, list[int]]]:
    cells = defaultdict(list)
    for row, cell in enumerate(zip(kinds.tolist(), severities.tolist(), strict=True)):
        cells[cell].append(row)
    values = _VALUES_PER_THREAD * torch.get_num_threads()
    size = max(
        (values if images.is_cpu else _VALUES_PER_ACCELERATOR) // images.shape[1:].numel(), 1
    )
    for (kind, severity), rows in cells.items():
        for start in range(0, len(rows), size):
            yield KINDS[kind], severity, rows[start : start + size]


def _runs(rows: list[int]) -> list[tuple[slice, slice]]:
    """Each run of consecutive rows, as slices of the batch and of `rows`: faster than indexing."""
    starts = [at for at, row in enumerate(rows) if at == 0 or row != rows[at - 1] + 1]
    return [
        (slice(rows[start], rows[stop - 1] + 1), slice(start, stop))
        for start, stop in zip(starts, [*starts[1:], len(rows)], strict=True)
    ]


def _check(images: Tensor, kinds: Tensor, severities: Tensor, seeds: Tensor) -> None:
    if images.ndim != 4 or images.shape[1] != 3 or not images.is_floating_point():
        raise InputError(
            f"Corruptions need float N×3×H×W images, not {images.dtype} {tuple(images.shape)}."
        )
    if min(images.shape[2:]) < SMALLEST_SIDE:
        raise InputError(
            f"Images of {images.shape[2]}×{images.shape[3]} px are too small to corrupt. "
            f"Use at least {SMALLEST_SIDE} px a side."
        )
    for name, given, lowest, highest in (
        ("kinds", kinds, 0, len(KINDS) - 1),
        ("severities", severities, SEVERITIES[0], SEVERITIES[-1]),
        ("seeds", seeds, 0, 2**63 - 1),
    ):
        if (
            given.shape != images.shape[:1]
            or given.is_floating_point()
            or not all(lowest <= number <= highest for number in given.tolist())
        ):
            raise InputError(
                f"Give {name} as one integer from {lowest} to {highest} for each of the "
                f"{len(images)} images."
            )
