"""DATA in any of its forms."""

import os
from collections.abc import Sequence
from typing import Any

from figureground.core.errors import InputError, some_of
from figureground.data.example import Data
from figureground.data.read import read_data
from figureground.recipes import RECIPES, RecipeSettings, as_data, build_recipe


def load_data(
    data: Any,
    *,
    masks: str | os.PathLike[str] | None = None,
    group_by: str | None = None,
    exclude: Sequence[str] = (),
    split: str | None = None,
    **recipe_settings: Any,
) -> Data:
    """A sequence of examples with `.image`, `.mask` and `.label`, and the `.classes` they index.

    `data` is a path, a recipe's name or a torch `Dataset`. A recipe also takes its own settings,
    such as `objects`, `scenes` and `size`.
    """
    given = {name: value for name, value in recipe_settings.items() if value is not None}
    if is_recipe(data):
        settings = RecipeSettings(masks=masks, group_by=group_by, exclude=exclude, **given)
        loaded = as_data(build_recipe(data, settings))
    elif given:
        option = "--" + next(iter(given)).replace("_", "-")
        raise InputError(f"{option} applies only to a recipe: {', '.join(RECIPES)}.")
    else:
        loaded = read_data(data, masks=masks, group_by=group_by, exclude=exclude)
    return loaded if split is None else take_split(loaded, split)


def is_recipe(data: object) -> bool:
    """A recipe's name always means the recipe; `./NAME` is a folder of that name."""
    return isinstance(data, str) and data in RECIPES


def take_split(data: Data, split: str) -> Data:
    if split == "all":
        return data
    part = data.keeping(record for record in data.records if record.split == split)
    if not part:
        splits = sorted({record.split for record in data.records if record.split})
        choices = some_of([*splits, "all"], 20)
        raise InputError(f"{data.name} has no split {split!r}. Give --split one of {choices}.")
    return part
