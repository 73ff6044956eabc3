"""The eight ways in which each example is shown to the model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from figureground.data.frames import Frames
from figureground.data.rows import Rows
from figureground.imaging.colour import turn_hue
from figureground.imaging.corruptions import corrupt
from figureground.imaging.paste import paste, to_float
from figureground.measure.donors import Donors
from figureground.measure.plan import NO_DONOR, Plan

CONDITIONS = (
    "original",
    "same_class_background",
    "background_invariance",
    "object_disambiguation",
    "corrupted_random_background",
    "object_only",
    "background_only",
    "recoloured",
)
CORRUPTED = ("object_disambiguation", "corrupted_random_background")


def donors_under(plan: Plan, condition: str) -> np.ndarray | None:
    return {
        "same_class_background": plan.own_donors,
        "object_disambiguation": plan.own_donors,
        "background_invariance": plan.uniform_donors,
        "corrupted_random_background": plan.uniform_donors,
    }.get(condition)


@dataclass(frozen=True)
class Editor:
    frames: Frames
    donors: Donors
    device: torch.device

    def _load(self, table: Rows, rows: np.ndarray) -> Tensor:
        return to_float(table[rows].to(self.device))

    def move(self, images: np.ndarray, donors: np.ndarray) -> Tensor:
        """These images' objects on these donors."""
        objects, masks = (self._load(t, images) for t in (self.frames.images, self.frames.masks))
        return paste(objects, masks, self._load(self.donors.pixels, donors))

    def _applies(self, plan: Plan, condition: str, rows: np.ndarray) -> np.ndarray:
        donors = donors_under(plan, condition)
        if donors is not None:
            return donors[rows] != NO_DONOR
        return self.donors.usable[rows] | (condition == "original")

    def edit(
        self, plan: Plan, rows: np.ndarray, conditions: Sequence[str] = CONDITIONS
    ) -> Iterator[tuple[str, np.ndarray, Tensor]]:
        """Each condition, those of `rows` that it applies to, and their edited images."""
        images, masks = self._load(self.frames.images, rows), self._load(self.frames.masks, rows)

        @cache
        def corrupted() -> Tensor:
            choices = plan.kinds, plan.severities, plan.noise_seeds
            return corrupt(images, *(torch.from_numpy(choice[rows]) for choice in choices))

        def compose(condition: str) -> Tensor:
            if (donors := donors_under(plan, condition)) is not None:
                objects = corrupted() if condition in CORRUPTED else images
                return paste(objects, masks, self._load(self.donors.pixels, donors[rows]))
            if condition == "object_only":
                return images * masks
            if condition == "background_only":
                return self._load(self.donors.pixels, rows)
            if condition == "recoloured":
                degrees = torch.from_numpy(plan.hue_turns[rows]).to(images)
                return paste(turn_hue(images, degrees), masks, images)
            return images

        for condition in conditions:
            kept = self._applies(plan, condition, rows)
            if kept.all():
                yield condition, rows, compose(condition)
            elif kept.any():
                yield condition, rows[kept], compose(condition)[torch.from_numpy(kept)]
