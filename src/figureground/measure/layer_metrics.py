"""The image sets behind the four layer metrics, by the capped default or the full protocol."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from figureground.core.progress import progress
from figureground.core.seeds import derive_seed, random_stream
from figureground.measure.components import FeatureTable
from figureground.measure.conditions import Editor
from figureground.measure.geometry import Geometry
from figureground.measure.plan import NO_DONOR, choose_uniform_donors, draw_outside_group
from figureground.measure.probe import probe_accuracy
from figureground.measure.rsa import rsa_correlation
from figureground.measure.viewer import Viewer
from figureground.measure.weighting import (
    Weighting,
    disagreement,
    kl_divergence,
    squared_difference,
)

COMPONENTS = 128
POOLED_WIDTH = 2048
OBJECTS_PER_BACKGROUND = 10
SAMPLE, EXACT_SAMPLE = 500, 1000
SAMPLED_CLASSES = 25
ANCHORS, EXACT_ANCHORS, EXACT_SWAPS = 200, 1000, 5000
IMAGES_PER_ANCHOR = 8  # keeps the default's anchored set below two passes over the data


def _flatten(features: Tensor) -> Tensor:
    # Channels-last maps flatten without a copy this way, and no metric depends on unit order.
    return features.movedim(1, -1).flatten(1)


def _pool(features: Tensor) -> Tensor:
    if features.ndim == 4 and features[0].numel() > POOLED_WIDTH:
        side = max(1, math.isqrt(POOLED_WIDTH // features.shape[1]))
        height, width = features.shape[2:]
        features = F.adaptive_avg_pool2d(features, (min(side, height), min(side, width)))
    return _flatten(features)


class IsolatedSet:
    """Cut-out objects and bare backgrounds, gathered while the conditions are being scored."""

    def __init__(self, viewer: Viewer, editor: Editor, seed: int, exact: bool) -> None:
        self._viewer, self._donors, self._seed = viewer, editor.donors, seed
        self._reduce = _flatten if exact else _pool
        self._labels = np.array([record.label for record in editor.frames.records])
        self._sampled = np.zeros(len(self._labels), bool)
        self._sampled[self._sample(EXACT_SAMPLE if exact else SAMPLE)] = bool(viewer.layers)
        self._tables: dict[str, FeatureTable] = {}
        self._members: list[tuple[bool, int]] = []  # whether a background, and of which image

    def _sample(self, cap: int) -> np.ndarray:
        """Up to `cap` images, shared evenly among the commonest classes."""
        usable = np.flatnonzero(self._donors.usable[: len(self._labels)])
        rows = random_stream(self._seed, "isolated").permutation(usable)
        commonest = np.argsort(-np.bincount(self._labels[rows]), kind="stable")[:SAMPLED_CLASSES]
        ranks = np.full(len(rows), np.inf)
        for label in commonest:
            members = self._labels[rows] == label
            ranks[members] = np.arange(members.sum())
        return rows[np.argsort(ranks, kind="stable")[: min(cap, np.isfinite(ranks).sum())]]

    def wants(self, condition: str, rows: np.ndarray) -> bool:
        return condition in ("object_only", "background_only") and self._sampled[rows].any()

    def collect(self, condition: str, rows: np.ndarray, images: Tensor) -> Tensor:
        """Keep the sampled rows' features, and return every row's logits."""
        logits, features = self._viewer.features(images, self._reduce)
        kept = np.flatnonzero(self._sampled[rows])
        for layer, values in features.items():
            if layer not in self._tables:
                self._tables[layer] = FeatureTable(values.shape[1])
            self._tables[layer].append(values[kept])
        self._members += [(condition == "background_only", row) for row in rows[kept]]
        return logits

    def probe_and_rsa(self, layer: str) -> tuple[float | None, float | None]:
        if layer not in self._tables:
            return None, None
        bare, rows = np.array(self._members).T
        order = np.lexsort((rows, bare))  # the folds must not depend on the batch size
        bare, rows = bare[order], rows[order]
        labels = np.where(
            bare, self._labels.max() + 1 + self._donors.classes[rows], self._labels[rows]
        )
        scores = self._tables.pop(layer).scores(COMPONENTS).numpy()[order]
        folds = derive_seed(self._seed, "folds")
        probe = probe_accuracy(scores, labels, self._donors.groups[rows], folds)
        return probe, rsa_correlation(scores, labels)


@dataclass(frozen=True)
class AnchoredSet:
    """Each row has several objects on one background, then its first objects on other ones."""

    images: np.ndarray
    donors: np.ndarray
    objects: int  # columns on the row's own background

    def __len__(self) -> int:
        return len(self.images)

    def show(self, viewer: Viewer, editor: Editor) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        for rows in viewer.chunks(np.arange(len(self)), self.images.shape[1]):
            yield viewer.features(editor.move(self.images[rows].ravel(), self.donors[rows].ravel()))

    def by_row(self, values: Tensor) -> Tensor:
        return values.unflatten(0, (-1, self.images.shape[1]))

    def swaps(self, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Matched images: as they were, with another object, and with another background."""
        rows, half = self.by_row(values), self.objects // 2
        return rows[:, :half], rows[:, half : self.objects], rows[:, self.objects :]


