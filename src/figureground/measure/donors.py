"""The backgrounds that objects are moved onto."""

import functools
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from figureground.core.cache import Arrays, Cache, key_of
from figureground.core.progress import progress
from figureground.data.example import group_numbers, usual_backgrounds
from figureground.data.fingerprints import content_of
from figureground.data.frames import Frames
from figureground.data.rows import Rows
from figureground.imaging.fill import remove_and_fill
from figureground.imaging.paste import to_bytes, to_float

GRID = 8  # donors are compared on a grid of this side
CHUNK = 16
PARTS = "pixels", "holes", "looks"


@dataclass(frozen=True)
class Donors:
    """Row i is the background of audited image i; any outside backgrounds follow."""

    pixels: Rows
    files: list[str]
    names: list[str]  # of the background classes
    classes: np.ndarray  # per row, an index into `names`
    groups: np.ndarray
    usable: np.ndarray  # false where an object may remain in the picture
    own_classes: np.ndarray  # per label, its own background class
    uniform_classes: np.ndarray  # the classes that a uniform draw ranges over
    holes: np.ndarray  # uint8 rows × cells: how much of each cell is fill
    looks: np.ndarray  # uint8 rows × 5 × cells: colour, and texture down and across
    open_ground: np.ndarray  # uint8 images × cells: how much of each cell the object leaves

    def fill_around(self, images: np.ndarray, donors: np.ndarray) -> np.ndarray:
        """The share of fill in what shows of each donor around each image's object."""
        ground = self.open_ground[images].astype(np.float32)
        return (ground * self.holes[donors]).sum(-1) / np.maximum(255 * ground.sum(-1), 1)

    def unlikeness(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The mean difference in look, from 0 to 1, judged where both show real scene."""
        real = (256.0 - np.maximum(self.holes[first], self.holes[second])) ** 2
        gaps = np.abs(self.looks[first].astype(np.int16) - self.looks[second]).max(1)
        return (gaps * real).sum(1) / real.sum(1) / 255


def _cells(maps: Tensor) -> np.ndarray:
    return to_bytes(F.adaptive_avg_pool2d(maps, GRID)).flatten(2).cpu().numpy()


def _looks(backgrounds: Tensor) -> np.ndarray:
    grey = backgrounds.mean(1, keepdim=True)
    # Most of the brightness is taken out: shadows on one backdrop do not make it another.
    colour = F.adaptive_avg_pool2d(backgrounds, GRID)
    colour = colour - 0.7 * colour.mean(1, keepdim=True) + 0.35
    maps = colour, grey.diff(dim=2).abs_(), grey.diff(dim=3).abs_()
    return np.concatenate([_cells(part) for part in maps], 1)


def _described(backgrounds: Tensor, holes: Tensor) -> list[Arrays]:
    parts = to_bytes(backgrounds).cpu().numpy(), _cells(holes)[:, 0], _looks(backgrounds)
    return [dict(zip(PARTS, each, strict=True)) for each in zip(*parts, strict=True)]


@functools.cache
def _filling_code() -> str:
    files = inspect.getfile(remove_and_fill), inspect.getfile(to_bytes), __file__
    return key_of(torch.__version__, *(content_of(Path(file)) for file in files))


def _clear(frames: Frames, rows: np.ndarray, device: torch.device, cache: Cache) -> list[Arrays]:
    """Each row's background. Pixels that were cleared before are not cleared again."""
    if frames.scenes is not None:
        backgrounds = to_float(frames.scenes[rows].to(device))
        return _described(backgrounds, torch.zeros_like(backgrounds[:, :1]))
    tables = [table[rows] for table in (frames.images, frames.masks, frames.occupied)]
    keys = [
        key_of("fill", _filling_code(), device.type, *(part.numpy() for part in parts))
        for parts in zip(*tables, strict=True)
    ]
    found = {place: cleared for place, key in enumerate(keys) if (cleared := cache.get(key))}
    if missing := [place for place in range(len(rows)) if place not in found]:
        images, masks, occupied = (table[missing].to(device) for table in tables)
        filled = _described(*remove_and_fill(to_float(images), masks, occupied - masks))
        for place, cleared in zip(missing, filled, strict=True):
            cache.put(keys[place], found.setdefault(place, cleared))
    return [found[place] for place in range(len(rows))]


def gather_donors(
    frames: Frames,
    classes: Sequence[str],
    sound_masks: np.ndarray,
    usual: Mapping[str, str],
    device: torch.device,
    outside: Frames | None = None,
    cache: Cache | None = None,
) -> Donors:
    """Clear every image of its objects, and sort the results into background classes.

    `usual` names each class's background in training, where that is known. With `outside`
    backgrounds, uniform draws come from them alone, and so do own-class draws where one of their
    folders has the own class's name.
    """
    cache = cache or Cache()
    sources = [frames] if outside is None else [frames, outside]
    pixels, open_ground = Rows(frames.images.shape), []
    holes, looks = list[np.ndarray](), list[np.ndarray]()
    with progress("Removing objects", sum(map(len, sources))) as advance:
        for source in sources:
            for rows in source.chunks(CHUNK):
                cleared = _clear(source, rows, device, cache)
                parts = {name: np.stack([each[name] for each in cleared]) for name in PARTS}
                pixels.append(parts["pixels"])
                holes.append(parts["holes"])
                looks.append(parts["looks"])
                open_ground.append(255 - _cells(to_float(source.masks[rows].to(device)))[:, 0])
                advance(len(rows))

    present = {record.background for record in frames.records}
    own = usual_backgrounds(frames.records, classes)
    own |= {name: background for name, background in usual.items() if background in present}
    own_names = [own.get(name, name) for name in classes]
    keys = [(False, r.background or own_names[r.label]) for r in frames.records]
    others = [] if outside is None else outside.records
    keys += [(True, record.background or "") for record in others]
    distinct = sorted({*keys, *((False, name) for name in own_names)})
    numbers = {key: number for number, key in enumerate(distinct)}
    donor_classes = np.array([numbers[key] for key in keys])
    usable = np.concatenate([sound_masks, np.ones(len(others), bool)])
    uniform = slice(len(frames), None) if others else slice(None)
    return Donors(
        pixels=pixels,
        files=[record.name for record in (*frames.records, *others)],
        names=[name for _, name in distinct],
        classes=donor_classes,
        groups=np.concatenate(
            [group_numbers(frames.records), len(frames) + np.arange(len(others))]
        ),
        usable=usable,
        own_classes=np.array([numbers.get((True, n), numbers[False, n]) for n in own_names]),
        uniform_classes=np.unique(donor_classes[uniform][usable[uniform]]),
        holes=np.concatenate(holes),
        looks=np.concatenate(looks),
        open_ground=np.concatenate(open_ground)[: len(frames)],
    )
