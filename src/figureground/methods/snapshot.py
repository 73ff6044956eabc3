"""Going back to earlier weights in place, so that no second network is needed."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor


class Snapshot:
    def __init__(self, tensors: Iterable[Tensor]) -> None:
        # One kernel serves a whole list, but only a list of one type.
        by_type = defaultdict(list)
        for tensor in tensors:
            by_type[tensor.dtype].append(tensor.detach())
        self._pairs = [(live, list(map(torch.empty_like, live))) for live in by_type.values()]
        for live, saved in self._pairs:
            torch._foreach_copy_(saved, live)

    def restore(self) -> None:
        for live, saved in self._pairs:
            torch._foreach_copy_(live, saved)

    def move_back(self, share: float) -> None:
        """Undo this share of the change since the snapshot."""
        for live, saved in self._pairs:
            torch._foreach_lerp_(live, saved, share)
