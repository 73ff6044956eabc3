"""Three factorization metrics at three taps, and feature weighting at the taps and the output."""

from dataclasses import dataclass

import numpy as np
import torch

from figureground.measure.components import FeatureTable
from figureground.measure.layer_metrics import COMPONENTS, OBJECTS_PER_BACKGROUND
from figureground.measure.probe import probe_accuracy
from figureground.measure.rsa import rsa_correlation
from figureground.measure.swaps import AnchoredSet, Swaps, flatten
from figureground.measure.viewer import Viewer
from figureground.studies.measures import Measured, Trained
from figureground.studies.measures.material import (
    HeldOut,
    evenly,
    find_material,
    shared_stream,
    viewing,
)

SHOWN_IMAGES = 120  # in the stored dissimilarity matrix


@dataclass(frozen=True)
class Sizes:
    isolated: int  # objects, and as many backgrounds
    anchors: int
    tuples: int | None  # by default, five swaps of each kind on each anchor


SIZES = {"paper": Sizes(1000, 1000, 5000), "quick": Sizes(400, 160, None)}


def measure(trained: Trained) -> Measured:
    material, sizes = find_material(trained), SIZES[trained.scale]
    assert material is not None
    with viewing(trained) as viewer:
        isolated = _isolated(viewer, material, sizes.isolated, shared_stream(trained, "isolated"))
        swaps = Swaps(viewer, material.move, *_swap_sets(trained, material, sizes))
        swaps.measure()
    taps = list(enumerate(viewer.layers, 1))
    return {
        **isolated,
        **{f"geometric_{tap}": swaps.geometry[layer].factorization() for tap, layer in taps},
        **{f"fbps_{tap}": swaps.by_layer[layer].score() for tap, layer in taps},
        "fbps_output": swaps.by_output["output_published"].score(),
        "fbps_output_kl": swaps.by_output["output"].score(),
    }


def _isolated(
    viewer: Viewer, material: HeldOut, count: int, random: np.random.Generator
) -> Measured:
    objects = evenly(material.labels, min(count, len(material.labels)), random)
    scenes = material.background_labels
    # Plain colours recur by design. A photograph that did so would sit on both sides of a fold.
    plain = len(np.unique(scenes)) == len(scenes)
    backgrounds = evenly(scenes, len(objects) if plain else min(len(objects), len(scenes)), random)
    classes = max(material.labels.max(), scenes.max()) + 1
    labels = np.concatenate([material.labels[objects], classes + scenes[backgrounds]])

    tables: dict[str, FeatureTable] = {}
    for show, members in (material.lone_objects, objects), (material.bare_backgrounds, backgrounds):
        for rows in viewer.chunks(members):
            for layer, values in viewer.features(show(rows), flatten)[1].items():
                if layer not in tables:
                    tables[layer] = FeatureTable(values.shape[1])
                tables[layer].append(values)

    seed, measured = int(random.integers(2**32)), Measured()
    shown = evenly(labels, min(SHOWN_IMAGES, len(labels)), random)
    shown = shown[np.argsort(labels[shown], kind="stable")]
    for tap, layer in enumerate(viewer.layers, 1):
        width = min(tables[layer].width, COMPONENTS)
        scores = tables.pop(layer).scores(COMPONENTS)
        probe = probe_accuracy(scores.numpy(), labels, np.arange(len(labels)), seed)
        measured |= {f"probe_{tap}": probe, f"rsa_{tap}": rsa_correlation(scores.numpy(), labels)}
        if layer == viewer.layers[-1]:
            distances = torch.cdist(scores[shown], scores[shown]).square() / width
            measured |= {
                "dissimilarity": distances.float().numpy(),
                "dissimilarity_labels": labels[shown],
            }
    return measured


def _swap_sets(
    trained: Trained, material: HeldOut, sizes: Sizes
) -> tuple[AnchoredSet, AnchoredSet]:
    random, scenes = shared_stream(trained, "swaps"), material.background_labels

    def draw(anchors: np.ndarray, objects: int, moved: int) -> AnchoredSet:
        images = random.integers(len(material.labels), size=(len(anchors), objects))
        others = random.integers(len(scenes), size=(len(anchors), moved))
        backgrounds = np.hstack([anchors[:, None].repeat(objects, 1), others])
        return AnchoredSet(np.hstack([images, images[:, :moved]]), backgrounds, objects)

    anchors = evenly(scenes, sizes.anchors, random)
    if sizes.tuples is None:
        both = draw(anchors, OBJECTS_PER_BACKGROUND, OBJECTS_PER_BACKGROUND // 2)
        return both, both
    anchored = draw(anchors, OBJECTS_PER_BACKGROUND, 0)
    return anchored, draw(random.integers(len(scenes), size=sizes.tuples), 2, 1)
