"""The last-layer features on which the interventions act."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from figureground.core.errors import InputError
from figureground.core.progress import progress
from figureground.core.seeds import random_stream
from figureground.measure.conditions import Editor
from figureground.measure.layer_metrics import commonest_in_turns, draw_anchored_set, pool
from figureground.measure.plan import CELLS, NO_DONOR, choose_uniform_donors, draw_plan
from figureground.measure.swaps import Move
from figureground.measure.viewer import Viewer
from figureground.models.hooks import INPUT


@dataclass(frozen=True)
class Sizes:
    anchors: int  # of each anchored set
    partners: int  # of each anchor: K
    rows: int  # at most, in a test that is drawn here


PAPER_SIZES = Sizes(1000, 100, 7500)


@dataclass(frozen=True)
class Sample:
    """Features, with the class and the identity of the object behind each vector."""

    features: Tensor
    labels: np.ndarray
    groups: np.ndarray


# The model's own accuracy, were these its features for images with these labels.
HeadAccuracy = Callable[[Tensor, np.ndarray], float]


@dataclass(frozen=True)
class Representation:
    by_object: Sample  # anchors × partners: each object on many backgrounds
    by_background: Sample  # likewise, each background under many objects
    background_labels: np.ndarray  # of its anchors
    tests: dict[str, Sample]  # "bi" and "od"
    head: HeadAccuracy | None


def last_features(viewer: Viewer, batches: Iterable[Tensor], count: int) -> Tensor:
    parts = []
    with progress("Reading features", count) as advance:
        for images in batches:
            parts.append(viewer.features(images, pool)[1][viewer.layers[-1]].clone())
            advance(len(images))
    return torch.cat(parts)


def moved_features(viewer: Viewer, move: Move, objects: np.ndarray, donors: np.ndarray) -> Tensor:
    """One vector for each cell of two tables. A pairing that recurs is shown only once."""
    pairs, places = np.unique([objects.ravel(), donors.ravel()], axis=1, return_inverse=True)
    batches = (move(*pairs[:, rows]) for rows in viewer.chunks(np.arange(pairs.shape[1])))
    return last_features(viewer, batches, pairs.shape[1])[places.reshape(objects.shape)]


def find_head(viewer: Viewer, outputs: Sequence[Sequence[int]]) -> HeadAccuracy | None:
    """None unless the last layer's features alone give the model's logits."""
    classifier, layer = viewer.classifier, viewer.layers[-1]
    module = classifier.network.get_submodule(layer.removesuffix(INPUT))
    trial = classifier.trial_images(3)

    def head(features: Tensor) -> Tensor:
        def swap(_module: nn.Module, inputs: tuple[Any, ...], *output: Any) -> Tensor:
            real = output[0] if output else inputs[0]
            return features.to(real).reshape(len(features), *real.shape[1:]).clone()

        before = layer.endswith(INPUT)
        with (module.register_forward_pre_hook if before else module.register_forward_hook)(swap):
            output = classifier.run_network(trial[:2])
        return classifier.reading.logits(
            classifier.reading.scores(output, len(features), classifier.name)
        )

    def accuracy(features: Tensor, labels: np.ndarray) -> float:
        answers = head(features).argmax(1).tolist()
        return float(np.mean([a in outputs[y] for a, y in zip(answers, labels, strict=True)]))

    logits, features = viewer.features(trial, pool)
    try:
        whole = head(features[layer]).allclose(logits, rtol=0.02, atol=0.02)  # half precision too
    except InputError:
        return None
    return accuracy if whole else None


def represent_edits(
    viewer: Viewer, editor: Editor, outputs: Sequence[Sequence[int]], sizes: Sizes, seed: int
) -> Representation:
    """From the audit's edits of the commonest classes' images."""
    donors, random = editor.donors, random_stream(seed, "interventions")
    labels = np.array([record.label for record in editor.frames.records])
    chosen = commonest_in_turns(labels, donors.usable[: len(labels)], random)

    def sample(features: Tensor, images: np.ndarray) -> Sample:
        return Sample(features, labels[images], donors.groups[images])

    def anchored(images: np.ndarray, backgrounds: np.ndarray) -> Sample:
        return sample(moved_features(viewer, editor.move, images, backgrounds), images)

    def test(condition: str, repeats: int) -> Sample:
        shown: list[np.ndarray] = []

        def batches() -> Iterable[Tensor]:
            for repeat in range(repeats):
                plan = draw_plan(donors, labels, seed, repeat)
                for chunk in viewer.chunks(tested[np.argsort(plan.kinds[tested], kind="stable")]):
                    for _, rows, images in editor.edit(plan, chunk, [condition]):
                        shown.append(rows)
                        yield images

        features = last_features(viewer, batches(), repeats * len(tested))
        return sample(features, np.concatenate(shown))

    first = draw_plan(donors, labels, seed)
    chosen = chosen[(np.minimum(first.own_donors, first.uniform_donors) != NO_DONOR)[chosen]]
    under = draw_anchored_set(
        editor, seed, sizes.anchors, sizes.partners, swaps=0, distinct=True, among=chosen
    )
    if len(np.unique(labels[chosen])) < 2 or len(under) < 2:
        raise InputError(
            "The interventions need at least two classes with usable masks in several images or "
            "groups each. Check the masks with `figureground audit`, or add images."
        )
    tested, objects = chosen[: sizes.rows], chosen[: sizes.anchors, None].repeat(sizes.partners, 1)
    turns = np.arange(objects.size) // sizes.partners
    backgrounds = choose_uniform_donors(random, donors, objects.ravel(), turns)
    tests = {
        "bi": test("background_invariance", 1),
        "od": test("object_disambiguation", min(CELLS, sizes.rows // len(tested))),
    }
    return Representation(
        anchored(objects, backgrounds.reshape(objects.shape)),
        anchored(under.images, under.donors),
        donors.classes[under.donors[:, 0]],
        tests,
        find_head(viewer, outputs),
    )
