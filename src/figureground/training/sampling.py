"""Which rows each step sees. It depends on the step alone, so resuming needs no state."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from figureground.core.errors import InputError
from figureground.core.seeds import shuffled_draws
from figureground.data.batches import Batch, Benchmark, Split
from figureground.methods import Method

# On a GPU, composing many steps' batches at once hides the cost of launching kernels.
VALUES_COMPOSED_AT_ONCE, MOST_STEPS_AT_ONCE = 3 * 2**24, 64


def environment_rows(
    benchmark: Benchmark, method: type[Method], batch_size: int
) -> list[np.ndarray]:
    """The training rows behind each of a batch's equal parts.

    A method that ignores environments draws from them equally only if that reweights nothing.
    """
    environments = benchmark.splits["train"].environments.numpy()
    parts = [np.flatnonzero(environments == number) for number in np.unique(environments)]
    if not method.needs_environments:
        even = len({len(part) for part in parts}) == 1 and batch_size % len(parts) == 0
        return parts if even else [np.arange(len(environments))]
    if len(parts) < 2:
        raise InputError(
            f"{method.__name__} compares environments, but the training part of {benchmark.name} "
            "has none or only one. Give a CSV with an `environment` column, or use --method erm "
            "or augment."
        )
    if batch_size < 2 * len(parts):
        raise InputError(
            f"{method.__name__} needs two images a step from each of {len(parts)} environments. "
            f"Give --batch-size {2 * len(parts)} or more."
        )
    return parts


def step_rows(
    parts: list[np.ndarray], batch_size: int, seed: int, first_step: int = 0
) -> Iterator[np.ndarray]:
    streams = [
        shuffled_draws(rows, batch_size // len(parts), first_step, seed, "order", number)
        for number, rows in enumerate(parts)
    ]
    return map(np.concatenate, zip(*streams, strict=True))


def batches(split: Split, rows: Iterator[np.ndarray], with_masks: bool) -> Iterator[Batch]:
    at_once = 1
    while True:
        steps = [next(rows) for _ in range(at_once)]
        whole = split.batch(torch.from_numpy(np.concatenate(steps)), with_masks)
        count = len(steps[0])
        for start in range(0, len(whole.labels), count):
            part = slice(start, start + count)
            columns = vars(whole).items()
            yield replace(whole, **{name: each[part] for name, each in columns if each is not None})
        if whole.images.is_cuda:
            fitting = VALUES_COMPOSED_AT_ONCE // whole.images[:count].numel()
            at_once = min(max(fitting, 1), MOST_STEPS_AT_ONCE)
