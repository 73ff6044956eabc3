"""The linear probe: can a straight line tell every object and every background apart?"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from figureground.measure.logistic import Logistic, fit_logistic

FOLDS = 3


@dataclass(frozen=True)
class Folds:
    """Shuffled, stratified cross-validation of logistic regression with C = 1."""

    rows: Tensor  # those that can be scored
    labels: Tensor  # theirs, numbered from 0
    held_out: Tensor  # bool, folds × rows

    def fit(
        self, features: Tensor, penalty: Tensor | float = 1.0, start: Logistic | None = None
    ) -> Logistic:
        binary = int(self.labels.max()) == 1  # see `measure.logistic`
        return fit_logistic(
            features[self.rows], self.labels, ~self.held_out, penalty * (1 + binary), start
        )

    def score(self, features: Tensor, fitted: Logistic) -> float:
        right = fitted.predict(features[self.rows]).cpu() == self.labels
        return float(((right & self.held_out).sum(1).double() / self.held_out.sum(1)).mean())

    def accuracy(self, features: Tensor) -> float:
        return self.score(features, self.fit(features))


def draw_folds(
    labels: np.ndarray, groups: np.ndarray, seed: int, folds: int, least_groups: int | None = None
) -> Folds | None:
    """Folds that keep groups whole, or None unless two labels can be scored.

    A label must be seen in `least_groups` groups, by default one for each fold.
    """
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    span = int(groups.max(initial=0)) + 1
    seen_in = np.bincount(np.unique(labels * span + groups) // span)
    usable = (seen_in >= (least_groups or folds)) & (np.bincount(labels) >= folds)
    rows = np.flatnonzero(usable[labels])
    if usable.sum() < 2:
        return None
    labels, groups = np.unique(labels[rows], return_inverse=True)[1], groups[rows]
    grouped = len(rows) > seen_in[usable].sum()
    splitter = StratifiedGroupKFold if grouped else StratifiedKFold
    held_out = torch.zeros(folds, len(rows), dtype=torch.bool)
    splits = splitter(folds, shuffle=True, random_state=seed % 2**32).split(
        rows, labels, groups if grouped else None
    )
    for fold, (_, test) in enumerate(splits):
        held_out[fold, test] = True
    return Folds(torch.from_numpy(rows), torch.from_numpy(labels), held_out[held_out.any(1)])


def z_scores(features: Tensor) -> Tensor:
    """By column. One that varies by no more than rounding does becomes zero."""
    spread, mean = torch.std_mean(features, 0, correction=0)
    varies = spread > 10 * torch.finfo(features.dtype).eps * mean.abs()
    return torch.where(varies, (features - mean) / spread, 0.0)


def probe_accuracy(
    features: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int, folds: int = FOLDS
) -> float | None:
    """Held-out accuracy of logistic regression on z-scored features, with groups kept whole.

    Labels seen in fewer groups than there are folds cannot be scored, and are left out.
    """
    drawn = draw_folds(labels, groups, seed, folds)
    if drawn is None or not features.shape[1]:
        return None
    scored = torch.tensor(features)
    scored[drawn.rows] = z_scores(scored[drawn.rows])
    return drawn.accuracy(scored)
