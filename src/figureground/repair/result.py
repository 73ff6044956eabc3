"""The contents of `fix.json`. Every accuracy is a fraction, and every change is paired by image."""

from typing import Literal

from pydantic import BaseModel

from figureground.measure.intervals import Estimate
from figureground.measure.result import Estimates, Subgroup

Outcome = Literal["better", "trade", "no_better", "worse", "unknown"]


class WorstClass(BaseModel):
    """The class with the lowest accuracy on untouched images."""

    label: str
    accuracy: Estimate
    change: Estimate | None  # of that same class


class Standing(BaseModel):
    """One model's figures: three accuracies by condition, and `colour` reliance."""

    figures: Estimates
    change: Estimates  # from the original model; also has `trade_off_mean`
    worst_class: WorstClass
    worst_group: Subgroup | None


class Setting(Standing):
    context: float


class Fix(BaseModel):
    format: int = 1
    outcome: Outcome
    model: str
    data: str
    test: str
    images: int
    context: float
    context_chosen: bool  # on validation images, and not by the user
    finetuned: bool
    before: Standing
    after: Standing
    controls: dict[str, Standing]
    lead_over_controls: Estimates  # in the mean of the trade-off's two accuracies
    curve: list[Setting]
    warnings: list[str]
    notes: list[str]
