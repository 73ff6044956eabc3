"""Principal components of features that are too wide, or too many, to hold in memory.

All of it is in PyTorch: NumPy's and SciPy's threads would compete with its own for the cores.
"""

import numpy as np
import torch
from torch import Tensor

from figureground.data.rows import Rows

BLOCK_VALUES = 2**25
BAND = 256  # rows of a Gram matrix computed at once, which lets its upper half be skipped


class FeatureTable:
    """Float32 feature vectors, on disk."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._rows = Rows((4 * width,))
        self._total = torch.zeros(width, dtype=torch.float64)

    def __len__(self) -> int:
        return len(self._rows)

    def append(self, features: Tensor) -> None:
        features = features.float().cpu().contiguous()
        self._total += features.sum(0, dtype=torch.float64)
        self._rows.append(features.view(torch.uint8))

    def centred(self, start: int, count: int) -> Tensor:
        rows = np.arange(start, min(start + count, len(self)))
        return self._rows[rows].view(torch.float32).sub_((self._total / len(self)).float())

    def scores(self, components: int) -> Tensor:
        """The leading principal-component scores; narrower features are only centred."""
        if self.width <= components:
            return self.centred(0, len(self)).double()
        count, step = len(self), max(1, BLOCK_VALUES // self.width)
        gram = torch.zeros(count, count)
        for row in range(0, count, step):
            block, rows = self.centred(row, step), slice(row, row + step)
            gram[rows, rows] = lower_gram(block)
            for column in range(0, row, step):
                gram[rows, column : column + step] = block @ self.centred(column, step).T
        del block
        variances, axes = (part[..., :components].double() for part in spectrum(gram))
        return axes * variances.sqrt()


def lower_gram(rows: Tensor) -> Tensor:
    """`rows @ rows.T` on and below the diagonal, which is all that `spectrum` reads."""
    gram = rows.new_zeros(len(rows), len(rows))
    for start in range(0, len(rows), BAND):
        end = start + BAND
        gram[start:end, :end] = rows[start:end] @ rows[:end].T
    return gram


def spectrum(gram: Tensor) -> tuple[Tensor, Tensor]:
    """Falling eigenvalues above rounding noise, and their vectors."""
    values, vectors = torch.linalg.eigh(gram)
    real = int((values > 1e-6 * values[-1].clamp_min(0)).sum())
    return values.flip(0)[:real], vectors.flip(1)[:, :real]
