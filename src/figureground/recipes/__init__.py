"""Benchmarks as seeded index tables over raw material."""

from figureground.recipes.build import RECIPES, build_recipe, settings_of
from figureground.recipes.examples import as_data
from figureground.recipes.settings import RecipeSettings

__all__ = ["RECIPES", "RecipeSettings", "as_data", "build_recipe", "settings_of"]
