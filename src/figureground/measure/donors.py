"""The backgrounds that objects are moved onto."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from figureground.core.progress import progress
from figureground.data.example import group_numbers, usual_backgrounds
from figureground.data.frames import Frames
from figureground.data.rows import Rows
from figureground.imaging.fill import remove_and_fill
from figureground.imaging.paste import to_bytes, to_float

GRID = 8  # donors are compared on a grid of this side
CHUNK = 16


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


def _clear(frames: Frames, rows: np.ndarray, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """Backgrounds, their holes and the objects' masks."""
    masks, occupied = frames.masks[rows].to(device), frames.occupied[rows].to(device)
    if frames.scenes is not None:
        backgrounds = to_float(frames.scenes[rows].to(device))
        return backgrounds, torch.zeros_like(backgrounds[:, :1]), to_float(masks)
    images = to_float(frames.images[rows].to(device))
    return *remove_and_fill(images, masks, occupied - masks), to_float(masks)


def gather_donors(
    frames: Frames,
    classes: Sequence[str],
    sound_masks: np.ndarray,
    usual: Mapping[str, str],
    device: torch.device,
    outside: Frames | None = None,
) -> Donors:
    """Clear every image of its objects, and sort the results into background classes.

    `usual` names each class's background in training, where that is known. With `outside`
    backgrounds, uniform draws come from them alone, and so do own-class draws where one of their
    folders has the own class's name.
    """
    sources = [frames] if outside is None else [frames, outside]
    pixels, holes, looks, open_ground = Rows(frames.images.shape), [], [], []
    with progress("Removing objects", sum(map(len, sources))) as advance:
        for source in sources:
            for rows in source.chunks(CHUNK):
                backgrounds, hole, masks = _clear(source, rows, device)
                pixels.append(to_bytes(backgrounds))
                holes.append(_cells(hole)[:, 0])
                looks.append(_looks(backgrounds))
                open_ground.append(255 - _cells(masks)[:, 0])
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
