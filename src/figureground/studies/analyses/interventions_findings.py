"""Findings 11, 12 and the second half of 19, by paired tests over models."""

from collections.abc import Mapping

import numpy as np

from figureground.measure.interventions import FAVOURED, GAINS
from figureground.report.study_cells import cell, measured, number
from figureground.report.study_parts import Finding
from figureground.studies.judging import Effect, Outcome, all_hold, change
from figureground.studies.population import Population
from figureground.studies.published.context import COLOR, SCENE
from figureground.studies.published.context_claims import CLAIMS

TESTS = ("bi", "od")
FEWEST_MODELS = 3
CEILING = 0.98

ROTATION_RULE = (
    "F falls significantly and to under half, and BI falls significantly. On scene-object OD rises "
    f"significantly; on color-object it is at least {CEILING:.0%} before and after."
)
BOOSTING_RULE = (
    "At a gain of 1/64, all four effects are significant in the claimed directions, and on average "
    "they are larger than at any gain from 1/4 up."
)
STRICTER_RULE = (
    "The rule of finding 11 for BI and OD holds in the label-free form and with grouped folds, and "
    "that of finding 12 holds with grouped folds. On color-object, OD need only not fall "
    "significantly, since these forms do not start at the ceiling."
)


def rotated(models: Population, form: str, quantity: str) -> tuple[np.ndarray, np.ndarray]:
    """Each model's value before and after."""
    name = f"rotation_{form}_{quantity}"
    return models.column(f"{name}_before"), models.column(f"{name}_after")


def rotation_effect(models: Population, form: str, quantity: str) -> Effect:
    before, after = rotated(models, form, quantity)
    return change(after, before)


def boosted(models: Population, form: str, favoured: str, test: str) -> np.ndarray:
    """The effects, gains × models."""
    name, missing = f"boost_{form}_{favoured}_{test}_by_gain", np.full(len(GAINS), np.nan)
    return np.reshape([row.arrays.get(name, missing) for row in models], (-1, len(GAINS))).T


def _too_few(*samples: np.ndarray) -> Outcome | None:
    count = min(len(measured(sample)) for sample in samples)
    lack = f"A paired test needs {FEWEST_MODELS} models with these measurements, and has {count}."
    return Outcome(None, lack) if count < FEWEST_MODELS else None


def _accuracies(data: str, models: Population, form: str) -> Outcome:
    if lack := _too_few(*(np.subtract(*rotated(models, form, test)) for test in TESTS)):
        return lack
    bi, od = (rotation_effect(models, form, test) for test in TESTS)
    before, after = rotated(models, form, "od")
    as_claimed = od.rises or data != SCENE
    if data == COLOR:
        at_ceiling = min(np.nanmean(before), np.nanmean(after)) >= CEILING
        as_claimed = bool(at_ceiling) if form == "published" else not od.falls
    return Outcome(
        bi.falls and as_claimed,
        f"BI {bi.shown()} and OD {od.shown()} points, OD from {cell(before, digits=1)}.",
    )


def _rotation(data: str, models: Population) -> Outcome:
    before, after = rotated(models, "published", "factorization")
    accuracies = _accuracies(data, models, "published")
    if accuracies.holds is None:
        return accuracies
    if lack := _too_few(after - before):
        return lack
    cut = change(after, before)
    sharp = cut.falls and np.nanmean(after) < np.nanmean(before) / 2
    return Outcome(
        bool(sharp and accuracies.holds),
        f"F goes from {cell(before, 1, 3)} to {cell(after, 1, 3)}. {accuracies.ours}",
    )


def _boosting(models: Population, form: str) -> Outcome:
    effects = [boosted(models, form, favoured, test) for favoured in FAVOURED for test in TESTS]
    if lack := _too_few(*(by_gain[0] for by_gain in effects)):
        return lack
    lowest = [change(by_gain[0]) for by_gain in effects]
    signs = lowest[0].falls and lowest[1].rises and lowest[2].rises and lowest[3].falls
    sizes = np.abs(np.nanmean(effects, 2)).mean(0)
    later = sizes[np.greater_equal(GAINS, 1 / 4)].max()
    return Outcome(
        bool(signs and sizes[0] > later),
        "Favouring the background, BI {} and OD {}; the foreground, BI {} and OD {}. ".format(
            *(effect.shown(digits=2) for effect in lowest)
        )
        + f"Their mean size is {number(100 * sizes[0])} points, and at most {number(100 * later)} "
        "from a gain of 1/4 up.",
    )


def _stricter(data: str, models: Population) -> Outcome:
    parts = {
        "Label-free rotation": _accuracies(data, models, "label_free"),
        "Grouped rotation": _accuracies(data, models, "grouped"),
        "Grouped boosting": _boosting(models, "grouped"),
    }
    words = {True: "holds", False: "fails", None: "is not tested"}
    verdicts = {part.holds for part in parts.values()}
    return Outcome(
        all_hold(verdicts),
        " ".join(f"{name} {words[part.holds]}. {part.ours}" for name, part in parts.items()),
    )


def findings(by_data: Mapping[str, Population]) -> list[Finding]:
    sets = by_data.items()
    judged = {
        "11": ({data: _rotation(data, models) for data, models in sets}, ROTATION_RULE),
        "12": ({data: _boosting(models, "published") for data, models in sets}, BOOSTING_RULE),
        "19b": ({data: _stricter(data, models) for data, models in sets}, STRICTER_RULE),
    }
    return [
        finding
        for key, (parts, rule) in judged.items()
        for finding in CLAIMS[f"context-{key}"].judged_in_parts(parts, rule)
    ]
