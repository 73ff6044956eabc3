"""Our small network, for the best accuracy that about a minute on two cores buys."""

from torch import Tensor, nn

from figureground.models.networks.base import Network

GRID = 32  # the stem's output is about this wide, so the cost hardly depends on the image size


def _layer(convolution: nn.Conv2d, pool: bool = False) -> nn.Sequential:
    # Pooling first leaves a quarter of the values to normalise, and memory traffic is the cost.
    pooling = [nn.MaxPool2d(2, ceil_mode=True)] if pool else []
    normalise = nn.BatchNorm2d(convolution.out_channels)
    return nn.Sequential(convolution, *pooling, normalise, nn.ReLU(inplace=True))


def _convolution(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)


class Quick(Network):
    taps = ("stage1", "stage2", "pool")

    def __init__(self, size: int, outputs: int) -> None:
        super().__init__()
        patch = max(1, round(size / GRID))
        self.stem = _layer(nn.Conv2d(3, 16, patch, stride=patch, bias=False))
        self.stage1 = _layer(_convolution(16, 32), pool=True)
        self.stage2 = _layer(_convolution(32, 64), pool=True)
        self.stage3 = _layer(_convolution(64, 128), pool=True)
        self.residual = _layer(_convolution(128, 128))
        self.pool = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.head = nn.Linear(128, outputs)

    def features(self, images: Tensor) -> Tensor:
        maps = self.stage3(self.stage2(self.stage1(self.stem(images))))
        return self.pool(maps + self.residual(maps))
