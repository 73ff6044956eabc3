"""Sorting one flat set of options, from flags and TOML, to the settings that own them."""

from pathlib import Path
from typing import Any

from figureground.core.documents import read_toml
from figureground.core.errors import InputError, some_of
from figureground.core.files import AnyPath
from figureground.methods import METHODS, Method
from figureground.models.words import names_a_file
from figureground.recipes import RecipeSettings
from figureground.recipes.source import SourceSettings
from figureground.training.settings import Settings

PATHS = (
    *("masks", "objects", "scenes", "shapes", "animals"),
    *("source_animals", "source_bank", "source_scenes"),
)


def read_config(config: AnyPath) -> dict[str, Any]:
    """The options in a TOML file. Its paths are relative to it."""
    path = Path(config).expanduser()
    return with_paths_from(path, read_toml(path))


def with_paths_from(path: Path, options: dict[str, Any]) -> dict[str, Any]:
    """Options that stood in the file `path`. They may name files, but never code."""
    if ":" in str(options.get("method")):
        raise InputError(f"{path} names code to run. Give --method FILE.py:CLASS yourself.")
    paths = (name for name in PATHS if isinstance(options.get(name), str))
    paths = (name for name in paths if (name, options[name]) != ("masks", "auto"))
    words = options.get("word_vectors")
    if isinstance(words, str) and names_a_file(words):
        options = options | {"word_vectors": str(path.parent / Path(words).expanduser())}
    return options | {name: path.parent / Path(options[name]).expanduser() for name in paths}


def source_options(method: type[Method]) -> dict[str, Any]:
    return SourceSettings.model_fields if getattr(method, "needs_source", False) else {}


def sort_options(options: dict[str, Any], method: type[Method]) -> list[dict[str, Any]]:
    """The options of the loop, of the method, and of the data."""
    owners = [kind.model_fields.keys() for kind in (Settings, method.Settings, RecipeSettings)]
    owners[2] = (RecipeSettings.model_fields | source_options(method)).keys()
    loop, own, data = owners
    if taken := own & (loop | data | {"data", "method", "out", "device", "config"}):
        raise InputError(
            f"{method.__name__} has a setting {min(taken)!r}, as training itself does. Rename it."
        )
    if unknown := options.keys() - (loop | own | data):
        name = min(unknown)
        offered = {
            key: {*m.Settings.model_fields, *source_options(m)} for key, m in METHODS.items()
        }
        if users := [key for key in METHODS if name in offered[key]]:
            raise InputError(
                f"{name!r} is a setting of {some_of(users)}, not {method.__name__}. Leave it out."
            )
        known = some_of([*own, *loop, *data], limit=100)
        raise InputError(f"There is no setting {name!r}. Choose from {known}.")
    return [{name: options[name] for name in names if name in options} for names in owners]
