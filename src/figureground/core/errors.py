"""The one error that users are meant to see."""

from collections.abc import Iterable

from figureground.core.text import visible


class InputError(ValueError):
    """Something the user gave cannot be used. The message names it, the cause and the remedy."""

    def __str__(self) -> str:
        return visible(super().__str__())


def some_of(names: Iterable[object], limit: int = 5) -> str:
    """A short, quoted list for a message: `'a', 'b' and 3 more`."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def cause_of(error: BaseException) -> str:
    lines = str(error).strip().splitlines()
    return type(error).__name__ + (f": {lines[0][:300]}" if lines else "")
