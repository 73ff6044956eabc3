"""A mask for every example of some data, made once and read from the cache from then on."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import torch

from figureground.core.errors import InputError
from figureground.core.memory import reusing_memory
from figureground.core.progress import progress
from figureground.core.shortages import OutOfMemory, out_of_memory
from figureground.data.example import Data, Example, Record, UnreadableExample
from figureground.data.fingerprints import Sources, fingerprint, sources_of
from figureground.data.frames import MAX_READERS
from figureground.masking.makers import Maker, Outline, Picture
from figureground.masking.store import Made, MaskCache, MaskIndex, load_outline, save_outline

DOUBTFUL_BELOW = 0.35
MOST_PIXELS_WAITING = 100_000_000


class Score(NamedTuple):
    quality: float
    guided: bool

    @property
    def doubtful(self) -> bool:
        return self.quality < DOUBTFUL_BELOW


def _picture_of(example: Example) -> Picture:
    guided = example.mask is not None and example.mask.any()
    return Picture(example.image, example.mask if guided else None)


@dataclass(frozen=True)
class MadeMasks:
    """Reads an example with its made mask, which is found by the pixels and never by the name."""

    source: Callable[[Record], Example]
    cache: MaskCache
    made: dict[str, Made]  # by record name; an unreadable example has none

    def sources(self, record: Record) -> Sources | None:
        inner, made = sources_of(self.source, record), self.made.get(record.name)
        return None if inner is None or made is None else [*inner, b"made mask", made.place]

    def __call__(self, record: Record) -> Example:
        example = self.source(record)
        outline = load_outline(self.cache.place_of(_picture_of(example)))
        if outline is None:
            raise UnreadableExample(
                "it changed after its mask was made; run again, without any random transform"
            )
        others = None if example.others is None else example.others & ~outline.mask
        return replace(example, mask=outline.mask if outline.mask.any() else None, others=others)


def scores_of(data: Data) -> list[tuple[Record, Score]]:
    """Empty unless the data's masks were made by `make_masks`."""
    made = data.read.made if isinstance(data.read, MadeMasks) else {}
    found = ((record, made.get(record.name)) for record in data.records)
    return [(record, Score(mask.quality, mask.guided)) for record, mask in found if mask]


class _Unmasked(NamedTuple):
    picture: Picture
    place: Path
    source: str | None  # the fingerprint of its files


def _opened(
    data: Data, cache: MaskCache, index: MaskIndex
) -> Iterator[tuple[str, Made | _Unmasked | str]]:
    """Each example's name, with its mask if there is one, its picture, or why it is unreadable."""

    def open_one(record: Record) -> tuple[str, Made | _Unmasked | str]:
        source = fingerprint(data.read, record, index.cache)
        if source and (made := index.find(source)):
            return record.name, made
        try:
            picture = _picture_of(data.read(record))
        except UnreadableExample as error:
            return record.name, str(error)
        if source != fingerprint(data.read, record, index.cache):  # it changed while it was read
            source = None
        unmasked = _Unmasked(picture, cache.place_of(picture), source)
        cached = load_outline(unmasked.place)
        return record.name, unmasked if cached is None else _noted(unmasked, cached, index)

    readers = min(torch.get_num_threads(), MAX_READERS)
    with ThreadPoolExecutor(readers) as pool:
        for start in range(0, len(data), readers):
            yield from pool.map(open_one, data.records[start : start + readers])


def _noted(example: _Unmasked, outline: Outline, index: MaskIndex) -> Made:
    made = Made(example.place, float(outline.quality), example.picture.guide is not None)
    if example.source:
        index.add(example.source, made)
    return made


def make_masks(data: Data, maker: Maker) -> Data:
    """The data with the maker's masks. Any that it had are the maker's guides."""
    cache, made, failure = MaskCache(maker), dict[str, Made](), ""
    index = MaskIndex(cache)
    waiting: list[tuple[str, _Unmasked]] = []

    def outline_waiting() -> None:
        try:
            outlines = maker([each.picture for _, each in waiting])
        except Exception as error:
            if not out_of_memory(error):
                raise
            raise OutOfMemory(
                "The device ran out of memory while making masks. Those made so far are kept: run "
                "`figureground masks` with a smaller --batch-size, or give --device cpu."
            ) from error
        for (name, each), outline in zip(waiting, outlines, strict=True):
            save_outline(each.place, outline)
            made[name] = _noted(each, outline, index)
        waiting.clear()

    with reusing_memory(), progress("Making masks", len(data)) as advance:
        for name, each in _opened(data, cache, index):
            if isinstance(each, str):
                failure = failure or f" The first was {name}: {each}"
            elif isinstance(each, Made):
                made[name] = each
            else:
                waiting.append((name, each))
                pixels = sum(math.prod(one.picture.image.size) for _, one in waiting)
                if len(waiting) == maker.batch_size or pixels > MOST_PIXELS_WAITING:
                    outline_waiting()
            advance(1)
        if waiting:
            outline_waiting()
    if not made:
        raise InputError(f"No image of {data.name} could be read.{failure}")
    return replace(data, read=MadeMasks(data.read, cache, made), has_masks=True)
