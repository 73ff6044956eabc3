"""Everything that decides a benchmark's pixels. The training seed is not among it."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from figureground.core.errors import InputError
from figureground.data.preprocess import MAX_SIZE

MOST_IMAGES = 10_000_000
Probability = Annotated[float, Field(ge=0, le=1)]
Factor = Literal["shape", "hue", "lightness", "texture", "scale", "position"]


def flag(setting: object) -> str:
    return "--" + str(setting).replace("_", "-")


class DataSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            first = error.errors()[0]
            cause = "no recipe has it" if first["type"] == "extra_forbidden" else first["msg"]
            raise InputError(
                f"{flag(first['loc'][0])} {first['input']} cannot be used: {cause}."
            ) from error

    def changed(self) -> set[str]:
        """The settings that differ from their defaults."""
        return set(self.model_dump(exclude_defaults=True))

    def recorded(self, names: set[str] | None = None) -> dict[str, Any]:
        """These settings as JSON values, with paths cut down to their last part."""
        paths = {name: value.resolve().name for name, value in self if isinstance(value, Path)}
        values = self.model_dump(mode="json") | paths
        return {name: value for name, value in values.items() if names is None or name in names}


class RecipeSettings(DataSettings):
    # Raw material; built-in drawings stand in for whatever is missing.
    objects: Path | None = None
    masks: Path | None = None
    group_by: str | None = None
    exclude: tuple[str, ...] = ()
    scenes: Path | None = None
    shapes: Path | None = None
    animals: Path | None = None  # diagvib-animal's bank, where --shapes is a source's
    per_class: int = Field(
        default=1000, ge=10, le=100_000
    )  # scenes, drawn objects and COCO objects
    size: int = Field(default=64, ge=8, le=MAX_SIZE)
    object_scale: float = Field(
        default=1.0, ge=0.1, le=1
    )  # side of the object's picture in the frame

    data_seed: int = 7
    p_co: Annotated[tuple[Probability, ...], Field(min_length=1)] | None = None  # by environment
    p_co_means: Literal["forced", "matching"] = "forced"  # "matching": p_co is P(b = y) itself
    graded_p_co: tuple[Probability, ...] = (0.15, 0.3, 0.45, 0.6)
    train_size: int | None = Field(default=None, ge=1, le=MOST_IMAGES)  # all environments together
    train_share: float = Field(default=1.0, gt=0, le=1)  # of each class's training objects
    full_disambiguation: bool = False
    noise: float = Field(default=1.0, ge=0)  # on synthetic's causal block

    correlation: str | None = None  # "full" or "semi"; for diagvib, one of its studies
    class_count: int | None = Field(default=None, ge=2)
    val_size: int | None = Field(default=None, ge=1, le=MOST_IMAGES)
    test_size: int | None = Field(default=None, ge=1, le=MOST_IMAGES)
    keep_lightness: bool = False  # when color-fruit recolours
    predict: Factor = "shape"
    cue: Factor = "hue"
    draw: int = Field(default=0, ge=0, le=4)

    @field_validator("exclude", "p_co", "graded_p_co", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return (value,) if isinstance(value, str | int | float) else value
