"""Rotation, which lowers factorization, and boosting, which changes feature weighting.

Accuracies come from logistic regressions refitted by cross-validation inside a test, except in
the label-free form of the rotation, which uses the model's own head.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from figureground.core.progress import progress
from figureground.core.seeds import derive_seed, random_stream
from figureground.measure.components import spectrum
from figureground.measure.geometry import factorization
from figureground.measure.interventions_sets import Representation, Sample
from figureground.measure.probe import Folds, draw_folds, z_scores

GAINS = (1 / 64, 1 / 16, 1 / 4, 4, 16, 64)
ROTATION_FOLDS, BOOSTING_FOLDS = 5, 3
FAVOURED = ("background", "foreground")


@dataclass(frozen=True)
class Change:
    """None stands for a value that cannot be computed."""

    before: float | None
    after: float | None

    @property
    def effect(self) -> float | None:
        return None if self.before is None or self.after is None else self.after - self.before


def principal_axes(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Falling variances, and axes as columns, each with its largest entry positive."""
    centred = rows.double() - rows.double().mean(0)
    variances, axes = spectrum(centred.T @ centred / len(rows))
    return variances, axes * axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()


def _class_means(features: Tensor, labels: np.ndarray) -> tuple[Tensor, Tensor]:
    """The means, and each row's place among them."""
    places = torch.from_numpy(np.unique(labels.ravel(), return_inverse=True)[1]).to(features.device)
    sizes = places.bincount()
    totals = features.new_zeros(len(sizes), features.shape[-1], dtype=torch.float64)
    totals.index_add_(0, places, features.flatten(0, -2).double())
    return (totals / sizes[:, None]).to(features.dtype), places.view(labels.shape)


def find_rotation(features: Tensor, labels: np.ndarray) -> Tensor:
    """T, which sends the axes that separate the classes to those along which a class varies."""
    means, places = _class_means(features, labels)
    _, between = principal_axes(means)
    _, within = principal_axes((features - means[places]).flatten(0, -2))
    pairs = min(between.shape[1], within.shape[1])
    return (within[:, :pairs] @ between[:, :pairs].T).to(features.dtype)


def move_centres(features: Tensor, labels: np.ndarray, rotation: Tensor) -> Tensor:
    """Each class's centre is rotated and its spread kept. This needs every row's true label."""
    means, places = _class_means(features, labels)
    return features + (means @ rotation.T - means)[places]


def unit_importance(centres: Tensor) -> Tensor:
    """How much of the centres' variation each unit carries, with a mean of 1."""
    variances, axes = principal_axes(centres)
    importance = axes.abs() @ variances.sqrt()
    return (importance / importance.mean().clamp_min(1e-300)).to(centres.dtype)


def _both_folds(sample: Sample, seed: int, count: int) -> Iterator[tuple[str, Folds | None]]:
    seed = derive_seed(seed, "folds")
    yield "published", draw_folds(sample.labels, np.arange(len(sample.labels)), seed, count)
    # With two objects a class, one is left to train on.
    yield "grouped", draw_folds(sample.labels, sample.groups, seed, count, least_groups=2)


def _by_class(groups: Tensor, labels: np.ndarray) -> Tensor:
    """One group for each background class, cut to the smallest."""
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    least = min(map(len, members))
    return groups[np.array([rows[:least] for rows in members])].flatten(1, 2)


def rotate(seen: Representation, seed: int) -> dict[str, dict[str, Change]]:
    """By form, then by "factorization", "bi" and "od"."""
    rotation = find_rotation(seen.by_object.features, seen.by_object.labels)
    groups = seen.by_background.features
    before, classes = factorization(groups), _by_class(groups, seen.background_labels)
    turned = Change(before, factorization(groups @ rotation.T))
    moved = factorization(move_centres(groups, seen.by_background.labels, rotation))
    changes = {
        "published": {
            "factorization": turned,
            "factorization_moved": Change(before, moved),
            "factorization_by_class": Change(*map(factorization, (classes, classes @ rotation.T))),
        },
        "grouped": {},
        "label_free": {},
    }
    for name, test in seen.tests.items():
        versions = test.features, move_centres(test.features, test.labels, rotation)
        for form, folds in _both_folds(test, seed, ROTATION_FOLDS):
            changes[form][name] = Change(*(folds.accuracy(z) if folds else None for z in versions))
        versions = test.features, test.features @ rotation.T
        changes["label_free"][name] = Change(
            *(seen.head(z, test.labels) if seen.head else None for z in versions)
        )
    return changes


def _along_gains(features: Tensor, folds: Folds | None) -> list[float | None]:
    """Features g·z with C = 1 are features z with C = g². Each fit starts from the one before."""
    if folds is None:
        return [None] * len(GAINS)
    fitted, accuracies = None, list[float | None]()
    for gain in GAINS:
        fitted = folds.fit(features, gain**-2, fitted)
        accuracies.append(folds.score(features, fitted))
    return accuracies


def boost(
    seen: Representation, rows: int, seed: int
) -> dict[str, dict[str, dict[str, list[Change]]]]:
    """By form, favoured subspace and test: from the control to the boosted accuracy at each gain.

    The Background-Invariance test is `rows` draws from the object-anchored set.
    """
    anchored = seen.by_background.features, seen.by_object.features
    scored = z_scores(torch.cat(anchored).flatten(0, 1)).unflatten(0, (-1, anchored[0].shape[1]))
    parts = dict(zip(FAVOURED, scored.split([len(part) for part in anchored]), strict=True))
    importances = {name: unit_importance(part.mean(1)) for name, part in parts.items()}

    labels, groups = seen.by_object.labels.ravel(), seen.by_object.groups.ravel()
    drawn = random_stream(seed, "boosting").integers(len(labels), size=rows)
    ambiguous = seen.tests["od"]
    tests = {
        "bi": Sample(parts["foreground"].flatten(0, 1)[drawn], labels[drawn], groups[drawn]),
        "od": Sample(z_scores(ambiguous.features), ambiguous.labels, ambiguous.groups),
    }
    changes: dict[str, dict[str, dict[str, list[Change]]]] = {}
    with progress("Refitting boosted classifiers", 2 * len(tests)) as advance:
        for name, test in tests.items():
            for form, folds in _both_folds(test, seed, BOOSTING_FOLDS):
                control = _along_gains(test.features, folds)
                for favoured, importance in importances.items():
                    boosted = _along_gains(test.features * importance, folds)
                    by_test = changes.setdefault(form, {}).setdefault(favoured, {})
                    by_test[name] = list(map(Change, control, boosted))
                advance(1)
    return changes
