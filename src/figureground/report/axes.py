"""Where a plot of accuracies puts its values."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from figureground.measure.intervals import Estimate

STEPS = (1, 2, 5, 10, 20)  # percentage points between ticks
MOST_STEPS = 6


@dataclass(frozen=True)
class Axis:
    ticks: range  # in per cent
    start: float  # the first tick's position
    end: float

    def at(self, fraction: float) -> float:
        along = (100 * fraction - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + along * (self.end - self.start), 1)


def axis(values: Iterable[Estimate | float], start: float, end: float) -> Axis:
    """Round ticks that span the values and their intervals."""
    ends = [100 * x for v in values for x in ((v.low, v.high) if isinstance(v, Estimate) else (v,))]
    low, high = max(min(ends) - 0.5, 0), min(max(ends) + 0.5, 100)
    step = next(s for s in STEPS if math.ceil(high / s) - math.floor(low / s) <= MOST_STEPS)
    ticks = range(math.floor(low / step) * step, math.ceil(high / step) * step + 1, step)
    return Axis(ticks, start, end)
