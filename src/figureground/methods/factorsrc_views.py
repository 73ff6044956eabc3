"""FactorSRC with views: each label is read from an input that cannot show the other."""

from typing import Any, Literal

from pydantic import Field

from figureground.methods.factorsrc import Factor0, FactorSettings, FactorSRC, Weight
from figureground.methods.pairs import PairSettings
from figureground.models.networks.backbone import Sight

QUICK = {"input_size": 112, "steps": 400, "lr": 1e-3, "validations": 4}


class ViewSettings(PairSettings):
    object_view: Literal["figure_and_tones", "figure", "tones", "original"] = "figure_and_tones"
    attribute_view: Literal["colour", "original"] = "colour"
    draws: int = Field(1, ge=0)  # versions of a training image, in random tones
    crop: float = Field(1.0, ge=0.1, le=1)
    layers: tuple[int, ...] = (-2,)
    grid: int = Field(3, ge=1, le=16)
    standardise: bool = True

    def sights(self) -> tuple[Sight, ...]:
        shown = Sight(view=self.object_view, draws=self.draws, layers=self.layers, grid=self.grid)
        return Sight(view=self.attribute_view), shown


class Factor0Views(Factor0):
    """The control without a source."""

    Settings = ViewSettings

    @classmethod
    def defaults(cls, scale: str) -> dict[str, Any]:
        return super().defaults(scale) | ({} if scale == "paper" else QUICK)


class FactorSRCViews(FactorSRC):
    """The views keep the shortcut out, so the target may teach the encoders beside the source."""

    class Settings(ViewSettings, FactorSettings):
        source_weight: Weight = 1.0

        def encoded(self, factors: list[str]) -> list[str]:
            return ["shape", "hue"]

    @classmethod
    def defaults(cls, scale: str) -> dict[str, Any]:
        quick = QUICK | {"source_images": 4000}
        return super().defaults(scale) | ({} if scale == "paper" else quick)
