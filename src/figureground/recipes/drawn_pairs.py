"""Drawings that stand in for the photographs of `color-fruit`, `ao-clevr` and `color-fashion`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from figureground.core.progress import progress
from figureground.core.seeds import derive_seed
from figureground.data.example import Record
from figureground.data.pixels import Pixels
from figureground.data.rows import Rows
from figureground.imaging.draw.canvas import Scene
from figureground.imaging.draw.catalogue import batches_of_dice
from figureground.imaging.draw.coloured import FRUIT, GARMENTS, SOLIDS, Specimen
from figureground.imaging.draw.dice import Dice
from figureground.imaging.draw.land import city
from figureground.imaging.paste import paste, to_bytes
from figureground.recipes.fruit_files import COLOURS
from figureground.recipes.pairing import PARTS
from figureground.recipes.pairs import Photos, asked_size, even_sample
from figureground.recipes.settings import RecipeSettings

PAINTS = {
    "red": (185, 35, 35),
    "yellow": (235, 205, 55),
    "blue": (45, 70, 175),
    "green": (45, 135, 40),
    "magenta": (205, 45, 150),
    "purple": (130, 40, 190),
    "cyan": (40, 205, 205),
    "gray": (95, 95, 95),
    "brown": (130, 75, 25),
    "black": (22, 22, 24),
    "white": (240, 240, 236),
}
PER_PAIR = {"train": 200, "val": 50, "test": 40}


def _white(size: int, dice: Dice) -> Tensor:
    return torch.ones(1, 3, 1, 1)


def _floor(size: int, dice: Dice) -> Tensor:
    scene = Scene(size, dice)
    return scene.gradient(dice(0.48, 0.58), dice(0.38, 0.46)) + scene.plane.x * dice(0, 0.08)


def _street(size: int, dice: Dice) -> Tensor:
    city(scene := Scene(size, dice))
    return scene.image


@dataclass(frozen=True)
class Style:
    real: str  # what the drawings stand in for
    figures: Sequence[Callable[[Specimen], None]]
    ground: Callable[[int, Dice], Tensor]
    tilt: float
    reach: float  # half the figure's largest width, as a share of the frame


FRUITS_360 = Style("Fruits 360", FRUIT, _white, 1.0, 0.4)
AO_CLEVR = Style("AO-CLEVR", SOLIDS, _floor, 0.05, 0.25)
FASHION = Style("Color-Fashion", GARMENTS, _street, 0.2, 0.42)


def draw_photos(
    style: Style,
    classes: list[str],
    colours: list[str],
    counts: dict[str, np.ndarray],
    settings: RecipeSettings,
) -> Photos:
    """`counts` has a table of colours by objects for each split."""
    size, records = settings.size, list[Record]()
    images, masks = Rows((3, size, size)), Rows((1, size, size))
    with progress("Drawing objects", int(sum(map(np.sum, counts.values())))) as advance:
        for part, table in counts.items():
            seed = derive_seed(settings.data_seed, part)
            for colour, label in np.argwhere(table).tolist():
                name, count = f"{colours[colour]}-{classes[label]}", int(table[colour, label])
                paint = torch.tensor(PAINTS[colours[colour]]).view(1, 3, 1, 1) / 255
                for dice in batches_of_dice(name, count, size, seed, "cpu"):
                    figure = Specimen(size, dice, paint, style.tilt, style.reach)
                    style.figures[label](figure)
                    image, mask = figure.finish()
                    images.append(to_bytes(paste(image, mask, style.ground(size, dice))))
                    masks.append(to_bytes(mask))
                    advance(len(mask))
                names = (f"{part}-{name}-{number}" for number in range(count))
                records += [
                    Record(n, label, n, attribute=colours[colour], split=part) for n in names
                ]
    note = f"The images are built-in drawings that stand in for {style.real}."
    return Photos(classes, colours, records, Pixels(images), Pixels(masks), [note], [])


def pair_counts(seen: np.ndarray, settings: RecipeSettings) -> dict[str, np.ndarray]:
    """Each split's images, shared evenly among its pairs."""
    counts = {}
    for part in PARTS:
        pairs = np.argwhere(seen | (part == "test"))
        total = asked_size(part, settings) or PER_PAIR[part] * len(pairs)
        pairs = np.tile(pairs, (-(-total // len(pairs)), 1))
        counts[part] = np.zeros(seen.shape, np.int64)
        np.add.at(counts[part], tuple(pairs[even_sample(pairs, part, settings)].T), 1)
    return counts


def drawn_fruit(settings: RecipeSettings) -> Photos:
    """Fruit in its own colour: enough of it for each split, once it is recoloured."""
    fruits, semi = len(COLOURS), settings.correlation == "semi"
    counts = {}
    for part in PARTS:
        pairs = fruits * (fruits if part == "test" else 1 + semi)
        each = -(-(asked_size(part, settings) or PER_PAIR[part] * pairs) // pairs)
        counts[part] = np.eye(fruits, dtype=np.int64) * each
    return draw_photos(FRUITS_360, list(COLOURS), list(COLOURS.values()), counts, settings)
