"""Labelled images, as every reader and recipe hands them over."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import overload

import numpy as np
from PIL import Image


@dataclass(frozen=True, slots=True)
class Record:
    """What is known of an example without opening its files."""

    name: str  # unique in its data and never an absolute path, since reports show it
    label: int  # index into `Data.classes`
    group: str | None = None
    background: str | None = None
    attribute: str | None = None
    environment: str | None = None
    split: str | None = None  # "train", "val", "test", or the data's own word


@dataclass(frozen=True, slots=True)
class Example:
    image: Image.Image  # RGB and upright
    mask: np.ndarray | None  # bool H×W, true on the object
    label: int
    others: np.ndarray | None = None  # bool H×W, true on any other annotated object
    scene: Image.Image | None = None  # the whole background, known only for composed images


@dataclass(frozen=True, slots=True)
class Skipped:
    file: str
    why: str


class UnreadableExample(Exception):
    """One example cannot be opened. The message says why, without an absolute path."""


@dataclass(frozen=True, repr=False, eq=False)
class Data(Sequence[Example]):
    """A sequence of examples. Pixels are read on each access, so its size costs no memory."""

    name: str
    classes: list[str]
    records: list[Record]
    read: Callable[[Record], Example]  # thread-safe; may raise UnreadableExample
    has_masks: bool
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # assumptions that a report should state
    numbered: bool = False  # the data itself says which number each class has

    def __len__(self) -> int:
        return len(self.records)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> "Data": ...
    def __getitem__(self, index: int | slice) -> "Example | Data":
        if isinstance(index, slice):
            return self.keeping(self.records[index])
        return self.read(self.records[index])

    def keeping(self, records: Iterable[Record]) -> "Data":
        """The same data with only these records; classes and labels stay as they are."""
        return replace(self, records=list(records))

    def __repr__(self) -> str:
        return f"Data({self.name!r}, {len(self)} examples, {len(self.classes)} classes)"


def group_numbers(records: Sequence[Record]) -> np.ndarray:
    """A number from 0 for each record's group; a record without one is a group of its own."""
    numbers: dict[tuple[bool, str], int] = {}
    keys = ((record.group is None, record.group or record.name) for record in records)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def usual_backgrounds(records: Sequence[Record], classes: Sequence[str]) -> dict[str, str]:
    """For each class, the background that it is most often seen with."""
    pairs = Counter((r.label, r.background) for r in records if r.background is not None)
    ranked = sorted(pairs, key=lambda pair: (pairs[pair], pair[1]))
    return {classes[label]: background for label, background in ranked}
