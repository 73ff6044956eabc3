"""The recipes by name."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from figureground.core.errors import InputError, some_of
from figureground.data.batches import Benchmark
from figureground.recipes.animals import animal_benchmark
from figureground.recipes.backgrounds import load_colours, load_scenes
from figureground.recipes.clevr import clevr_benchmark
from figureground.recipes.composed import compose_benchmark
from figureground.recipes.diagvib import STUDIES, diagvib_benchmark
from figureground.recipes.fashion import fashion_benchmark
from figureground.recipes.fruit import fruit_benchmark
from figureground.recipes.objects import load_objects
from figureground.recipes.settings import RecipeSettings, flag
from figureground.recipes.synthetic import synthetic_benchmark

_PAIRING = {"data_seed", "p_co", "p_co_means", "graded_p_co", "train_size"}
_READING = {"masks", "group_by"}
_IMAGES = {"objects", "exclude", "per_class", "size", "object_scale"}
_IMAGES |= {"train_share", "val_size", "test_size", "full_disambiguation"}
_PAIRS = {"data_seed", "size", "correlation", "train_size", "val_size", "test_size"}


@dataclass(frozen=True)
class _Recipe:
    build: Callable[[str, RecipeSettings], Benchmark]
    settings: set[str]
    defaults: dict[str, Any] = field(default_factory=dict)
    correlations: tuple[str, ...] = ("full", "semi")


def _color_object(name: str, settings: RecipeSettings) -> Benchmark:
    objects = load_objects(settings)
    return compose_benchmark(name, objects, load_colours(len(objects.classes)), settings)


def _scene_object(name: str, settings: RecipeSettings) -> Benchmark:
    objects = load_objects(settings)
    return compose_benchmark(name, objects, load_scenes(objects.classes, settings), settings)


_RECIPES = {
    "color-object": _Recipe(_color_object, _PAIRING | _READING | _IMAGES, {"p_co": (1.0, 0.7)}),
    "scene-object": _Recipe(
        _scene_object, _PAIRING | _READING | _IMAGES | {"scenes"}, {"p_co": (0.9, 0.7)}
    ),
    "synthetic": _Recipe(synthetic_benchmark, _PAIRING | {"noise"}, {"p_co": (0.9,)}),
    "diagvib": _Recipe(
        diagvib_benchmark,
        _PAIRS | {"shapes", "predict", "cue", "draw"},
        {"size": 128, "correlation": "zgo"},
        STUDIES,
    ),
    "diagvib-animal": _Recipe(
        animal_benchmark, _PAIRS | {"shapes", "animals", "class_count"}, {"correlation": "full"}
    ),
    "color-fruit": _Recipe(
        fruit_benchmark,
        _PAIRS | {"objects", "keep_lightness"},
        {"size": 100, "correlation": "full"},
    ),
    "ao-clevr": _Recipe(
        clevr_benchmark, _PAIRS | {"objects", "class_count"}, {"size": 96, "correlation": "full"}
    ),
    "color-fashion": _Recipe(
        fashion_benchmark, _PAIRS | {"objects"}, {"size": 128, "correlation": "full"}
    ),
}
RECIPES = tuple(_RECIPES)


def settings_of(name: str) -> set[str]:
    """The settings that this recipe has a use for."""
    return set(_RECIPES[name].settings)


def build_recipe(name: str, settings: RecipeSettings | None = None) -> Benchmark:
    """The named benchmark. The same settings always give the same pixels and pairings."""
    if name not in _RECIPES:
        raise InputError(f"There is no recipe '{name}'. Choose from {some_of(RECIPES, 20)}.")
    recipe, settings = _RECIPES[name], settings or RecipeSettings()
    if unused := sorted(settings.changed() - recipe.settings):
        raise InputError(f"{name} has no use for {', '.join(map(flag, unused))}. Leave that out.")
    if settings.objects is None and (orphans := sorted(settings.changed() & _READING)):
        raise InputError(f"{flag(orphans[0])} describes the data of --objects, so give that too.")
    if settings.correlation not in (None, *recipe.correlations):
        raise InputError(
            f"{name} has no --correlation '{settings.correlation}'. "
            f"Choose from {some_of(recipe.correlations, 10)}."
        )
    given = settings.model_dump(exclude_unset=True, exclude_none=True)
    defaults = {
        setting: value for setting, value in recipe.defaults.items() if setting not in given
    }
    settings = settings.model_copy(update=defaults)
    return replace(recipe.build(name, settings), settings=settings.recorded(recipe.settings))
