"""Predictions over a whole split."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from figureground.data.batches import Split

NOT_FINITE = -1


def classes_of(logits: Tensor) -> Tensor:
    return logits.argmax(1).where(logits.isfinite().all(1), NOT_FINITE)


@torch.no_grad()
def score(
    model: nn.Module, split: Split, batch_size: int, advance: Callable[[int], None] | None = None
) -> tuple[Tensor, float]:
    """Each row's class, on the CPU and `NOT_FINITE` where a logit is, and the mean cross-entropy.

    Leaves `model` in eval mode.
    """
    model.eval()
    predictions, losses = [], []
    for rows in torch.arange(len(split)).split(batch_size):
        batch = split.batch(rows)
        logits = model(batch.images)
        predictions.append(classes_of(logits))
        losses.append(cross_entropy(logits, batch.labels, reduction="sum"))
        if advance:
            advance(len(rows))
    return torch.cat(predictions).cpu(), float(torch.stack(losses).sum()) / len(split)


def predict(
    model: nn.Module, split: Split, batch_size: int, advance: Callable[[int], None] | None = None
) -> Tensor:
    return score(model, split, batch_size, advance)[0]


def accuracy(predictions: Tensor, split: Split) -> float:
    return int((predictions == split.labels).sum()) / len(split)
