"""Progress and notes, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from figureground.core.text import visible

SECONDS_BETWEEN_LOG_LINES = 15


def _console() -> Console:
    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def note(message: str) -> None:
    _console().print(visible(message))


@contextmanager
def progress(task: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields `advance(count)`. A terminal gets a bar; a log file gets a line now and then."""
    console, task = _console(), visible(task)
    # In a notebook without widgets, Rich draws no bar and leaves a warning and a blank output.
    live = find_spec("ipywidgets") is not None if console.is_jupyter else console.is_terminal
    columns = TextColumn(task, markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns, TimeRemainingColumn(), console=console, transient=True, disable=not live
    ) as bar:
        handle = bar.add_task(task, total=total, completed=done)
        logged = time.monotonic() if console.is_jupyter else -float("inf")

        def advance(count: int) -> None:
            nonlocal logged
            bar.advance(handle, count)
            if not live and time.monotonic() - logged > SECONDS_BETWEEN_LOG_LINES:
                logged = time.monotonic()
                console.print(f"{task}: {bar.tasks[0].completed:.0f}/{total}")

        yield advance
