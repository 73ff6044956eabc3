"""Whole photographs and the objects marked on each, as every annotation format is read."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from figureground.core.errors import InputError
from figureground.data.example import Skipped, UnreadableExample
from figureground.data.files import shown_path
from figureground.data.masks import fit_mask, same_shape
from figureground.data.names import is_background, spelled_twice
from figureground.data.pictures import (
    MAX_PIXELS,
    TOO_LARGE,
    Opened,
    as_rgb,
    open_picture,
    upright,
    upright_size,
)
from figureground.data.readers.outlines import Joined, Outline

ONLY_BOX = "it has no outline"
TOO_FEW_POINTS = "its polygon has fewer than three points"


@dataclass(slots=True, eq=False)
class Annotation:
    id: int | str
    category: str
    crowd: bool  # or another region that is neither an example nor background
    area: float  # in pixels, as the file states it; measured where it does not
    outline: Outline = field(repr=False)
    only_box: str = ""  # why `outline` is just its box, if it is


@dataclass(slots=True, eq=False)
class Photograph:
    id: int | str
    name: str  # as a report may show it, never absolute
    width: int  # of the frame that the annotations are in
    height: int
    path: str = ""
    split: str | None = None
    annotations: list[Annotation] = field(default_factory=list, repr=False)
    open: Callable[[str], Opened] = field(default=open_picture, repr=False)

    def marked(self) -> list[Annotation]:
        """All but the annotations that outline the background itself."""
        return [each for each in self.annotations if not is_background(each.category)]

    def checked_size(self) -> tuple[int, int]:
        if self.width * self.height > MAX_PIXELS:
            raise UnreadableExample(TOO_LARGE)
        return self.width, self.height

    def mask(self, annotation: Annotation) -> np.ndarray:
        """Bool, at the stated height and width. Raises UnreadableExample."""
        return annotation.outline.mask(*self.checked_size())

    def load(self) -> Opened:
        """The upright photograph, and the turn its masks need if drawn on it as stored."""
        stated, (stored, turn) = self.checked_size(), self.open(self.path)
        image = as_rgb(upright(stored, turn))
        if same_shape(image.size, stated):
            return image, None
        if same_shape(stored.size, stated):
            return image, turn
        raise UnreadableExample(
            f"it is {image.width}×{image.height}, but was annotated at {stated[0]}×{stated[1]}"
        )

    def cut_out(self, annotation: Annotation) -> tuple[Image.Image, np.ndarray]:
        """The whole upright photograph, and one annotation's mask aligned with it."""
        image, turn = self.load()
        return image, aligned(self.mask(annotation), turn, image.size)


@dataclass(frozen=True, eq=False, repr=False)
class Annotated:
    categories: list[str]  # each name once
    photographs: list[Photograph]
    skipped: list[Skipped]
    notes: list[str] = field(default_factory=list)
    numbered: bool = False  # the categories have only numbers, which are their places


def aligned(mask: np.ndarray, turn: Image.Transpose | None, size: tuple[int, int]) -> np.ndarray:
    """A mask from `Photograph.mask`, in the frame of the image from `Photograph.load`."""
    if turn is not None:
        mask = np.asarray(Image.fromarray(mask).convert("L").transpose(turn)) > 0
    return fit_mask(mask, size)


def categories_in(photographs: Iterable[Photograph], listed: Iterable[str] = ()) -> list[str]:
    """The listed classes in their order, then any others that are in use, sorted."""
    used = {a.category: photo.name for photo in photographs for a in photo.marked() if not a.crowd}
    listed = list(listed)
    if not listed and (pair := spelled_twice(sorted(used))):  # typed anew for each object
        one, other = (f"{name!r} in {used[name]}" for name in pair)
        raise InputError(
            f"The annotations have the label {one} and {other}. Spell them alike, or rename one if "
            "they are two classes."
        )
    return list(dict.fromkeys([*listed, *sorted(used)]))


def merged(root: Path, parts: Sequence[tuple[str | None, Annotated]]) -> Annotated:
    """Parts that were annotated apart, each with its split. Names become paths from `root`."""
    photographs, skipped = [], []
    for split, part in parts:
        for photograph in part.photographs:
            photograph.name = name_in(root, photograph.path)
            photograph.split = split or photograph.split
            photographs.append(photograph)
        where = f"{split}: " if split else ""
        skipped += [Skipped(where + each.file, each.why) for each in part.skipped]
    categories = list(dict.fromkeys(name for _, part in parts for name in part.categories))
    numbered = all(part.numbered for _, part in parts)
    notes = list(dict.fromkeys(note for _, part in parts for note in part.notes))
    return Annotated(categories, photographs, skipped, notes, numbered)


def name_in(root: Path, path: str | Path) -> str:
    return shown_path(os.path.abspath(path), Path(os.path.abspath(root)))  # noqa: PTH100


@contextmanager
def uncollected() -> Iterator[None]:
    """An index has no cycles, and the collector's passes over it double the time to build it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@contextmanager
def malformed(where: object, remedy: str) -> Iterator[None]:
    """Turns a missing or ill-formed value in an annotation file into one message."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        fault = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(f"{where}: {fault}. {remedy}") from error


def number(text: object) -> float:
    """Also with the decimal comma that tools write under some languages' settings."""
    try:
        return float(text.replace(",", ".") if isinstance(text, str) else text)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise ValueError(f"{str(text)[:40]!r} is not a number") from None


def stated_size(width: object, height: object, image: str | bytes) -> tuple[int, int]:
    """Some tools leave the size out, or write zeros; the image then gives it."""
    across, down = (int(number(str(side or "").strip() or 0)) for side in (width, height))
    if max(across, down) >= 2**31:
        raise ValueError(f"its size is {across:.3g}×{down:.3g}")
    return (across, down) if min(across, down) > 0 else upright_size(image)


class Shape(NamedTuple):
    """One thing drawn in an annotation tool."""

    label: str
    outline: Outline | str  # or why it is none
    is_box: bool = False
    group: object = None  # shapes of one label and group are parts of one object
    crowd: bool = False
    erases: bool = False  # it cuts into the objects drawn before it


def attach(photograph: Photograph, shapes: Sequence[Shape]) -> list[Skipped]:
    """Add the objects that the shapes make up, each numbered by its first shape's place."""
    objects: dict[object, tuple[int, Shape, list[tuple[Outline, bool]], list[Outline]]] = {}
    skipped = []
    for place, shape in enumerate(shapes, 1):
        if isinstance(shape.outline, str):
            skipped.append(Skipped(f"{photograph.name}#{place}", shape.outline))
        elif shape.erases:
            for _, _, parts, _ in objects.values():
                parts += [(shape.outline, False)] if parts else []
        else:
            key = place if shape.group is None else (shape.label, str(shape.group))
            _, _, parts, boxes = objects.setdefault(key, (place, shape, [], []))
            if shape.is_box:
                boxes.append(shape.outline)
            else:
                parts.append((shape.outline, True))
    for place, first, parts, boxes in objects.values():
        drawn = parts or [(box, True) for box in boxes]
        outline = drawn[0][0] if len(drawn) == 1 else Joined(drawn)
        only_box = "" if parts else ONLY_BOX
        photograph.annotations.append(
            Annotation(place, first.label, first.crowd, outline.area(), outline, only_box)
        )
    return skipped
