"""Which background class each object meets, in which split."""

from dataclasses import dataclass

import numpy as np

from figureground.core.errors import InputError
from figureground.recipes.settings import RecipeSettings

PARTS = ("train", "val", "test")
INVARIANCE = "background_invariance"
DISAMBIGUATION = "object_disambiguation"


@dataclass(frozen=True)
class Plan:
    part: str  # whose raw material the split uses
    forced: tuple[float, ...]  # by environment: how often the background is made to match


def plan_splits(settings: RecipeSettings, classes: int) -> dict[str, Plan]:
    """Every split of a benchmark. `settings.p_co` must be filled in."""

    def forced(p_co: float) -> float:
        if settings.p_co_means == "forced":
            return p_co
        # A uniform draw matches 1 time in `classes` by itself. Below that, this goes negative.
        return (p_co * classes - 1) / (classes - 1)

    if not settings.p_co:
        raise InputError("A recipe needs at least one --p-co value.")
    environments = tuple(map(forced, settings.p_co))
    return {
        **{part: Plan(part, environments) for part in PARTS},
        INVARIANCE: Plan("test", (0.0,)),
        DISAMBIGUATION: Plan("test", (1.0,)),
        **{f"p_co_{p_co:g}": Plan("test", (forced(p_co),)) for p_co in settings.graded_p_co},
    }


def draw_backgrounds(
    labels: np.ndarray, forced: float | np.ndarray, classes: int, random: np.random.Generator
) -> np.ndarray:
    """The label with probability `forced`, and otherwise any class, the label's included."""
    matches = random.random(len(labels)) < forced + (1 - forced) / classes
    others = (labels + random.integers(1, classes, len(labels))) % classes
    return np.where(matches, labels, others)
