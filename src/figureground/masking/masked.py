"""A mask for every example of some data, made once and read from the cache from then on."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import torch

from figureground.core.errors import InputError
from figureground.core.progress import progress
from figureground.data.example import Data, Example, Record, UnreadableExample
from figureground.data.frames import MAX_READERS
from figureground.masking.makers import Maker, Picture
from figureground.masking.store import MaskCache, load_outline, save_outline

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
    scores: dict[str, Score]  # by record name; an unreadable example has none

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
    scores = data.read.scores if isinstance(data.read, MadeMasks) else {}
    return [(record, scores[record.name]) for record in data.records if record.name in scores]


class _Opened(NamedTuple):
    name: str
    picture: Picture
    place: Path
    quality: float | None  # known if the cache has its mask


def _opened(data: Data, cache: MaskCache) -> Iterator[_Opened | str]:
    """Each example in turn, or why it cannot be read."""

    def open_one(record: Record) -> _Opened | str:
        try:
            picture = _picture_of(data.read(record))
        except UnreadableExample as error:
            return f"{record.name}: {error}"
        place = cache.place_of(picture)
        cached = load_outline(place)
        return _Opened(record.name, picture, place, None if cached is None else cached.quality)

    readers = min(torch.get_num_threads(), MAX_READERS)
    with ThreadPoolExecutor(readers) as pool:
        for start in range(0, len(data), readers):
            yield from pool.map(open_one, data.records[start : start + readers])


def make_masks(data: Data, maker: Maker) -> Data:
    """The data with the maker's masks. Any that it had are the maker's guides."""
    cache, scores, failure = MaskCache(maker), {}, ""
    waiting: list[_Opened] = []

    def outline_waiting() -> None:
        try:
            outlines = maker([each.picture for each in waiting])
        except torch.OutOfMemoryError as error:
            raise InputError(
                "The device ran out of memory while making masks. Those made so far are kept: run "
                "`figureground masks` with a smaller --batch-size, or give --device cpu."
            ) from error
        for each, outline in zip(waiting, outlines, strict=True):
            save_outline(each.place, outline)
            scores[each.name] = Score(outline.quality, each.picture.guide is not None)
        waiting.clear()

    with progress("Making masks", len(data)) as advance:
        for each in _opened(data, cache):
            if isinstance(each, str):
                failure = failure or f" The first was {each}"
            elif each.quality is not None:
                scores[each.name] = Score(each.quality, each.picture.guide is not None)
            else:
                waiting.append(each)
                pixels = sum(one.picture.image.width * one.picture.image.height for one in waiting)
                if len(waiting) == maker.batch_size or pixels > MOST_PIXELS_WAITING:
                    outline_waiting()
            advance(1)
        if waiting:
            outline_waiting()
    if not scores:
        raise InputError(f"No image of {data.name} could be read.{failure}")
    return replace(data, read=MadeMasks(data.read, cache, scores), has_masks=True)
