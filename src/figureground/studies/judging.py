"""From measurements over seeds to a verdict on a published claim."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from figureground.report.study_cells import mean_and_spread, measured, number, p_value
from figureground.report.study_parts import Finding, Verdict

LEVEL = 0.05  # of every one-sided test
VERDICTS: dict[bool | None, Verdict] = {True: "holds", False: "fails", None: "not_tested"}


@dataclass(frozen=True)
class Outcome:
    holds: bool | None  # None where it could not be tested
    ours: str  # the figures behind it, or what is lacking


def checked(conditions: Mapping[str, bool], ours: str) -> Outcome:
    """Holds if every condition is met, and otherwise names those that are not."""
    unmet = [name for name, met in conditions.items() if not met]
    return Outcome(not unmet, f"{ours} Not met: {'; '.join(unmet)}." if unmet else ours)


def all_hold(verdicts: Collection[bool | None]) -> bool | None:
    """One failure settles it. Otherwise an untested part leaves the whole untested."""
    return False if False in verdicts else None if None in verdicts else True


@dataclass(frozen=True)
class Claim:
    key: str  # such as "context-10"
    text: str
    published: str
    studies: tuple[str, ...]  # the built-in ones that test it

    def judged(self, holds: bool | None, ours: str, rule: str = "") -> Finding:
        verdict = VERDICTS[None if holds is None else bool(holds)]
        return Finding(self.key, self.text, verdict, ours, self.published, rule)

    def judged_in_parts(self, parts: Mapping[str, Outcome], rule: str = "") -> list[Finding]:
        """One finding from each data set's outcome, or none without any. One failure fails it."""
        if not parts:
            return []
        tested = [part.holds for part in parts.values() if part.holds is not None]
        lines = []
        for name, part in parts.items():
            verdict = self.judged(part.holds, "").verdict.replace("_", " ")
            lines.append(f"{name}{f' ({verdict})' * (len(parts) > 1)}: {part.ours}")
        return [self.judged(all(tested) if tested else None, "\n".join(lines), rule)]


@dataclass(frozen=True)
class Effect:
    """An estimate with its t-test. Without a spread to test against, `error` is NaN."""

    size: float
    error: float
    freedom: float

    @property
    def testable(self) -> bool:
        return math.isfinite(self.size + self.error)

    @property
    def p(self) -> float:
        """One-sided, in the direction that the estimate has."""
        from scipy.special import stdtr

        if not self.testable:
            return math.nan
        if self.error < 1e-12:
            return 0.0 if abs(self.size) > 1e-9 else 0.5
        return float(stdtr(self.freedom, -abs(self.size) / self.error))

    @property
    def rises(self) -> bool:
        return self.size > 0 and self.p < LEVEL

    @property
    def falls(self) -> bool:
        return self.size < 0 and self.p < LEVEL

    def shown(self, scale: float = 100, digits: int = 1) -> str:
        """Such as "+2.1 (p = 0.031)"."""
        size = number(scale * self.size, digits, signed=True)
        return f"{size} ({p_value(self.p)})" if self.testable else size


def contrast(terms: Iterable[tuple[float, ArrayLike]]) -> Effect:
    """A weighted sum of the means of independent samples, with Welch's error and freedom."""
    size = variance = fourth = 0.0
    for weight, sample in terms:
        mean, spread = mean_and_spread(sample)
        freedom = max(len(measured(sample)) - 1, 1)
        share = (weight * spread) ** 2 / freedom
        size, variance, fourth = size + weight * mean, variance + share, fourth + share**2 / freedom
    return Effect(size, math.sqrt(variance), variance**2 / fourth if fourth > 0 else 1.0)


def difference(first: ArrayLike, second: ArrayLike) -> Effect:
    """First minus second, for different models."""
    return contrast([(1, first), (-1, second)])


def change(after: ArrayLike, before: ArrayLike = 0.0) -> Effect:
    """After minus before, for the same models in the same order."""
    return contrast([(1, np.subtract(after, before))])


def correlation(first: ArrayLike, second: ArrayLike) -> Effect:
    """Pearson's r over the models that have both values."""
    pairs = np.array([first, second], float)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    freedom = pairs.shape[1] - 2
    if freedom < 1 or np.ptp(pairs, axis=1).min() < 1e-12:
        return Effect(math.nan, math.nan, freedom)
    r = float(np.corrcoef(pairs)[0, 1])
    return Effect(r, math.sqrt(max(1 - r * r, 0) / freedom), freedom)
