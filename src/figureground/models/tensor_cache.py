"""Tensors that are costly to make, kept in the cache under a hash of what they depend on."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from safetensors.torch import load
from torch import Tensor

from figureground.core.cache import Cache, key_of
from figureground.core.files import cache_folder
from figureground.core.progress import note
from figureground.core.version import VERSION
from figureground.models.run_folder import serialise


def cached(
    kind: str, inputs: Iterable[object], make: Callable[[Path], dict[str, Tensor]]
) -> dict[str, Tensor]:
    """`make`'s result for these inputs, on the CPU. Of several processes, one makes it.

    `make` is given a path of its own, where it may keep a folder for resuming.
    """
    cache, key = Cache(), key_of(VERSION, kind, *inputs)
    if (entry := cache.get(key)) is None:
        place = cache_folder() / "in-progress" / key
        place.parent.mkdir(mode=0o700, exist_ok=True)
        lock = FileLock(place.with_suffix(".lock"))
        try:
            lock.acquire(timeout=1)
        except Timeout:
            note(f"Waiting for another process that is making the same {kind}.")
            lock.acquire()
        try:
            if (entry := cache.get(key)) is None:
                # As bytes, since NumPy has no bf16.
                entry = {"tensors": np.frombuffer(serialise(make(place)), np.uint8)}
                cache.put(key, entry)
        finally:
            lock.release()
    return load(entry["tensors"].tobytes())