def draw_anchored_set(
    editor: Editor, seed: int, rows: int, objects: int, *, swapped: bool, distinct: bool
) -> AnchoredSet:
    donors, rng = editor.donors, random_stream(seed, "anchored", objects)
    movable = np.flatnonzero(donors.usable[: len(editor.frames)])
    pool = np.flatnonzero(donors.usable & np.isin(donors.classes, donors.uniform_classes))
    rows = min(rows, len(pool)) if distinct else rows
    anchors = rng.choice(pool, rows if len(pool) else 0, replace=not distinct)
    members = np.zeros_like(movable), donors.groups[movable]
    places = draw_outside_group(
        rng, members, (np.zeros_like(anchors), donors.groups[anchors]), objects
    )
    possible = (places != NO_DONOR).all(1)
    images, anchors = movable[places[possible]], anchors[possible]
    moved = images[:, : objects // 2 if swapped else 0]
    others = choose_uniform_donors(rng, donors, moved.ravel(), np.zeros(moved.size, int))
    backgrounds = np.hstack([anchors[:, None].repeat(objects, 1), others.reshape(moved.shape)])
    return AnchoredSet(np.hstack([images, moved]), backgrounds, objects)


class SwapMetrics:
    """Geometry and feature weighting, which both move objects between backgrounds."""

    def __init__(self, viewer: Viewer, editor: Editor, seed: int, exact: bool) -> None:
        self._viewer, self._editor, self._exact = viewer, editor, exact
        images = int(editor.donors.usable[: len(editor.frames)].sum())
        anchors = EXACT_ANCHORS if exact else min(ANCHORS, max(2, images // IMAGES_PER_ANCHOR))
        self.anchored = draw_anchored_set(
            editor, seed, anchors, OBJECTS_PER_BACKGROUND, swapped=not exact, distinct=True
        )
        self.tuples = self.anchored
        if exact:
            self.tuples = draw_anchored_set(
                editor, seed, EXACT_SWAPS, 2, swapped=True, distinct=False
            )
        self.geometry = {layer: Geometry(len(self.anchored)) for layer in viewer.layers}
        self.by_layer = {layer: Weighting(squared_difference) for layer in viewer.layers}
        self.by_output = {
            "output": Weighting(kl_divergence),
            "output_published": Weighting(disagreement),
        }

    def measure(self) -> None:
        pooled: list[tuple[str, Tensor]] = []
        for logits, features in self._show(self.tuples, "Swapping objects and backgrounds"):
            for weighting in self.by_output.values():
                weighting.add(*self.tuples.swaps(logits))
            for layer, values in features.items():
                self.by_layer[layer].add(*self.tuples.swaps(_flatten(values)))
                if not self._exact:
                    groups = self.anchored.by_row(_pool(values))[:, :OBJECTS_PER_BACKGROUND]
                    pooled.append((layer, groups.clone()))
        for step in Geometry.observe, Geometry.project:
            for layer, groups in self._raw_groups() if self._exact else pooled:
                step(self.geometry[layer], groups)

    def _raw_groups(self) -> Iterator[tuple[str, Tensor]]:
        """Unreduced features are far too large to keep, so each pass computes them again."""
        if self._viewer.layers:
            for _, features in self._show(self.anchored, "Measuring geometry"):
                for layer, values in features.items():
                    yield layer, self.anchored.by_row(_flatten(values))

    def _show(self, images: AnchoredSet, task: str) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        with progress(task, images.images.size) as advance:
            for logits, features in images.show(self._viewer, self._editor):
                yield logits, features
                advance(len(logits))
