"""The contents of `comparison.json`: several models, set against each other image by image."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel

from figureground.measure.conditions import CONDITIONS
from figureground.measure.intervals import Estimate, estimate
from figureground.measure.outcomes import Outcomes
from figureground.measure.result import Estimates, Gate, Judged, Scores
from figureground.measure.scores import DIFFERENCES, RELIANCES

TRADE_OFF = ("background_invariance", "object_disambiguation")
DECIDING = (*TRADE_OFF, "original")


class Entrant(Judged):
    name: str
    folder: str  # holds its own audit
    same_edits: bool  # it saw the very pixels that the first model saw
    gates: list[Gate]


class Difference(Scores):
    """One model's figures less another's, paired by image."""

    trade_off_mean: Estimate | None
    per_class: dict[str, Estimates]  # accuracy in the `DECIDING` conditions


class Compared(BaseModel):
    format: int = 1
    data: str
    images: int
    skipped: int
    classes: list[str]
    models: list[Entrant]
    differences: dict[str, Difference]  # of each later model from the first
    leaders: dict[str, str | None]  # by condition, the model clearly more accurate than all others
    notes: list[str]


class Pair:
    """Estimates of `second` − `first`, two models' outcomes on the same images."""

    def __init__(self, first: Outcomes, second: Outcomes) -> None:
        self.first, self.second = first, second

    def _estimate(
        self, gains: np.ndarray, conditions: Sequence[str], rows: np.ndarray | slice
    ) -> Estimate | None:
        # Keyed by content: a draw that both models or both conditions met counts once.
        draws = {
            donors.tobytes(): donors[rows]
            for outcomes in (self.first, self.second)
            for condition in conditions
            for donors in outcomes.donors(condition)
        }
        groups = self.first.groups[rows]
        return estimate(gains[rows], groups, list(draws.values()), difference=True)

    def _gains(self, condition: str) -> np.ndarray:
        return self.second.correct[condition] - self.first.correct[condition]

    def accuracy(self, *conditions: str, rows: np.ndarray | slice = slice(None)) -> Estimate | None:
        """The gain in one condition, or in the mean of several."""
        return self._estimate(np.mean([self._gains(c) for c in conditions], 0), conditions, rows)

    def reliance(self, name: str) -> Estimate | None:
        if name == "flips":
            gains = self.second.flipped - self.first.flipped
            return self._estimate(gains, DIFFERENCES["background"], slice(None))
        # A difference of differences spans twice the range that `estimate` takes.
        minuend, subtrahend = map(self._gains, DIFFERENCES[name])
        half = self._estimate((minuend - subtrahend) / 2, DIFFERENCES[name], slice(None))
        return None if half is None else Estimate(**{end: 2 * value for end, value in half})

    def difference(self, classes: Sequence[str]) -> Difference:
        """`classes` names the labels that occur, in rising order."""
        labels = self.first.labels
        members = (np.flatnonzero(labels == label) for label in np.unique(labels))
        return Difference(
            images=len(labels),
            accuracy={condition: self.accuracy(condition) for condition in CONDITIONS},
            reliance={name: self.reliance(name) for name in RELIANCES},
            trade_off_mean=self.accuracy(*TRADE_OFF),
            per_class={
                name: {condition: self.accuracy(condition, rows=rows) for condition in DECIDING}
                for name, rows in zip(classes, members, strict=True)
            },
        )


def direction(difference: Estimate | None) -> int:
    """1 or −1 where the whole interval lies on that side of zero, and otherwise 0."""
    return 0 if difference is None else (difference.low > 0) - (difference.high < 0)


def leader(outcomes: Mapping[str, Outcomes], condition: str) -> str | None:
    for name, own in outcomes.items():
        rivals = [other for key, other in outcomes.items() if key != name]
        if rivals and all(direction(Pair(r, own).accuracy(condition)) > 0 for r in rivals):
            return name
    return None
