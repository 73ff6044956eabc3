"""Reading back the JSON records that we write, each of which states its format."""

import json
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from figureground.core.errors import InputError

Stored = TypeVar("Stored", bound=BaseModel)


def parse_stored(
    text: str | bytes, where: object, kind: type[Stored], known_format: int, remedy: str
) -> Stored:
    """`where` names the record in messages, and `remedy` says what to do if it is damaged."""
    try:
        contents = json.loads(text)
        if (found := contents["format"]) == known_format:
            return kind.model_validate(contents)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = error.errors()[0]["loc"] if isinstance(error, ValidationError) else error
        raise InputError(f"{where} is damaged ({cause}). {remedy}") from error
    raise InputError(
        f"{where} has format {found!r}; this version reads format {known_format}. "
        "Upgrade figureground."
    )
