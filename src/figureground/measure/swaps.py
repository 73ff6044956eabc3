"""Geometry and feature weighting, which both move objects between backgrounds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from figureground.core.progress import progress
from figureground.measure.geometry import Geometry
from figureground.measure.viewer import Viewer
from figureground.measure.weighting import (
    Weighting,
    disagreement,
    kl_divergence,
    squared_difference,
)

KEPT_BYTES = 2**28  # more features than this are computed twice instead of kept

Move = Callable[[np.ndarray, np.ndarray], Tensor]  # these objects on those backgrounds


def flatten(features: Tensor) -> Tensor:
    # Channels-last maps flatten without a copy this way, and no metric depends on unit order.
    return features.movedim(1, -1).flatten(1)


@dataclass(frozen=True)
class AnchoredSet:
    """Each row has several objects on one background, then its first objects on other ones."""

    images: np.ndarray
    donors: np.ndarray
    objects: int  # columns on the row's own background

    def __len__(self) -> int:
        return len(self.images)

    def by_row(self, values: Tensor) -> Tensor:
        return values.unflatten(0, (-1, self.images.shape[1]))

    def swaps(self, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Matched images: as they were, with another object, and with another background."""
        rows, moved = self.by_row(values), self.images.shape[1] - self.objects
        return rows[:, :moved], rows[:, moved : 2 * moved], rows[:, self.objects :]


class Swaps:
    """Geometry on `anchored` after `reduce`, and weighting on `tuples`, which may be the same."""

    def __init__(
        self,
        viewer: Viewer,
        move: Move,
        anchored: AnchoredSet,
        tuples: AnchoredSet,
        reduce: Callable[[Tensor], Tensor] = flatten,
    ) -> None:
        self._viewer, self._move, self._reduce = viewer, move, reduce
        self.anchored, self.tuples = anchored, tuples
        self.geometry = {layer: Geometry(len(anchored)) for layer in viewer.layers}
        self.by_layer = {layer: Weighting(squared_difference) for layer in viewer.layers}
        self.by_output = {
            "output": Weighting(kl_divergence),
            "output_published": Weighting(disagreement),
        }

    def measure(self) -> None:
        seen = self._weigh()
        if self.tuples is not self.anchored:
            for _ in seen:
                pass
            seen = self._anchored_features()
        kept: list[tuple[str, Tensor]] = []
        sizes: dict[str, int] = {}
        for layer, groups in self._groups(seen):
            self.geometry[layer].observe(groups)
            sizes[layer] = groups[0].nbytes * len(self.anchored)
            if sum(sizes.values()) <= KEPT_BYTES:
                kept.append((layer, groups.clone()))
        fits = sum(sizes.values()) <= KEPT_BYTES
        again = kept if fits else self._groups(self._anchored_features())
        for layer, groups in again:
            self.geometry[layer].project(groups)

    def _weigh(self) -> Iterator[dict[str, Tensor]]:
        for logits, features in self._show(self.tuples, "Swapping objects and backgrounds"):
            for weighting in self.by_output.values():
                weighting.add(*self.tuples.swaps(logits))
            for layer, values in features.items():
                self.by_layer[layer].add(*self.tuples.swaps(flatten(values)))
            yield features

    def _anchored_features(self) -> Iterator[dict[str, Tensor]]:
        if self._viewer.layers:
            yield from (features for _, features in self._show(self.anchored, "Measuring geometry"))

    def _groups(self, seen: Iterator[dict[str, Tensor]]) -> Iterator[tuple[str, Tensor]]:
        for features in seen:
            for layer, values in features.items():
                yield layer, self.anchored.by_row(self._reduce(values))[:, : self.anchored.objects]

    def _show(self, shown: AnchoredSet, task: str) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        with progress(task, shown.images.size) as advance:
            for rows in self._viewer.chunks(np.arange(len(shown)), shown.images.shape[1]):
                images = self._move(shown.images[rows].ravel(), shown.donors[rows].ravel())
                yield self._viewer.features(images)
                advance(len(images))
