"""Least squares on thousands of resamples of one small table, as one batched solve."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from figureground.core.seeds import random_stream

RESAMPLES = 10_000
HELD_OUT = 0.2
CHUNK_NUMBERS = 250_000  # small enough to stay in the processor's cache
NEGLIGIBLE = 1e-11  # a variance below this share of the largest counts as none


def standardise(columns: np.ndarray) -> np.ndarray:
    """Z-scores with divisor n. A constant column becomes zero."""
    varies = np.ptp(columns, axis=0) > 0
    return (columns - columns.mean(axis=0)) * varies / np.where(varies, columns.std(axis=0), 1)


def random_splits(rows: int, count: int = RESAMPLES, seed: int = 0) -> np.ndarray:
    """The paper's resampling: 80/20 without replacement. One seed gives paired splits."""
    held_out = int(np.ceil(round(HELD_OUT * rows, 6)))
    uses = np.tile(np.arange(rows) >= held_out, (count, 1)).astype(np.uint8)
    return random_stream(seed, "regression", "splits").permuted(uses, axis=1)


def bootstrap(rows: int, count: int = RESAMPLES, seed: int = 0) -> np.ndarray:
    """As many rows again, with replacement. Those never drawn are held out."""
    random = random_stream(seed, "regression", "bootstrap")
    return random.multinomial(rows, np.full(rows, 1 / rows), count)


def leave_groups_out(groups: Sequence[str]) -> np.ndarray:
    names = np.asarray(groups)
    return (names != np.unique(names)[:, None]).astype(np.uint8)


@dataclass(frozen=True)
class Fits:
    coefficients: np.ndarray  # resamples × predictors × targets
    scores: np.ndarray  # resamples × targets: R² on the held-out rows, about their own mean
    predictions: np.ndarray  # rows × targets: the mean over the fits that held a row out


def _minimum_norm(covariances: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve every system. Only the singular ones pay for a pseudo-inverse."""
    size = covariances.shape[1]
    scale = np.trace(covariances, axis1=1, axis2=2).max(initial=0) or 1.0
    # A singular matrix blows up a right-hand side that lies in no special direction.
    probe = np.broadcast_to(np.cos(np.arange(1, size + 1) ** 2)[:, None], (len(right), size, 1))
    nudged = covariances + 1e-14 * scale * np.eye(size)
    solved = np.linalg.solve(nudged, np.concatenate([right, probe], axis=2))
    singular = np.abs(solved[..., -1]).max(axis=1, initial=0) * scale > 1e7
    inverses = np.linalg.pinv(covariances[singular], NEGLIGIBLE, hermitian=True)
    solved[singular, :, :-1] = inverses @ right[singular]
    return solved[..., :-1]


def fit(predictors: np.ndarray, targets: np.ndarray, uses: np.ndarray) -> Fits:
    """Minimum-norm least squares with an intercept, once for each row of `uses`.

    `uses` says how often each table row enters that fit; rows at zero are held out and scored.
    """
    centred, target_means = predictors - predictors.mean(axis=0), targets.mean(axis=0)
    _, lengths, directions = np.linalg.svd(centred, full_matrices=False)
    # Collinearity that every resample shares, such as a one-hot code's, is removed once.
    basis = directions[lengths**2 > NEGLIGIBLE * lengths.max(initial=0) ** 2].T
    inputs, outputs = centred @ basis, targets - target_means
    table = np.hstack([inputs, outputs])
    rows, rank = inputs.shape
    products = (inputs[:, :, None] * table[:, None, :]).reshape(rows, -1)

    coefficients, scores, predicted = [], [], np.zeros_like(outputs)
    step = max(1, CHUNK_NUMBERS // max(products.shape[1], outputs.size))
    for start in range(0, len(uses), step):
        chunk = uses[start : start + step]
        shares = chunk / chunk.sum(axis=1, keepdims=True)
        means = shares @ table
        moments = (shares @ products).reshape(len(chunk), rank, table.shape[1])
        moments -= means[:, :rank, None] * means[:, None, :]
        slopes = _minimum_norm(moments[..., :rank], moments[..., rank:])
        intercepts = means[:, None, rank:] - means[:, None, :rank] @ slopes
        fitted, held = inputs @ slopes + intercepts, (chunk == 0).astype(float)
        errors = np.einsum("sr,srt->st", held, (fitted - outputs) ** 2)
        squares = held @ outputs**2
        spread = squares - (held @ outputs) ** 2 / np.maximum(held.sum(axis=1, keepdims=True), 1)
        scores.append(1 - errors / np.where(spread > NEGLIGIBLE * squares, spread, np.nan))
        coefficients.append(basis @ slopes)
        predicted += np.einsum("sr,srt->rt", held, fitted)
    times_held = (uses == 0).sum(axis=0)[:, None]
    predictions = predicted / np.where(times_held, times_held, np.nan) + target_means
    return Fits(np.concatenate(coefficients), np.concatenate(scores), predictions)


def fitted_values(predictors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Of the one fit to all rows."""
    slopes = fit(predictors, targets, np.ones((1, len(targets)))).coefficients[0]
    return (predictors - predictors.mean(axis=0)) @ slopes + targets.mean(axis=0)


def pooled_score(predictions: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """R² of all held-out predictions together; one group's rows alone vary too little for it."""
    spread = np.where(np.ptp(targets, axis=0) > 0, targets.var(axis=0), np.nan)
    return 1 - ((predictions - targets) ** 2).mean(axis=0) / spread


def p_values(coefficients: np.ndarray) -> np.ndarray:
    """The share of resamples that lie further from their mean than zero does."""
    mean = coefficients.mean(axis=0)
    return (np.abs(coefficients - mean) >= np.abs(mean)).mean(axis=0)
