"""Printing a command's result."""

from figureground.core.text import visible


def show(result: object) -> None:
    """It may quote names, which must not steer the terminal."""
    print(visible(str(result)))
