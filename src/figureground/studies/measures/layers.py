"""Three factorization metrics at three taps, and feature weighting at the taps and the output."""

from dataclasses import dataclass

import numpy as np
import torch

from figureground.measure.components import FeatureTable
from figureground.measure.conditions import Editor
from figureground.measure.layer_metrics import (
    COMPONENTS,
    ISOLATING,
    OBJECTS_PER_BACKGROUND,
    Isolated,
    IsolatedSet,
    SwapMetrics,
    in_turns,
)
from figureground.measure.plan import draw_plan
from figureground.measure.swaps import AnchoredSet, Swaps, flatten
from figureground.measure.viewer import Viewer
from figureground.studies.measures import Measured, Trained
from figureground.studies.measures.edits import AUDIT_SEED, editor_of
from figureground.studies.measures.material import (
    HeldOut,
    evenly,
    find_material,
    shared_stream,
    viewing_taps,
)

SHOWN_IMAGES = 120  # in the stored dissimilarity matrix


@dataclass(frozen=True)
class Sizes:
    isolated: int  # objects, and as many backgrounds
    anchors: int
    tuples: int | None  # by default, five swaps of each kind on each anchor


SIZES = {"paper": Sizes(1000, 1000, 5000), "quick": Sizes(400, 160, None)}


def measure(trained: Trained) -> Measured:
    """On a recipe's test objects and backgrounds, or else on the audit's edits of users' data."""
    material, sizes = find_material(trained), SIZES[trained.scale]
    random = shared_stream(trained, "isolated")
    with viewing_taps(trained) as viewer:
        if material:
            isolated = _isolated(viewer, material, sizes.isolated, random)
            swaps = Swaps(viewer, material.move, *_swap_sets(trained, material, sizes))
        else:
            editor, exact = editor_of(trained, "layers"), trained.scale == "paper"
            isolated = _isolated_edits(viewer, editor, exact)
            swaps = SwapMetrics(viewer, editor, AUDIT_SEED, exact)
        swaps.measure()
    measured = Measured()
    for tap, (layer, found) in enumerate(zip(viewer.layers, isolated, strict=True), 1):
        measured |= {
            f"probe_{tap}": found.probe() if found else None,
            f"rsa_{tap}": found.rsa() if found else None,
            f"geometric_{tap}": swaps.geometry[layer].factorization(),
            f"fbps_{tap}": swaps.by_layer[layer].score(),
        }
    measured["fbps_output"] = swaps.by_output["output_published"].score()
    measured["fbps_output_kl"] = swaps.by_output["output"].score()
    return measured | (_dissimilarity(isolated[-1], random) if isolated and isolated[-1] else {})


def _dissimilarity(found: Isolated, random: np.random.Generator) -> Measured:
    shown = in_turns(found.labels, random)[:SHOWN_IMAGES]
    shown = shown[np.argsort(found.labels[shown], kind="stable")]
    scores = torch.from_numpy(found.scores[shown])
    distances = torch.cdist(scores, scores).square() / min(found.width, COMPONENTS)
    return {"dissimilarity": distances.float().numpy(), "dissimilarity_labels": found.labels[shown]}


def _isolated_edits(viewer: Viewer, editor: Editor, exact: bool) -> list[Isolated | None]:
    gathered = IsolatedSet(viewer, editor, AUDIT_SEED, exact)
    labels = np.array([record.label for record in editor.frames.records])
    plan = draw_plan(editor.donors, labels, AUDIT_SEED)
    for chunk in viewer.chunks(np.flatnonzero(gathered.sampled)):
        for edited in editor.edit(plan, chunk, ISOLATING):
            gathered.collect(*edited)
    return [gathered.components(layer) for layer in viewer.layers]


def _isolated(
    viewer: Viewer, material: HeldOut, count: int, random: np.random.Generator
) -> list[Isolated | None]:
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

    seed, alone = int(random.integers(2**32)), np.arange(len(labels))
    return [
        Isolated(table.scores(COMPONENTS).numpy(), table.width, labels, alone, seed)
        for table in tables.values()
    ]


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
