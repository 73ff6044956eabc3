"""What every network that we train has in common."""

from torch import Tensor, nn


class Network(nn.Module):
    """Maps (pixel − mean) / std to logits."""

    head: nn.Module
    taps: tuple[str, ...] = ()  # the early, middle and last modules; found by search if empty

    @property
    def width(self) -> int:
        """Of `features`."""
        return next(weight for weight in self.head.parameters() if weight.ndim > 1).shape[1]

    def features(self, images: Tensor) -> Tensor:
        """The vector from which the logits are read."""
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.features(images))
