"""Feature weighting (FBPS): does a new object or a new background move the model more?"""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

Distance = Callable[[Tensor, Tensor], Tensor]


def squared_difference(before: Tensor, after: Tensor) -> Tensor:
    return (before - after).square_().mean(-1)


def kl_divergence(before: Tensor, after: Tensor) -> Tensor:
    log_before, log_after = before.double().log_softmax(-1), after.double().log_softmax(-1)
    return (log_before.exp() * (log_before - log_after)).sum(-1)


def disagreement(before: Tensor, after: Tensor) -> Tensor:
    """The paper's code puts probabilities where its KL needs their logarithms. This is what
    remains of that once the entropy, which both swaps share, has cancelled."""
    return 1 - (before.double().softmax(-1) * after.double().softmax(-1)).sum(-1)


@dataclass
class Weighting:
    """Running sums of how far one representation moves under each kind of swap."""

    distance: Distance
    by_object: float = 0.0
    by_background: float = 0.0
    swaps: int = 0

    def add(self, before: Tensor, new_object: Tensor, new_background: Tensor) -> None:
        moved = self.distance(before, new_object)
        self.by_object += float(moved.double().sum())
        self.by_background += float(self.distance(before, new_background).double().sum())
        self.swaps += moved.numel()

    def score(self) -> float | None:
        """Positive where the object matters more."""
        return (self.by_object - self.by_background) / self.swaps if self.swaps else None

    def object_share(self) -> float | None:
        """The same comparison from 0 to 1, free of the layer's scale."""
        both = self.by_object + self.by_background
        return self.by_object / both if both > 0 else None
