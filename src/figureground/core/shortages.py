"""Running out of memory or of disk: telling it from other errors, and what to do about it."""

import errno
import os
import re
from collections.abc import Iterator
from pathlib import Path

from figureground.core.errors import InputError
from figureground.core.files import cache_path
from figureground.core.text import visible

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Only CUDA's caching allocator has an error type of its own.
NO_MEMORY = re.compile(
    r"out of memory|can't allocate memory|not enough memory|failed to allocate memory"
    r"|bad_alloc|_STATUS_ALLOC_FAILED",
    re.IGNORECASE,
)
MOVE_CACHE = "set FIGUREGROUND_CACHE to a folder on another disk"


class OutOfMemory(InputError):
    """Raised by code that knows the remedy better than `explain` does."""


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """Code that runs a user's model or a hub's client reports any failure as theirs."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def out_of_memory(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    kind = type(error)
    if isinstance(error, MemoryError) or kind.__name__ == "OutOfMemoryError":
        return True
    native = isinstance(error, RuntimeError) or kind.__module__.startswith("onnxruntime")
    return native and NO_MEMORY.search(str(error)) is not None


def _in_cache(error: OSError) -> bool:
    named = isinstance(error.filename, str | os.PathLike)
    return named and Path(error.filename).is_relative_to(cache_path())


def _no_room(error: OSError) -> str:
    remedy = f"Free some space, or {MOVE_CACHE}." if _in_cache(error) else "Free some space."
    return (
        f"Cannot write {error.filename or 'a file'}: {error.strerror}. {remedy} "
        "What was finished is kept, so then run the same command again."
    )


def explain(error: BaseException, less_memory: str) -> str | None:
    """A message if a shortage lies behind `error`. `less_memory` is the remedy for that one."""
    for cause in _chain(error):
        if isinstance(cause, OutOfMemory):
            return str(cause)
        if out_of_memory(cause):
            if re.search("CUDA|CUBLAS|CUDNN|MPS", str(cause)):
                return f"The GPU ran out of memory. {less_memory} Or give --device cpu."
            return f"This machine ran out of memory. {less_memory}"
        if isinstance(cause, OSError) and cause.errno in NO_ROOM:
            return visible(_no_room(cause))
    if isinstance(error, OSError) and _in_cache(error):
        return visible(
            f"Cannot use the cache at {error.filename}: {error.strerror}. Set FIGUREGROUND_CACHE "
            "to a folder that you can write."
        )
    return None
