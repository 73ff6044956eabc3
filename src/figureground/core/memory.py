"""Sparing a CPU its page faults, which can cost more than the arithmetic done on the pages."""

import ctypes
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

TRIM_THRESHOLD, MMAP_THRESHOLD, MMAP_MAX = -1, -3, -4  # from malloc.h
KEEPING = {MMAP_MAX: 0, TRIM_THRESHOLD: -1}
# Where glibc's own adaptive thresholds end up in a program with large tensors.
USUAL = {MMAP_MAX: 65536, MMAP_THRESHOLD: 2**25, TRIM_THRESHOLD: 2**26}

_lock, _users = threading.Lock(), 0


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Make glibc keep freed blocks, until the last such context ends.

    It otherwise hands each large activation back to the kernel, and the next batch pays a fault for
    every page.
    """
    global _users
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    with _lock:
        _users += 1
        for setting in KEEPING.items():
            libc.mallopt(*setting)
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                for setting in USUAL.items():
                    libc.mallopt(*setting)
                libc.malloc_trim(0)


def empty_like(model: Tensor) -> Tensor:
    """As `torch.empty_like`. On a CPU it comes from NumPy, which asks Linux for huge pages."""
    if not model.is_cpu or not model.numel():
        return torch.empty_like(model)
    block = torch.from_numpy(np.empty(model.nbytes, np.uint8)).view(model.dtype)
    return block.as_strided(model.shape, torch.empty_like(model, device="meta").stride())
