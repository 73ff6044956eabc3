"""The image sets behind the four layer metrics, by the capped default or the full protocol."""

import math
from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from figureground.core.seeds import derive_seed, random_stream
from figureground.measure.components import FeatureTable
from figureground.measure.conditions import Editor
from figureground.measure.plan import NO_DONOR, choose_uniform_donors, draw_outside_group
from figureground.measure.probe import probe_accuracy
from figureground.measure.rsa import rsa_correlation
from figureground.measure.swaps import AnchoredSet, Swaps, flatten
from figureground.measure.viewer import Viewer

ISOLATING = ("object_only", "background_only")
COMPONENTS = 128
POOLED_WIDTH = 2048
OBJECTS_PER_BACKGROUND = 10
SAMPLE, EXACT_SAMPLE = 500, 1000
SAMPLED_CLASSES = 25
ANCHORS, EXACT_ANCHORS, EXACT_SWAPS = 200, 1000, 5000
ANCHORED_PASSES = 15 / 8  # over the data, at most, for the default's anchored set
FEWEST_PER_ANCHOR, MOST_PER_ANCHOR = 4, 15  # images; a third are swaps of the background


def pool(features: Tensor) -> Tensor:
    if features.ndim == 4 and features[0].numel() > POOLED_WIDTH:
        side = max(1, math.isqrt(POOLED_WIDTH // features.shape[1]))
        height, width = features.shape[2:]
        features = F.adaptive_avg_pool2d(features, (min(side, height), min(side, width)))
    return flatten(features)


def in_turns(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Every row, shuffled so that the classes take turns."""
    rows = random.permutation(len(labels))
    turns = np.empty(len(rows), int)
    for label in np.unique(labels):
        members = labels[rows] == label
        turns[members] = np.arange(members.sum())
    return rows[np.argsort(turns, kind="stable")]


def commonest_in_turns(
    labels: np.ndarray, usable: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    rows = np.flatnonzero(usable)[in_turns(labels[usable], random)]
    commonest = np.argsort(-np.bincount(labels[rows]), kind="stable")[:SAMPLED_CLASSES]
    return rows[np.isin(labels[rows], commonest)]


@dataclass(frozen=True)
class Isolated:
    """One layer's principal-component scores of lone objects and bare backgrounds."""

    scores: np.ndarray
    width: int  # of the layer
    labels: np.ndarray
    groups: np.ndarray
    seed: int  # of the folds

    def probe(self) -> float | None:
        return probe_accuracy(self.scores, self.labels, self.groups, self.seed)

    def rsa(self) -> float | None:
        return rsa_correlation(self.scores, self.labels)


class IsolatedSet:
    """Cut-out objects and bare backgrounds, gathered while the conditions are being scored."""

    def __init__(self, viewer: Viewer, editor: Editor, seed: int, exact: bool) -> None:
        self._viewer, self._donors, self._seed = viewer, editor.donors, seed
        self._reduce = flatten if exact else pool
        self._labels = np.array([record.label for record in editor.frames.records])
        self.sampled = np.zeros(len(self._labels), bool)
        usable, random = editor.donors.usable[: len(self._labels)], random_stream(seed, "isolated")
        sample = commonest_in_turns(self._labels, usable, random)
        self.sampled[sample[: EXACT_SAMPLE if exact else SAMPLE]] = bool(viewer.layers)
        self._tables: dict[str, FeatureTable] = {}
        self._members: list[tuple[bool, int]] = []  # whether a background, and of which image

    def wants(self, condition: str, rows: np.ndarray) -> bool:
        return condition in ISOLATING and self.sampled[rows].any()

    def collect(self, condition: str, rows: np.ndarray, images: Tensor) -> Tensor:
        """Keep the sampled rows' features, and return every row's logits."""
        logits, features = self._viewer.features(images, self._reduce)
        kept = np.flatnonzero(self.sampled[rows])
        for layer, values in features.items():
            if layer not in self._tables:
                self._tables[layer] = FeatureTable(values.shape[1])
            self._tables[layer].append(values[kept])
        self._members += [(condition == "background_only", row) for row in rows[kept]]
        return logits

    def components(self, layer: str) -> Isolated | None:
        """Can be asked for only once, since it frees the features."""
        if layer not in self._tables:
            return None
        bare, rows = np.array(self._members).T
        order = np.lexsort((rows, bare))  # the folds must not depend on the batch size
        bare, rows = bare[order], rows[order]
        labels = np.where(
            bare, self._labels.max() + 1 + self._donors.classes[rows], self._labels[rows]
        )
        table, seed = self._tables.pop(layer), derive_seed(self._seed, "folds")
        scores = table.scores(COMPONENTS).numpy()[order]
        return Isolated(scores, table.width, labels, self._donors.groups[rows], seed)

    def probe_and_rsa(self, layer: str) -> tuple[float | None, float | None]:
        found = self.components(layer)
        return (found.probe(), found.rsa()) if found else (None, None)


def draw_anchored_set(
    editor: Editor,
    seed: int,
    rows: int,
    objects: int,
    *,
    swaps: int,
    distinct: bool,
    among: np.ndarray | None = None,
) -> AnchoredSet:
    donors, rng = editor.donors, random_stream(seed, "anchored", objects)
    movable = np.flatnonzero(donors.usable[: len(editor.frames)]) if among is None else among
    lenders = np.flatnonzero(donors.usable & np.isin(donors.classes, donors.uniform_classes))
    rows = min(rows, len(lenders)) if distinct else rows
    anchors = rng.choice(lenders, rows if len(lenders) else 0, replace=not distinct)
    members = np.zeros_like(movable), donors.groups[movable]
    places = draw_outside_group(
        rng, members, (np.zeros_like(anchors), donors.groups[anchors]), objects
    )
    possible = (places != NO_DONOR).all(1)
    images, anchors = movable[places[possible]], anchors[possible]
    moved = images[:, :swaps]
    others = choose_uniform_donors(rng, donors, moved.ravel(), np.zeros(moved.size, int))
    backgrounds = np.hstack([anchors[:, None].repeat(objects, 1), others.reshape(moved.shape)])
    return AnchoredSet(np.hstack([images, moved]), backgrounds, objects)


def _default_design(images: int) -> tuple[int, int, int]:
    """Backgrounds, objects on each, and swaps. Small data gives up objects before backgrounds,
    since too few backgrounds cannot span their subspace, and F then ranks models wrongly.
    """
    budget = max(int(images * ANCHORED_PASSES), 2 * MOST_PER_ANCHOR)
    anchors = min(ANCHORS, budget // FEWEST_PER_ANCHOR)
    each = min(MOST_PER_ANCHOR, budget // anchors)
    return anchors, each - each // 3, each // 3


class SwapMetrics(Swaps):
    def __init__(self, viewer: Viewer, editor: Editor, seed: int, exact: bool) -> None:
        design = _default_design(int(editor.donors.usable[: len(editor.frames)].sum()))
        anchors, objects, swaps = (EXACT_ANCHORS, OBJECTS_PER_BACKGROUND, 0) if exact else design
        tuples = anchored = draw_anchored_set(
            editor, seed, anchors, objects, swaps=swaps, distinct=True
        )
        if exact:
            tuples = draw_anchored_set(editor, seed, EXACT_SWAPS, 2, swaps=1, distinct=False)
        super().__init__(viewer, editor.move, anchored, tuples, flatten if exact else pool)
