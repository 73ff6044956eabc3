"""Tests that several findings share."""

from collections.abc import Sequence

import numpy as np

from figureground.report.study_cells import mean_and_spread, number
from figureground.studies.analyses.models import BI, OD, having, sweep
from figureground.studies.judging import Effect, Outcome, contrast, correlation, difference
from figureground.studies.population import Population

FEWEST_MODELS, FEWEST_CONFIGURATIONS = 6, 3
ONLY_A_TRIAL = Outcome(
    None, "At quick scale this is a run of a few steps, which shows only that the study works."
)


def gap(first: Population, second: Population, column: str) -> Effect:
    return difference(first.column(column), second.column(column))


def matched_gap(first: Population, second: Population, column: str) -> Effect:
    """The mean gap over the methods and mixing weights that both have."""
    ours, theirs = (_by_setting(having(models, column)) for models in (first, second))
    shared = [setting for setting in ours if setting in theirs]
    if not shared:
        return gap(Population([]), second, column)
    return contrast(
        (sign / len(shared), side[setting].column(column))
        for setting in shared
        for sign, side in ((1, ours), (-1, theirs))
    )


def _by_setting(models: Population) -> dict:
    settings = models.by("method")
    settings.pop("augment", None)
    return settings | sweep(models)


def keeps_up(first: Population, second: Population, column: str) -> bool:
    """First is at most one standard deviation, the larger of the two, below second.

    A t-test would call any two small samples tied.
    """
    (ours, our_spread), (theirs, their_spread) = (
        mean_and_spread(runs.column(column)) for runs in (first, second)
    )
    return ours >= theirs - max(our_spread, their_spread)


def peak(samples: Sequence[np.ndarray]) -> tuple[int, bool]:
    """The sample with the highest mean, and whether it is significantly above both end ones."""
    best = int(np.argmax([sample.mean() for sample in samples]))
    return best, all(difference(samples[best], samples[end]).rises for end in (0, -1))


def varied(models: Population) -> bool:
    return len(models) >= FEWEST_MODELS and len(models.by("configuration")) >= FEWEST_CONFIGURATIONS


def too_few_models(what: str) -> Outcome:
    return Outcome(
        None, f"Needs {what} for {FEWEST_MODELS} models in {FEWEST_CONFIGURATIONS} configurations."
    )


def trade_off(models: Population, first: str = BI, second: str = OD) -> Effect | None:
    """The correlation between two accuracies, where the models are varied enough to show one."""
    models = having(models, first, second)
    return correlation(models.column(first), models.column(second)) if varied(models) else None


def r_shown(effect: Effect) -> str:
    return f"r = {effect.shown(1, 3)}"


def points(fraction: float) -> str:
    return number(100 * fraction, 1, signed=True)
