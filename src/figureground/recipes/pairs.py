"""Targets of photographs: which (colour, object) pairs each split shows, and their table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from figureground.core.errors import InputError, some_of
from figureground.core.seeds import random_stream
from figureground.data.batches import Benchmark
from figureground.data.example import Data, Record, Skipped
from figureground.data.frames import frame_data
from figureground.data.pixels import Pixels
from figureground.data.preprocess import Preprocess
from figureground.data.resident import pixel_digest
from figureground.imaging.paste import to_float
from figureground.recipes.pairing import PARTS
from figureground.recipes.settings import RecipeSettings
from figureground.recipes.splits import RecipeSplit, labelled_digest


@dataclass(frozen=True, eq=False, repr=False)
class Photos:
    """Each record has an attribute, a group and a split, and the same row in the tables."""

    classes: list[str]
    attributes: list[str]
    records: list[Record]
    images: Pixels
    masks: Pixels | None
    notes: list[str]
    skipped: list[Skipped]

    @cached_property
    def pairs(self) -> np.ndarray:
        return pairs_of(self.records, self.attributes)

    def rows_of(self, part: str) -> np.ndarray:
        return np.flatnonzero([record.split == part for record in self.records])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PhotoSplit(RecipeSplit):
    photos: Photos
    photo_rows: Tensor
    digest: str

    def to(self, device: torch.device) -> Self:
        moved = super().to(device)
        self.photos.images.load(moved.device)
        return moved

    def _compose(self, rows: Tensor, with_masks: bool) -> tuple[Tensor, Tensor | None]:
        rows, masks = self.photo_rows[rows], self.photos.masks
        images = to_float(self.photos.images.take(rows, self.device))
        return images, to_float(masks.take(rows, self.device)) if masks and with_masks else None

    def groups(self) -> list[str]:
        return [str(self.photos.records[row].group) for row in self.photo_rows.tolist()]


def seen_pairs(attributes: int, objects: int, settings: RecipeSettings) -> np.ndarray:
    """A table of attributes by objects. Object i has colour i and, semi-correlated, i + 1."""
    steps = np.subtract.outer(np.arange(attributes), np.arange(objects)) % objects
    return steps <= (settings.correlation == "semi")


def pairs_of(records: list[Record], attributes: list[str]) -> np.ndarray:
    """N×2: each record's attribute and object."""
    pairs = [(attributes.index(str(record.attribute)), record.label) for record in records]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def shared_out(count: int, shares: Sequence[float], random: np.random.Generator) -> list[str]:
    """A split for each of `count` things, at random and in these shares."""
    bounds = np.rint(np.cumsum(shares) * count)
    return [PARTS[part] for part in np.searchsorted(bounds, random.permutation(count), "right")]


def asked_size(part: str, settings: RecipeSettings) -> int | None:
    return getattr(settings, f"{part}_size")


def even_sample(pairs: np.ndarray, part: str, settings: RecipeSettings) -> np.ndarray:
    """The rows to keep: at most as many as the split may have, taken from each pair in turn."""
    count = asked_size(part, settings) or len(pairs)
    kinds, cells = np.unique(pairs, axis=0, return_inverse=True)
    if count < len(kinds):
        raise InputError(
            f"--{part}-size {count} cannot show each of its {len(kinds)} pairs. Ask for more."
        )
    random, turns = random_stream(settings.data_seed, "sample", part), np.empty(len(pairs))
    for cell in range(len(kinds)):
        members = cells.ravel() == cell
        turns[members] = random.permutation(members.sum())
    return np.sort(np.argsort(turns, kind="stable")[:count])


def read_photos(data: Data, attributes: list[str], size: int) -> Photos:
    frames = frame_data(data, Preprocess(size))
    masks = Pixels(frames.masks) if data.has_masks else None
    tables = frames.records, Pixels(frames.images), masks
    return Photos(data.classes, attributes, *tables, data.notes, frames.skipped)


def read_chosen(
    data: Data, attributes: list[str], seen: np.ndarray, settings: RecipeSettings
) -> Photos:
    """Decode only the images in use: seen pairs outside the test, up to each split's size."""
    chosen = []
    for part in PARTS:
        records = [record for record in data.records if record.split == part]
        pairs = pairs_of(records, attributes)
        rows = np.flatnonzero(seen[tuple(pairs.T)] | (part == "test"))
        chosen += [records[row] for row in rows[even_sample(pairs[rows], part, settings)]]
    return read_photos(replace(data, records=chosen), attributes, settings.size)


def photo_split(photos: Photos, rows: np.ndarray) -> PhotoSplit:
    attributes, labels = torch.from_numpy(photos.pairs[rows].T.copy())
    photo_rows = torch.from_numpy(rows)
    return PhotoSplit(
        labels=labels,
        backgrounds=labels,
        environments=torch.zeros_like(labels),
        attributes=attributes,
        photos=photos,
        photo_rows=photo_rows,
        digest=pixel_digest(photo_rows, photos.images, photos.masks),
    )


def photo_benchmark(
    name: str, photos: Photos, splits: Mapping[str, PhotoSplit] | None = None
) -> Benchmark:
    """Without `splits`, every photograph appears once, as it is."""
    splits = splits or {part: photo_split(photos, photos.rows_of(part)) for part in PARTS}
    if empty := [part for part, split in splits.items() if not len(split)]:
        raise InputError(
            f"--objects leaves {name} no readable image for {some_of(empty)}. Give it more images."
        )
    return Benchmark(
        name=name,
        classes=photos.classes,
        size=photos.images.shape[-1],
        splits=dict(splits),
        has_masks=photos.masks is not None,
        digest=labelled_digest(splits, photos.classes, photos.attributes),
        notes=photos.notes,
        skipped=photos.skipped,
        attributes=photos.attributes,
    )
