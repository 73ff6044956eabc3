"""Rotation and boosting of the last tap, in the published and the stricter forms."""

import numpy as np
import torch

from figureground.measure.interventions import boost, rotate
from figureground.measure.interventions_sets import (
    PAPER_SIZES,
    Representation,
    Sample,
    Sizes,
    find_head,
    last_features,
    moved_features,
    represent_edits,
)
from figureground.measure.viewer import Viewer
from figureground.recipes.pairing import DISAMBIGUATION, INVARIANCE
from figureground.recipes.splits import RecipeSplit
from figureground.studies.measures import Measured, Trained
from figureground.studies.measures.edits import AUDIT_SEED, editor_of, own_outputs
from figureground.studies.measures.material import (
    HeldOut,
    evenly,
    find_material,
    numbered_groups,
    shared_stream,
    viewing_taps,
)

SIZES = {"paper": PAPER_SIZES, "quick": Sizes(160, 100, 7500)}


def measure(trained: Trained) -> Measured:
    """`rotation_FORM_QUANTITY_before` and `_after`; `boost_FORM_FAVOURED_TEST`, the effect at the
    lowest gain, with the arrays `..._by_gain` and `boost_FORM_control_TEST_by_gain`."""
    material, sizes = find_material(trained), SIZES[trained.scale]
    seed = int(shared_stream(trained, "intervention folds").integers(2**32))
    with viewing_taps(trained, slice(-1, None)) as viewer:
        if material:
            seen = _represent(trained, viewer, material, sizes)
        else:
            editor = editor_of(trained, "interventions")
            seen = represent_edits(viewer, editor, own_outputs(trained), sizes, AUDIT_SEED)
        rotated = rotate(seen, seed)
    measured = Measured()
    for form, changes in rotated.items():
        for quantity, change in changes.items():
            name = f"rotation_{form}_{quantity}"
            measured |= {f"{name}_before": change.before, f"{name}_after": change.after}
    for form, by_favoured in boost(seen, sizes.rows, seed).items():
        for favoured, by_test in by_favoured.items():
            for test, by_gain in by_test.items():
                name = f"boost_{form}_{favoured}_{test}"
                measured[name] = by_gain[0].effect
                measured[f"{name}_by_gain"] = np.array([each.effect for each in by_gain], float)
                control = np.array([each.before for each in by_gain], float)
                measured[f"boost_{form}_control_{test}_by_gain"] = control
    return measured


def _represent(trained: Trained, viewer: Viewer, material: HeldOut, sizes: Sizes) -> Representation:
    random, scenes = shared_stream(trained, "interventions"), material.background_labels
    shape = sizes.anchors, sizes.partners

    def anchors(labels: np.ndarray) -> np.ndarray:
        return evenly(labels, sizes.anchors, random)[:, None].repeat(sizes.partners, 1)

    def test(name: str) -> Sample:
        split = trained.benchmark.splits[name].to(trained.device)
        assert isinstance(split, RecipeSplit)
        chunks = map(torch.from_numpy, viewer.chunks(np.arange(len(split))))
        features = last_features(viewer, (split.batch(rows).images for rows in chunks), len(split))
        return Sample(features, split.labels.numpy(), numbered_groups(split))

    objects = np.stack(
        [anchors(material.labels), random.integers(len(material.labels), size=shape)]
    )
    backgrounds = np.stack([random.integers(len(scenes), size=shape), anchors(scenes)])
    features = moved_features(viewer, material.move, objects, backgrounds)
    by_object, by_background = map(
        Sample, features, material.labels[objects], material.groups[objects]
    )
    return Representation(
        by_object,
        by_background,
        scenes[backgrounds[1, :, 0]],
        {"bi": test(INVARIANCE), "od": test(DISAMBIGUATION)},
        find_head(viewer, own_outputs(trained)),
    )
