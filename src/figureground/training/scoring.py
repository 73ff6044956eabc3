"""Predictions over a whole split."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from figureground.data.batches import Split

NOT_FINITE = -1


@torch.no_grad()
def predict(
    model: nn.Module, split: Split, batch_size: int, advance: Callable[[int], None] | None = None
) -> Tensor:
    """Each row's class, on the CPU; `NOT_FINITE` where a logit is. Leaves `model` in eval mode."""
    model.eval()
    predictions = []
    for rows in torch.arange(len(split)).split(batch_size):
        logits = model(split.batch(rows).images)
        predictions.append(logits.argmax(1).where(logits.isfinite().all(1), NOT_FINITE))
        if advance:
            advance(len(rows))
    return torch.cat(predictions).cpu()


def accuracy(predictions: Tensor, split: Split) -> float:
    return int((predictions == split.labels).sum()) / len(split)
