"""Geometric factorization: does changing the object move features along background axes?"""

import torch
from torch import Tensor

from figureground.measure.components import lower_gram, spectrum

EXPLAINED = 0.99
COLUMNS = 2048


class Geometry:
    """F = 1 − (object variance inside the background subspace) / (all object variance).

    Features come as backgrounds × objects × width, in two passes over the same groups: `observe`,
    then `project`. Only one centre a background is kept, and no covariance is ever formed.
    """

    def __init__(self, backgrounds: int) -> None:
        self._backgrounds = backgrounds
        self._seen = 0
        self._centres = torch.empty(0)
        self._axes: Tensor | None = None
        self._object_variance = self._shared_variance = self._background_variance = 0.0

    def observe(self, groups: Tensor) -> None:
        centres = groups.mean(1)
        if not self._seen:
            self._centres = centres.new_empty(self._backgrounds, centres.shape[1])
        self._centres[self._seen : self._seen + len(groups)] = centres
        self._seen += len(groups)
        self._object_variance += _squares(groups - centres[:, None])

    def project(self, groups: Tensor) -> None:
        if self._axes is None:
            self._centres -= self._centres.mean(0)
            self._background_variance = _squares(self._centres)
            self._axes = _leading_axes(self._centres)
        residuals = (groups - groups.mean(1, keepdim=True)).flatten(0, 1)
        self._shared_variance += _squares(residuals @ self._axes.T)

    def factorization(self) -> float | None:
        """None if the object moves the features by no more than rounding does."""
        if self._object_variance <= 1e-10 * self._background_variance:
            return None
        return min(1.0, max(0.0, 1 - self._shared_variance / self._object_variance))


def factorization(groups: Tensor) -> float | None:
    """F of features that fit in memory, backgrounds × objects × width."""
    geometry = Geometry(len(groups))
    geometry.observe(groups)
    geometry.project(groups)
    return geometry.factorization()


def _leading_axes(centred: Tensor) -> Tensor:
    """Axes × width: the fewest that explain enough. Wide rows are overwritten, to save memory."""
    narrow = centred.shape[1] <= len(centred)
    variances, vectors = spectrum(lower_gram(centred.T if narrow else centred))
    needed = int((variances.cumsum(0) <= EXPLAINED * variances.sum()).sum()) + 1
    if narrow:
        return vectors[:, :needed].T.to(centred.dtype)
    mixtures = (vectors[:, :needed] / variances[:needed].sqrt()).T.to(centred.dtype)
    for columns in centred.split(COLUMNS, 1):
        columns[: len(mixtures)] = mixtures @ columns
    return centred[: len(mixtures)]


def _squares(values: Tensor) -> float:
    return float(torch.linalg.vector_norm(values, dim=-1).double().square().sum())
