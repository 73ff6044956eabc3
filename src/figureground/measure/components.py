"""Principal components of features that are too wide, or too many, to hold in memory."""

import numpy as np
import torch
from torch import Tensor

from figureground.data.rows import Rows

BLOCK_VALUES = 2**25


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
        from scipy.linalg import eigh

        count, step = len(self), max(1, BLOCK_VALUES // self.width)
        gram = np.zeros((count, count), np.float32)
        for row in range(0, count, step):
            block = self.centred(row, step).numpy()
            for column in range(0, row + 1, step):
                # NumPy halves the work where a matrix meets its own transpose.
                other = block if column == row else self.centred(column, step).numpy()
                np.matmul(block, other.T, out=gram[row : row + step, column : column + step])
        leading = max(0, count - components), count - 1
        found = eigh(gram, subset_by_index=leading, check_finite=False)
        variances, axes = _above_noise(*(torch.from_numpy(part).double() for part in found))
        return axes * variances.sqrt()


def spectrum(gram: Tensor) -> tuple[Tensor, Tensor]:
    """Falling eigenvalues above rounding noise, and their vectors."""
    return _above_noise(*torch.linalg.eigh(gram.double()))


def _above_noise(values: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
    real = values > 1e-6 * values[-1].clamp_min(0)
    return values[real].flip(0), vectors[:, real].flip(1)
