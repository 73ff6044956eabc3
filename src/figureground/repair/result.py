"""The contents of `fix.json`. Every accuracy is a fraction, and every change is paired by image."""

from typing import Literal

from pydantic import BaseModel

from figureground.measure.intervals import Estimate
from figureground.measure.result import Estimates, Subgroup
from figureground.models.repaired import Cue

Outcome = Literal["better", "trade", "no_better", "worse", "unknown"]


class WorstClass(BaseModel):
    """The class with the lowest accuracy on untouched images."""

    label: str
    accuracy: Estimate
    change: Estimate | None  # of that same class


class Standing(BaseModel):
    """One model's figures: four accuracies by condition, and `colour` reliance."""

    figures: Estimates
    change: Estimates  # from the original model; also has `trade_off_mean`
    worst_class: WorstClass
    worst_group: Subgroup | None


class Setting(Standing):
    context: float


class Fix(BaseModel):
    format: int = 1
    outcome: Outcome
    ignore: list[Cue] = ["background"]
    model: str
    data: str
    test: str
    images: int
    whole_frames: bool = False  # for want of masks, `recoloured` turned the hue of the whole image
    context: float | None  # none without a dial
    context_chosen: bool  # on validation images, and not by the user
    finetuned: bool
    before: Standing
    after: Standing
    controls: dict[str, Standing]
    lead_over_controls: Estimates  # in the mean of the accuracies that the repair aims at
    lead_over_original: Estimate | None = None  # in that same mean
    curve: list[Setting]
    warnings: list[str]
    notes: list[str]
