"""95% intervals for accuracies and their paired differences, honouring groups and donors."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy.special import stdtrit

# Imagined groups at each extreme. For ungrouped images these give the Agresti-Coull interval of
# a proportion and the Bonett-Price interval of a paired difference.
IMAGINED_FOR_SHARE = 1.92
IMAGINED_FOR_DIFFERENCE = 1.0


class Estimate(BaseModel, frozen=True):
    value: float
    low: float
    high: float


def _squared_totals(residuals: np.ndarray, *keys: np.ndarray) -> float:
    combined = np.ravel_multi_index(keys, [int(key.max()) + 1 for key in keys])
    return float((np.bincount(np.unique(combined, return_inverse=True)[1], residuals) ** 2).sum())


def estimate(
    values: np.ndarray,
    groups: np.ndarray,
    donors: Sequence[np.ndarray] = (),
    *,
    difference: bool = False,
    copies: float = 1.0,
) -> Estimate | None:
    """The mean of per-image `values` in [0, 1], or in [−1, 1] for a `difference`.

    NaN values are left out; with none left there is no estimate. The variance is that between
    groups, plus the covariance of images that share one of their `donors`. Imagined groups at both
    extremes keep the interval honest when a small sample happens to agree with itself. `copies`
    forecasts the interval from that many times the data.
    """
    known = ~np.isnan(values)
    if not known.any():
        return None
    values, groups = values[known], np.unique(groups[known], return_inverse=True)[1]
    floor, imagined = (-1, IMAGINED_FOR_DIFFERENCE) if difference else (0, IMAGINED_FOR_SHARE)
    value = float(values.mean())

    sizes = np.bincount(groups)
    typical = float(sizes @ sizes) / len(values)
    weight = copies * len(values) + 2 * imagined * typical
    centre = (copies * values.sum() + imagined * typical * (floor + 1)) / weight
    # A large group drags the centre towards itself, which would hide part of its residual.
    spread = float((np.bincount(groups, values - centre) ** 2 / (1 - sizes / weight)).sum())
    for donor in donors:
        shared = donor[known]
        spread += max(
            _squared_totals(values - value, shared)
            - _squared_totals(values - value, shared, groups),
            0,
        )
    extremes = imagined * typical**2 * ((1 - centre) ** 2 + (floor - centre) ** 2)
    reach = stdtrit(weight / typical - 1, 0.975) * np.sqrt(copies * spread + extremes) / weight
    low, high = max(floor, min(centre - reach, value)), min(1, max(centre + reach, value))
    return Estimate(value=value, low=low, high=high)
