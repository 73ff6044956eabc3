"""The drawings by name. A picture depends only on its kind, its number and the seed."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from figureground.core.seeds import random_stream
from figureground.imaging.draw import air_and_water, built, land, living
from figureground.imaging.draw.canvas import Figure, Scene
from figureground.imaging.draw.dice import Dice

ROLLS = 512  # random numbers set aside for each picture
PIXELS_AT_ONCE = 1 << 18


class _Kind(NamedTuple):
    figure: Callable[[Figure], None]
    tilt: float  # the largest turn either way, in radians
    scene: Callable[[Scene], None]
    foot: float | None = None


_KINDS = (
    _Kind(built.sailboat, 0.35, air_and_water.sea, foot=1.0),
    _Kind(built.aeroplane, 0.8, air_and_water.sky),
    _Kind(built.car, 0.25, land.city, foot=0.55),
    _Kind(living.fish, 0.9, air_and_water.underwater),
    _Kind(living.mushroom, 0.45, land.forest, foot=0.9),
    _Kind(living.butterfly, 1.3, land.meadow),
    _Kind(living.cactus, 0.25, land.desert, foot=1.05),
    _Kind(built.house, 0.14, land.mountains, foot=0.9),
    _Kind(built.rocket, 0.9, air_and_water.night),
    _Kind(built.balloon, 0.4, air_and_water.sunset),
)
_OBJECTS = {kind.figure.__name__: kind for kind in _KINDS}
_SCENES = {kind.scene.__name__: kind.scene for kind in _KINDS}
USUAL_SCENES = dict(zip(_OBJECTS, _SCENES, strict=True))


def batches_of_dice(
    name: str, count: int, size: int, seed: int, device: torch.device | str
) -> Iterator[Dice]:
    random, step = random_stream(seed, "draw", name), max(1, PIXELS_AT_ONCE // size**2)
    for start in range(0, count, step):
        table = random.random((min(step, count - start), ROLLS), dtype=np.float32)
        yield Dice.reading(torch.from_numpy(table).to(device))


def draw_objects(
    name: str, count: int, size: int, seed: int, device: torch.device | str = "cpu"
) -> Iterator[tuple[Tensor, Tensor]]:
    """Batches of images, each over an unrelated backdrop, and their soft masks."""
    kind = _OBJECTS[name]
    for dice in batches_of_dice(name, count, size, seed, device):
        figure = Figure(size, dice, kind.tilt, kind.foot)
        kind.figure(figure)
        images, masks = figure.finish()
        yield images.clamp_(0, 1), masks


def draw_scenes(
    name: str, count: int, size: int, seed: int, device: torch.device | str = "cpu"
) -> Iterator[Tensor]:
    """Batches of scenes."""
    for dice in batches_of_dice(name, count, size, seed, device):
        scene = Scene(size, dice)
        _SCENES[name](scene)
        yield scene.image.clamp_(0, 1)
