"""Numbers as a study's tables and sentences show them."""

import math

import numpy as np
from numpy.typing import ArrayLike

MISSING = "–"


def measured(values: ArrayLike) -> np.ndarray:
    """The finite ones, flat."""
    found = np.asarray(values, float).ravel()
    return found[np.isfinite(found)]


def mean_and_spread(values: ArrayLike) -> tuple[float, float]:
    """The spread is a standard deviation with divisor n. NaN stands for too few values."""
    found = measured(values)
    mean = float(found.mean()) if len(found) else math.nan
    return mean, float(found.std()) if len(found) > 1 else math.nan


def number(value: float | None, digits: int = 2, signed: bool = False) -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    return f"{value:{'+' if signed else ''}z.{digits}f}".replace("-", "−")


def plus_minus(mean: float, spread: float, digits: int = 2, signed: bool = False) -> str:
    shown = number(mean, digits, signed)
    return f"{shown} ± {number(spread, digits)}" if math.isfinite(mean + spread) else shown


def cell(values: ArrayLike, scale: float = 100, digits: int = 2, signed: bool = False) -> str:
    """Such as "72.28 ± 0.93" for fractions, one a seed. A single seed has no spread."""
    mean, spread = mean_and_spread(values)
    return plus_minus(scale * mean, scale * spread, digits, signed)


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {number(p, 3)}"
