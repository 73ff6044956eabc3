"""A table of equal-shaped byte arrays that may be larger than memory."""

import math
import tempfile
import weakref
from contextlib import suppress
from typing import IO

import numpy as np
import torch
from torch import Tensor

from figureground.core.files import cache_folder, writing


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries a failed write again, which has been reported
        file.close()


class Rows:
    """Append uint8 rows, then index them in any order. They live in an unnamed file."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._count = 0
        # Not the system's temporary folder, which is often held in memory.
        self._folder = cache_folder()
        with writing(self._folder):
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, _close, self._file)

    def __len__(self) -> int:
        return self._count

    @property
    def nbytes(self) -> int:
        return self._count * math.prod(self.shape)

    def append(self, rows: np.ndarray | Tensor) -> None:
        """Add a batch of rows."""
        block = np.ascontiguousarray(rows.cpu() if isinstance(rows, Tensor) else rows)
        if block.shape[1:] != self.shape or block.dtype != np.uint8:
            raise ValueError(f"expected uint8 rows of {self.shape}, got {block.shape[1:]}")
        with writing(self._folder):
            self._file.seek(0, 2)
            self._file.write(block.data)
            self._file.flush()
        self._count += len(block)

    def __getitem__(self, index: np.ndarray | Tensor) -> Tensor:
        rows = np.asarray(index.cpu() if isinstance(index, Tensor) else index)
        return torch.from_numpy(np.take(self._table(), rows, axis=0))

    def __reduce__(self) -> tuple[type, tuple[np.ndarray]]:
        return _SentRows, (self._table(),)

    def _table(self) -> np.ndarray:
        shape = (self._count, *self.shape)
        if not self.nbytes:
            return np.empty(shape, np.uint8)
        # A mapping that is dropped after each read keeps resident memory at one batch.
        return np.asarray(np.memmap(self._file, np.uint8, "r", shape=shape))


class _SentRows(Rows):
    """Read-only, in another process. joblib and Ray share the array there without copying it."""

    def __init__(self, table: np.ndarray) -> None:
        self._count, self.shape, self._sent = len(table), table.shape[1:], np.asarray(table)

    def _table(self) -> np.ndarray:
        return self._sent
