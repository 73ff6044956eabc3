"""The audit's accuracy under each condition, on users' own data."""

import numpy as np

from figureground.measure.layer_metrics import IsolatedSet
from figureground.measure.outcomes import run_conditions
from figureground.studies.measures import Measured, Trained
from figureground.studies.measures.edits import AUDIT_SEED, editor_of, own_outputs
from figureground.studies.measures.material import find_material, viewing_taps


def measure(trained: Trained) -> Measured:
    """Nothing for a recipe whose own tests already fill the columns of these names."""
    if find_material(trained):
        return {}
    editor, exact = editor_of(trained, "conditions"), trained.scale == "paper"
    with viewing_taps(trained, slice(0)) as viewer:
        unused = IsolatedSet(viewer, editor, AUDIT_SEED, exact)
        outcomes = run_conditions(
            viewer, editor, own_outputs(trained), unused, seed=AUDIT_SEED, exact=exact
        )
    return {
        condition: None if np.isnan(correct).all() else float(np.nanmean(correct))
        for condition, correct in outcomes.correct.items()
    }
