"""Reading back the JSON records that we write, each of which states its format."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from figureground.core.errors import InputError

Stored = TypeVar("Stored", bound=BaseModel)


def read_stored(path: Path, kind: type[Stored], known_format: int, remedy: str) -> Stored:
    """`remedy` says what to do about a damaged file."""
    try:
        contents = json.loads(path.read_bytes())
        if (found := contents["format"]) == known_format:
            return kind.model_validate(contents)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = error.errors()[0]["loc"] if isinstance(error, ValidationError) else error
        raise InputError(f"{path} is damaged ({cause}). {remedy}") from error
    raise InputError(
        f"{path} has format {found!r}; this version reads format {known_format}. "
        "Upgrade figureground."
    )
