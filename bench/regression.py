"""The 10,000 regression splits of one predictor set, against one scikit-learn fit a split."""

import time

import numpy as np
from row import Row, main, peak_gib
from sklearn.linear_model import LinearRegression

from figureground.studies.regression import RESAMPLES, fit, random_splits, standardise

LOOPED = 1000
LIMIT = 0.8  # seconds


def population():
    """The paper's largest problem: 170 models, 7 objectives, and 14 correlated metrics."""
    random = np.random.default_rng(0)
    objectives = np.eye(7)[np.minimum(np.arange(170) // 10, 6)]
    metrics = random.normal(size=(170, 1)) + 0.3 * random.normal(size=(170, 14))
    predictors = standardise(np.hstack([objectives, metrics]))
    targets = predictors @ random.normal(size=(21, 3)) + random.normal(size=(170, 3))
    return predictors, standardise(targets)


def rows(options):
    predictors, targets = population()
    start = time.perf_counter()
    uses = random_splits(len(targets))
    fits = fit(predictors, targets, uses)
    ours = time.perf_counter() - start

    start = time.perf_counter()
    scores = [
        LinearRegression()
        .fit(predictors[used], targets[used, -1])
        .score(predictors[~used], targets[~used, -1])
        for used in uses[:LOOPED].astype(bool)
    ]
    looped = (time.perf_counter() - start) * RESAMPLES / LOOPED
    equal = bool(np.allclose(scores, fits.scores[:LOOPED, -1], atol=1e-8))
    work = "10,000 regression splits, 170 models, 21 predictors"
    note = f"scikit-learn on one target, scaled up from {LOOPED:,} splits; ours fits all three"
    yield Row(work, ours, looped, "s", 2, peak_gib(), note, equal)
    yield Row(work, ours, LIMIT, "s", 1, None, "against the stated limit")


if __name__ == "__main__":
    main(rows)
