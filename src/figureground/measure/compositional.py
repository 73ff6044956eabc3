"""Accuracy on seen and unseen pairs of an attribute and an object."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from figureground.data.batches import Benchmark
from figureground.data.feature_split import FeatureSplit

IMAGES_AT_ONCE = 64


def pairs_in(benchmark: Benchmark, name: str) -> Tensor:
    """Which pairs a split holds: bool, attributes × objects. The seen pairs are "train"'s."""
    split: Any = benchmark.splits[name]
    held = torch.zeros(len(benchmark.attributes), len(benchmark.classes), dtype=torch.bool)
    held[split.attributes, split.labels] = True
    return held


def harmonic_mean(seen: Any, unseen: Any) -> Any:
    return 2 * seen * unseen / np.maximum(seen + unseen, np.finfo(float).tiny)


@dataclass(frozen=True)
class Sweep:
    """The accuracies that hold from just above each bias up to the next."""

    biases: np.ndarray  # ascending, from −∞
    seen: np.ndarray
    unseen: np.ndarray

    def summary(self) -> dict[str, float]:
        """Each is a maximum over the biases, tuned on the answers, or else the curve's area."""
        heights = (self.seen[1:] + self.seen[:-1]) / 2
        return {
            "seen": float(self.seen.max()),
            "unseen": float(self.unseen.max()),
            "harmonic_mean": float(harmonic_mean(self.seen, self.unseen).max()),
            "area": float(heights @ np.diff(self.unseen)),
        }


@dataclass(frozen=True)
class Choices:
    """Each image's best seen and best unseen candidate. Pair (a, o) is a · objects + o.

    Adding a bias to the unseen candidates only ever switches between these two.
    """

    objects: int
    truth: np.ndarray
    is_seen: np.ndarray
    best_seen: np.ndarray
    best_unseen: np.ndarray
    gap: np.ndarray  # by how much the seen one leads; infinite where there is no unseen candidate
    free_object: np.ndarray  # of the best pair of all, candidate or not

    @classmethod
    @torch.no_grad()
    def of(cls, score: Callable[[Tensor], Tensor], split: FeatureSplit, seen: Tensor) -> Self:
        """`score` gives N × attributes × objects. Candidates are `seen` and the split's pairs."""
        objects, seen = seen.shape[1], seen.flatten()
        truth = split.attributes * objects + split.labels
        unseen = torch.zeros_like(seen).index_fill(0, truth, True) & ~seen
        parts = []
        for features in split.features.split(IMAGES_AT_ONCE):
            scores = score(features).flatten(1).cpu().double()
            first, second = (
                scores.masked_fill(~kept, -torch.inf).max(1) for kept in (seen, unseen)
            )
            gap = first.values - second.values
            parts.append((first.indices, second.indices, gap, scores.argmax(1) % objects))
        columns = (torch.cat(column).numpy() for column in zip(*parts, strict=True))
        return cls(objects, truth.numpy(), seen[truth].numpy(), *columns)

    def object_accuracy(self) -> float:
        """As the saved model answers, knowing nothing of which pairs a split holds."""
        return float(np.mean(self.free_object == self.truth % self.objects))

    def accuracies(self, bias: float = 0.0) -> dict[str, float]:
        """Those of a kind of image that the split lacks are left out."""
        chosen = np.where(bias > self.gap, self.best_unseen, self.best_seen)
        attribute, thing = np.equal(divmod(chosen, self.objects), divmod(self.truth, self.objects))
        kinds = {"seen": self.is_seen, "unseen": ~self.is_seen}
        kinds = {name: rows for name, rows in kinds.items() if rows.any()}
        found = {name: float((attribute & thing)[rows].mean()) for name, rows in kinds.items()}
        if "seen" in found:
            seen = found["seen"]
            found["harmonic_mean"] = float(harmonic_mean(seen, found.get("unseen", seen)))
        for name, rows in kinds.items():
            found[f"{name}_attribute"] = float(attribute[rows].mean())
            found[f"{name}_object"] = float(thing[rows].mean())
        return found

    def sweep(self) -> Sweep | None:
        """The whole curve, exactly; None unless there are images of both kinds."""
        if self.is_seen.all() or not self.is_seen.any():
            return None
        lost = np.sort(self.gap[self.best_seen == self.truth])
        gained = np.sort(self.gap[self.best_unseen == self.truth])
        biases = np.unique(np.concatenate([[-np.inf], lost, gained]))
        seen = (len(lost) - lost.searchsorted(biases, "right")) / self.is_seen.sum()
        return Sweep(biases, seen, gained.searchsorted(biases, "right") / (~self.is_seen).sum())
