"""The edited images of an audit, prepared once for all the models that share a frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch

from figureground.core.cache import Cache
from figureground.data.example import Data
from figureground.data.frames import Frames, frame_data
from figureground.data.preprocess import Preprocess
from figureground.measure.conditions import Editor
from figureground.measure.donors import Donors, gather_donors
from figureground.measure.mask_checks import MaskChecks, check_masks
from figureground.models.classifier import Classifier


@dataclass(frozen=True)
class Scene:
    frames: Frames
    outside: Frames | None
    checks: MaskChecks
    donors: Donors

    def editor(self, device: torch.device) -> Editor:
        return Editor(self.frames, self.donors, device)


@dataclass
class Stage:
    data: Data
    scenery: Data | None
    usual: Mapping[str, str]
    scenes: dict[Preprocess, Scene] = field(default_factory=dict)
    cache: Cache = field(default_factory=Cache)

    def set_for(self, preprocess: Preprocess, device: torch.device) -> Scene:
        if preprocess not in self.scenes:
            frames, outside = frame_data(self.data, preprocess, cache=self.cache), None
            if self.scenery:
                outside = frame_data(self.scenery, preprocess, "Reading backgrounds", self.cache)
            checks = check_masks(frames, device)
            donors = gather_donors(
                frames, self.data.classes, checks.sound, self.usual, device, outside, self.cache
            )
            self.scenes[preprocess] = Scene(frames, outside, checks, donors)
        return self.scenes[preprocess]


def agreed_backgrounds(classifiers: Sequence[Classifier]) -> tuple[dict[str, str], list[str]]:
    """One usual background a class, so that all models meet the same edits; and notes on that."""
    usual: dict[str, str] = {}
    for classifier in reversed(classifiers):
        usual |= classifier.usual_backgrounds
    return usual, [
        f"{classifier.name} was trained with other usual backgrounds than an earlier model, whose "
        "pairing was used for all. Audited alone, it may show more reliance."
        for classifier in classifiers
        if not classifier.usual_backgrounds.items() <= usual.items()
    ]
