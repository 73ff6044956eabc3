"""The paper's perceptron for its synthetic data: three hidden layers of five units."""

from torch import Tensor, nn

from figureground.models.networks.base import Network

WIDTH = 5


class MLP(Network):
    taps = ("hidden1", "hidden2", "hidden3")

    def __init__(self, size: int, channels: int, outputs: int) -> None:
        super().__init__()
        self.channels = channels
        self.hidden1, self.hidden2, self.hidden3 = (
            nn.Sequential(nn.Linear(inputs, WIDTH), nn.ReLU())
            for inputs in (channels * size * size, WIDTH, WIDTH)
        )
        self.head = nn.Linear(WIDTH, outputs)

    def features(self, images: Tensor) -> Tensor:
        return self.hidden3(self.hidden2(self.hidden1(images[:, : self.channels].flatten(1))))
