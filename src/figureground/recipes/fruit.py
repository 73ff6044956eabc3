"""`color-fruit`: five fruits in their own colours, tested in each other's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from figureground.core.errors import InputError
from figureground.data.batches import Benchmark
from figureground.imaging.paste import to_bytes, to_float
from figureground.imaging.recolour import recolour, to_lab
from figureground.recipes.drawn_pairs import drawn_fruit
from figureground.recipes.fruit_files import read_fruit
from figureground.recipes.material import digest_of
from figureground.recipes.pairing import PARTS
from figureground.recipes.pairs import (
    Photos,
    PhotoSplit,
    even_sample,
    photo_benchmark,
    photo_split,
    seen_pairs,
)
from figureground.recipes.settings import RecipeSettings
from figureground.recipes.splits import CPU

PIXELS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FruitSplit(PhotoSplit):
    recoloured: Tensor  # bool
    medians: Tensor  # N×3, CIELAB: of the photograph, and of the colour that it gets
    goals: Tensor

    def _compose(self, rows: Tensor, with_masks: bool) -> tuple[Tensor, Tensor | None]:
        images, masks = super()._compose(rows, with_masks=True)
        assert masks is not None
        places = self.recoloured[rows].nonzero()[:, 0]
        if len(places):
            medians, goals = (
                each[rows[places]].to(self.device) for each in (self.medians, self.goals)
            )
            painted = recolour(images[places], masks[places], medians, goals)
            images[places] = to_float(to_bytes(painted))
        return images, masks

    def bare_backgrounds(self, rows: Tensor) -> Tensor:
        return torch.ones(len(rows), *self.photos.images.shape, device=self.device)


def _colours(photos: Photos, rows: np.ndarray) -> list[Tensor]:
    """The CIELAB values of each photograph's fruit, 3×pixels."""
    assert photos.masks is not None
    colours = []
    for chunk in torch.from_numpy(rows).split(
        max(1, PIXELS_AT_ONCE // photos.images.shape[-1] ** 2)
    ):
        lab = to_lab(to_float(photos.images.take(chunk, CPU)))
        masks = photos.masks.take(chunk, CPU)[:, 0]
        inside = masks > masks.amax((1, 2), keepdim=True) // 2
        colours += [image[:, mask] for image, mask in zip(lab, inside, strict=True)]
    return colours


def _median(colours: Tensor) -> Tensor:
    # Rounded, so that the last bits of another processor's arithmetic do not reach the digest.
    return colours.median(1).values.round(decimals=1)


def _photos_of(photos: Photos, rows: np.ndarray, colour: int, fruit: int) -> np.ndarray:
    return rows[(photos.pairs[rows] == (colour, fruit)).all(1)]


def _fruit_colours(photos: Photos) -> Tensor:
    """The median of each fruit over all its training photographs."""
    medians, training = [], photos.rows_of("train")
    for fruit, name in enumerate(photos.classes):
        if not len(rows := _photos_of(photos, training, fruit, fruit)):
            raise InputError(f"--objects has no readable training image of '{name}'. Add some.")
        medians.append(_median(torch.cat(_colours(photos, rows), 1)))
    return torch.stack(medians)


def _split(
    photos: Photos, part: str, shown: np.ndarray, colours: Tensor, settings: RecipeSettings
) -> FruitSplit:
    """A pair that the photographs lack is made by recolouring the fruit's natural ones."""
    own, table = photos.rows_of(part), []
    for colour, fruit in np.argwhere(shown):
        ready = _photos_of(photos, own, colour, fruit)
        table += [(row, colour, fruit) for row in ready]
        if not len(ready):
            table += [(row, colour, fruit) for row in _photos_of(photos, own, fruit, fruit)]
    entries = np.array(table, dtype=np.int64).reshape(-1, 3)
    rows, attributes, _ = entries[even_sample(entries[:, 1:], part, settings)].T.copy()
    recoloured = attributes != photos.pairs[rows, 0]
    medians, goals = torch.zeros(2, len(rows), 3)
    if recoloured.any():
        originals, places = np.unique(rows[recoloured], return_inverse=True)
        medians[recoloured] = torch.stack(list(map(_median, _colours(photos, originals))))[places]
        goals[recoloured] = colours[attributes[recoloured]]
    if settings.keep_lightness:
        goals[:, 0] = medians[:, 0]
    plain = photo_split(photos, rows)
    changes: dict[str, Any] = {
        "attributes": torch.from_numpy(attributes),
        "digest": digest_of(plain.digest, medians, goals),
    }
    return FruitSplit(
        **vars(plain) | changes,
        recoloured=torch.from_numpy(recoloured),
        medians=medians,
        goals=goals,
    )


def fruit_benchmark(name: str, settings: RecipeSettings) -> Benchmark:
    objects = settings.objects
    photos = read_fruit(objects.expanduser(), settings.size) if objects else drawn_fruit(settings)
    seen = seen_pairs(len(photos.classes), len(photos.classes), settings)
    colours = _fruit_colours(photos)
    splits = {
        part: _split(photos, part, seen | (part == "test"), colours, settings) for part in PARTS
    }
    return photo_benchmark(name, photos, splits)
