"""One trunk with two heads, for the object and for its scene, joined by a dial."""

from torch import Tensor, nn

from figureground.models.dial import Dial
from figureground.models.networks.base import Network


class Fused(Network):
    def __init__(self, trunk: Network, outputs: int) -> None:
        super().__init__()
        self.trunk = trunk
        self.taps = tuple(f"trunk.{tap}" for tap in trunk.taps)
        self.scene_head = nn.Linear(trunk.width, outputs)
        self.dial = Dial(outputs)

    def features(self, images: Tensor) -> Tensor:
        return self.trunk.features(images)

    def heads(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(images)
        return self.trunk.head(features), self.scene_head(features)

    def forward(self, images: Tensor) -> Tensor:
        return self.dial(*self.heads(images))
