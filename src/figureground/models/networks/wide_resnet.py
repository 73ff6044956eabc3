"""The paper's Wide ResNet: pre-activation blocks, with biases and PyTorch's initialisation."""

from torch import Tensor, nn

from figureground.models.networks.base import Network


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            nn.BatchNorm2d(inputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(inputs, outputs, 3, padding=1),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, 3, stride, padding=1),
        )
        reshapes = stride != 1 or inputs != outputs
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride) if reshapes else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        return self.residual(maps) + self.shortcut(maps)


def _stage(inputs: int, outputs: int, stride: int, blocks: int) -> nn.Sequential:
    rest = (Block(outputs, outputs, 1) for _ in range(blocks - 1))
    return nn.Sequential(Block(inputs, outputs, stride), *rest)


class WideResNet(Network):
    taps = ("stage1", "stage2", "pool")

    def __init__(self, depth: int, outputs: int) -> None:
        super().__init__()
        blocks = (depth - 4) // 6
        self.stem = nn.Conv2d(3, 16, 3, padding=1)
        self.stage1 = _stage(16, 32, 1, blocks)
        self.stage2 = _stage(32, 64, 2, blocks)
        self.stage3 = _stage(64, 128, 2, blocks)
        self.pool = nn.Sequential(
            nn.BatchNorm2d(128), nn.ReLU(inplace=True), nn.AdaptiveAvgPool2d(1), nn.Flatten()
        )
        self.head = nn.Linear(128, outputs)

    def features(self, images: Tensor) -> Tensor:
        return self.pool(self.stage3(self.stage2(self.stage1(self.stem(images)))))
