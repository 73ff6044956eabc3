"""Going back to earlier weights in place, so that no second network is needed."""

from collections.abc import Iterable

import torch
from torch import Tensor


class Snapshot:
    def __init__(self, tensors: Iterable[Tensor]) -> None:
        self._live = [tensor.detach() for tensor in tensors]
        self._saved = [torch.empty_like(tensor) for tensor in self._live]
        if self._live:
            torch._foreach_copy_(self._saved, self._live)

    def restore(self) -> None:
        if self._live:
            torch._foreach_copy_(self._live, self._saved)

    def move_back(self, share: float) -> None:
        """Undo this share of the change since the snapshot."""
        torch._foreach_lerp_(self._live, self._saved, share)
