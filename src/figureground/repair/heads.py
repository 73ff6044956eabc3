"""Fitting a linear head on cached features, with its penalty chosen on other features."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from figureground.models.repaired import Head
from figureground.repair.features import Features

PENALTIES = (1.0, 0.1, 0.01, 0.001)  # on the squared distance from the original head
BATCH, LEAST_STEPS, EPOCHS = 256, 500, 5
RATE, RATE_OF_TRUST = 0.1, 0.03  # the first is divided by the root of the features' number


def surprise(logits: Tensor, right: Tensor) -> Tensor:
    """Each row's cross-entropy, where any of its `right` columns will do."""
    return logits.logsumexp(1) - logits.masked_fill(~right, -torch.inf).logsumexp(1)


def hits(logits: Tensor, right: Tensor) -> Tensor:
    return right.gather(1, logits.argmax(1, keepdim=True))[:, 0].float()


@dataclass(frozen=True)
class Trial:
    head: str
    penalty: float
    val_accuracy: float
    chosen: bool


@dataclass(frozen=True)
class Lesson:
    """What a head reads, and what it must answer."""

    name: str
    blank: Head
    inputs: Callable[[Tensor], Tensor]  # from cached features
    right: Callable[[Features], Tensor]  # bool, rows × answers

    def answer(self, head: Head, seen: Features) -> Tensor:
        return head(self.inputs(seen.features), seen.beliefs)

    def fit(self, seen: Features, penalty: float, seed: int, weights: Tensor | None = None) -> Head:
        """Adam from the blank head, on rows drawn in proportion to `weights`."""
        head = copy.deepcopy(self.blank)
        steps = max(LEAST_STEPS, EPOCHS * len(seen) // BATCH)
        rate = RATE / head.weight.shape[1] ** 0.5
        groups = [{"params": [head.weight], "lr": rate, "weight_decay": penalty}]
        groups.append({"params": [p for p in head.parameters() if p.ndim < 2], "lr": RATE_OF_TRUST})
        optimiser = torch.optim.Adam(groups, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
        weights = torch.ones(len(seen)) if weights is None else weights.cpu()
        generator = torch.Generator().manual_seed(seed)
        draws = torch.multinomial(weights, steps * BATCH, True, generator=generator)
        for rows in draws.to(seen.labels.device).view(steps, BATCH):
            batch = seen[rows]
            surprise(self.answer(head, batch), self.right(batch)).mean().backward()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        return head

    def choose(
        self,
        training: Features,
        validation: Sequence[Features],
        seed: int,
        weigh: Callable[[Features], Tensor] = lambda seen: torch.ones(len(seen)),
    ) -> tuple[Head, list[Trial]]:
        """The most accurate head on `validation`; of equals, the one nearest to the blank."""

        @torch.no_grad()
        def accuracy(head: Head, seen: Features) -> float:
            weights = weigh(seen).cpu()
            return float(hits(self.answer(head, seen), self.right(seen)).cpu() @ weights) / float(
                weights.sum()
            )

        heads = [self.fit(training, penalty, seed, weigh(training)) for penalty in PENALTIES]
        scores = [sum(accuracy(h, part) for part in validation) / len(validation) for h in heads]
        best = scores.index(max(scores))
        trials = enumerate(zip(PENALTIES, scores, strict=True))
        return heads[best], [Trial(self.name, *trial, place == best) for place, trial in trials]
