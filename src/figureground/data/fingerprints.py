"""Knowing an example by the bytes that it is read from, without decoding them."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import PIL

from figureground.core.cache import Cache, key_of
from figureground.data.example import Example, Record

Reader = Callable[[Record], Example]
Sources = list[Path | bytes]


def sources_of(read: Reader, record: Record) -> Sources | None:
    """All that the example's pixels and masks depend on: files, and bytes that stand for the rest.

    A reader says so with a `sources(record)` method. None if it cannot, as for a live data set.
    """
    return read.sources(record) if hasattr(read, "sources") else None


def content_of(path: Path) -> str:
    """A digest of the file's bytes. Sizes and dates are not trusted, since copying keeps them."""
    try:
        if not path.is_file():
            return "no file" if path.exists() or path.is_symlink() else "missing"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return "unreadable"


def fingerprint(read: Reader, record: Record, cache: Cache) -> str | None:
    """None if nothing can be kept of this example."""
    if (sources := sources_of(read, record)) is None or not cache.enabled:
        return None
    contents = (content_of(each) if isinstance(each, Path) else each for each in sources)
    return key_of(_decoders(), *contents)


@functools.cache
def _decoders() -> str:
    """Other code might read the same bytes otherwise."""
    modules = sorted(Path(__file__).parent.rglob("*.py"))
    return key_of(PIL.__version__, np.__version__, *map(content_of, modules))
