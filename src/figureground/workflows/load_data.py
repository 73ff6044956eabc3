"""DATA in any of its forms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from figureground.core.errors import InputError, some_of
from figureground.core.files import AnyPath
from figureground.data.example import Data
from figureground.data.read import read_data
from figureground.recipes import RECIPES, RecipeSettings, as_data, build_recipe
from figureground.recipes.settings import flag
from figureground.workflows.automatic_masks import with_masks

AUTO = "auto"  # as text only: `./auto` and `Path("auto")` are a folder


def load_data(
    data: Any,
    *,
    masks: AnyPath | None = None,
    group_by: str | None = None,
    exclude: Sequence[str] = (),
    split: str | None = None,
    device: str | torch.device | None = None,
    **recipe_settings: Any,
) -> Data:
    """A sequence of examples with `.image`, `.mask` and `.label`, and the `.classes` they index.

    `data` is a path, a recipe's name or a torch or Hugging Face data set. A recipe also takes its
    own settings, such as `objects`, `scenes` and `size`. `masks="auto"` makes masks, on `device`.
    """
    loaded = open_data(data, masks=masks, group_by=group_by, exclude=exclude, **recipe_settings)
    if split is not None:
        loaded = take_split(loaded, split)
    return with_masks(loaded, device) if masks == AUTO else loaded


def open_data(
    data: Any,
    *,
    masks: AnyPath | None = None,
    group_by: str | None = None,
    exclude: Sequence[str] = (),
    **recipe_settings: Any,
) -> Data:
    """As `load_data`, but automatic masks are left for `with_masks` to make when needed."""
    given = {name: value for name, value in recipe_settings.items() if value is not None}
    if is_recipe(data):
        refuse_automatic_masks(data, masks)
        given |= {"masks": masks, "group_by": group_by, "exclude": exclude}
        return as_data(build_recipe(data, RecipeSettings(**given)))
    if given:
        option = flag(next(iter(given)))
        raise InputError(f"{option} applies only to a recipe: {', '.join(RECIPES)}.")
    if masks != AUTO:
        return read_data(data, masks=masks, group_by=group_by, exclude=exclude)
    prompts = read_data(data, group_by=group_by, exclude=exclude, as_prompts=True)
    return replace(prompts, has_masks=False)


def refuse_automatic_masks(recipe: object, masks: object) -> None:
    if masks == AUTO:
        raise InputError(
            f"{recipe} is composed from cut-out objects, so --masks auto does not apply. To make "
            "masks for --objects, run `figureground masks` on them and give its folder as --masks."
        )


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
