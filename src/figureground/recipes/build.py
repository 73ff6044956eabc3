"""The recipes by name."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from figureground.core.errors import InputError, some_of
from figureground.data.batches import Benchmark
from figureground.recipes.backgrounds import load_colours, load_scenes
from figureground.recipes.composed import compose_benchmark
from figureground.recipes.objects import load_objects
from figureground.recipes.settings import RecipeSettings, flag
from figureground.recipes.synthetic import synthetic_benchmark

_PAIRING = {"data_seed", "p_co", "p_co_means", "graded_p_co", "train_size"}
_READING = {"masks", "group_by"}
_IMAGES = {"objects", "exclude", "per_class", "size", "object_scale"}
_IMAGES |= {"train_share", "full_disambiguation"}


@dataclass(frozen=True)
class _Recipe:
    build: Callable[[str, RecipeSettings], Benchmark]
    p_co: tuple[float, ...]
    settings: set[str]


def _color_object(name: str, settings: RecipeSettings) -> Benchmark:
    objects = load_objects(settings)
    return compose_benchmark(name, objects, load_colours(len(objects.classes)), settings)


def _scene_object(name: str, settings: RecipeSettings) -> Benchmark:
    objects = load_objects(settings)
    return compose_benchmark(name, objects, load_scenes(objects.classes, settings), settings)


_RECIPES = {
    "color-object": _Recipe(_color_object, (1.0, 0.7), _PAIRING | _READING | _IMAGES),
    "scene-object": _Recipe(_scene_object, (0.9, 0.7), _PAIRING | _READING | _IMAGES | {"scenes"}),
    "synthetic": _Recipe(synthetic_benchmark, (0.9,), _PAIRING | {"noise"}),
}
RECIPES = tuple(_RECIPES)


def build_recipe(name: str, settings: RecipeSettings | None = None) -> Benchmark:
    """The named benchmark. The same settings always give the same pixels and pairings."""
    if name not in _RECIPES:
        raise InputError(f"There is no recipe '{name}'. Choose from {some_of(RECIPES, 20)}.")
    recipe, settings = _RECIPES[name], settings or RecipeSettings()
    if unused := sorted(settings.changed() - recipe.settings):
        raise InputError(f"{name} has no use for {', '.join(map(flag, unused))}. Leave that out.")
    if settings.objects is None and (orphans := sorted(settings.changed() & _READING)):
        raise InputError(f"{flag(orphans[0])} describes the data of --objects, so give that too.")
    settings = settings.model_copy(update={"p_co": settings.p_co or recipe.p_co})
    return replace(recipe.build(name, settings), settings=settings.recorded(recipe.settings))


def settings_of(name: str) -> set[str]:
    return _RECIPES[name].settings
