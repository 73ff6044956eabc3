"""Data and models whose audit is known in advance."""

import numpy as np
import torch
from PIL import Image
from torch import nn

from figureground.data.example import Data, Example, Record

SIZE = 32
CLASSES = ["cross", "diamond", "disc", "square"]
OBJECT_COLOURS = np.array([[250, 10, 10], [10, 250, 10], [10, 10, 250], [250, 250, 10]])
SCENE_COLOURS = np.array([[160, 80, 160], [70, 150, 150], [150, 120, 60], [90, 90, 90]])


def outline(label, radius=7):
    down, across = np.abs(np.mgrid[:SIZE, :SIZE] - SIZE // 2)
    box = np.maximum(down, across) <= radius
    shapes = np.minimum(down, across) <= 2, down + across <= radius, np.hypot(down, across) <= 7.4
    return (*shapes, box)[label] & box


def planted_data(count=240, *, scene=lambda index, label: label, mask=None, record=None, radius=7):
    """Each class has its own outline and colour. By default it has its own scene colour too."""

    def read(row):
        index = int(row.name)
        noise = np.random.default_rng(index).integers(-8, 9, (SIZE, SIZE, 3))
        truth = outline(row.label, radius)
        backdrop = SCENE_COLOURS[scene(index, row.label)] + noise
        pixels = np.where(truth[..., None], OBJECT_COLOURS[row.label], backdrop).astype(np.uint8)
        return Example(Image.fromarray(pixels), mask(index, truth) if mask else truth, row.label)

    records = [Record(str(i), i % 4, **(record(i) if record else {})) for i in range(count)]
    return Data("planted", list(CLASSES), records, read, has_masks=True)


def write_folders(data, root):
    for row, example in zip(data.records, data, strict=True):
        for kind, picture in ("images", example.image), ("masks", Image.fromarray(example.mask)):
            folder = root / kind / data.classes[row.label]
            folder.mkdir(parents=True, exist_ok=True)
            picture.save(folder / f"{row.name}.png")
    return root


class ColourCounter(nn.Module):
    """Scores a class by the share of pixels near its colour."""

    def __init__(self, colours):
        super().__init__()
        self.register_buffer("colours", torch.tensor(colours).view(1, -1, 3, 1, 1) / 255)

    def forward(self, images):
        return 20 * ((images[:, None] - self.colours).abs().amax(2) < 0.1).float().mean((2, 3))


def object_reader():
    return ColourCounter(OBJECT_COLOURS)


def background_reader():
    return ColourCounter(SCENE_COLOURS)


class Mixed(nn.Module):
    """Adds up both kinds of evidence."""

    def __init__(self, background_weight):
        super().__init__()
        self.objects, self.scenes = object_reader(), background_reader()
        self.background_weight = background_weight

    def forward(self, images):
        return self.objects(images) + self.background_weight * self.scenes(images)


class Constant(nn.Module):
    def forward(self, images):
        return torch.tensor([0.0, 3, 1, -1], device=images.device).expand(len(images), 4)


class OutlineReader(nn.Module):
    """Matches the outlines against whatever stands out from the scene, in colour or by being
    smooth, as a filled hole would be."""

    def forward(self, images):
        scene = images[..., :4, :].mean((2, 3), keepdim=True)
        rough = (images - images.roll(1, 3)).abs().amax(1) > 0.004
        figure = ((images - scene).abs().amax(1) > 0.1) | ~rough
        templates = torch.tensor(np.stack([outline(label) for label in range(4)]))
        return 50 * (figure[:, None] == templates.to(images.device)).float().mean((2, 3))


def small_cnn():
    torch.manual_seed(0)
    blocks = [
        nn.Sequential(nn.Conv2d(before, after, 3, 2, 1), nn.BatchNorm2d(after), nn.ReLU())
        for before, after in [(3, 8), (8, 16), (16, 16)]
    ]
    return nn.Sequential(*blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 4))
