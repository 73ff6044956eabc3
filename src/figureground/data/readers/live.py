"""A live torch `Dataset`, or any sequence of labelled images."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps
from torch.utils.data import Subset

from figureground.core.errors import InputError
from figureground.core.progress import progress
from figureground.core.shortages import out_of_memory
from figureground.data.example import Data, Example, Record, Skipped, UnreadableExample
from figureground.data.files import Files, display_name, printable
from figureground.data.masks import with_mask
from figureground.data.names import number_classes
from figureground.data.pictures import as_rgb
from figureground.data.readers.items import (
    FORMS,
    Item,
    image_picture,
    mask_picture,
    unpack,
    white_level,
)

RANGE_SAMPLE = 32
MAX_NUMBER = 100_000  # a larger label is an id, not the index of an output


def read_dataset(dataset: Any, wants_files: bool = False) -> Data:
    """`wants_files` reads an ImageFolder's files even if it has a transform."""
    if not (hasattr(dataset, "__getitem__") and hasattr(dataset, "__len__")):
        hint = "its .dataset" if hasattr(dataset, "dataset") else "a path, or an indexable Dataset"
        hint += ", loaded without streaming" * hasattr(dataset, "features")
        raise InputError(f"Cannot read data from a {type(dataset).__name__}. Give {hint}.")
    base, indices = dataset, list(range(len(dataset)))
    while isinstance(base, Subset):
        indices = [int(base.indices[index]) for index in indices]
        base = base.dataset
    if not indices:
        raise InputError(f"The data set is empty. {FORMS}")
    given = getattr(dataset, "classes", getattr(base, "classes", None))
    classes = None if given is None else [printable(str(name)) for name in given]
    names = _names(base, indices)
    if classes and _is_plain_folder(base) and (wants_files or base.transform is None):
        return _from_files(base, dict(zip(names, indices, strict=True)), classes)
    return read_items(dataset, names, classes)


def _is_plain_folder(dataset: Any) -> bool:
    """Whether items are just its files and their folders' labels, but for a transform."""
    return (
        type(dataset).__getitem__.__qualname__ == "DatasetFolder.__getitem__"
        and dataset.target_transform is None
        and getattr(dataset.loader, "__name__", "") in ("default_loader", "pil_loader")
    )


def _names(dataset: Any, indices: list[int]) -> list[str]:
    if all(hasattr(dataset, part) for part in ("root", "samples", "loader")):
        files = (os.path.relpath(dataset.samples[index][0], dataset.root) for index in indices)
        names = [printable(file.replace(os.sep, "/")) for file in files]
        if len(set(names)) == len(names):
            return names
    return [f"item {place}" for place in range(len(indices))]


def _from_files(folder: Any, index_of: dict[str, int], classes: list[str]) -> Data:
    samples = {name: folder.samples[index] for name, index in index_of.items()}
    records = [Record(name, int(label)) for name, (_, label) in samples.items()]
    files = Files({name: os.fspath(file) for name, (file, _) in samples.items()}, {})
    unused = "The data set's transform is not applied, so that images and masks stay aligned."
    notes = [] if folder.transform is None else [unused]
    return Data(
        display_name(Path(folder.root)), classes, records, files, False, notes=notes, numbered=True
    )


def _fetch(dataset: Any, index: int) -> Item:
    try:
        item = dataset[index]
    except Exception as error:  # the user's code; its message may hold an absolute path
        if out_of_memory(error):
            raise
        raise UnreadableExample(f"the data set raised {type(error).__name__}") from error
    return unpack(item)


def read_items(dataset: Any, names: list[str], classes: list[str] | None) -> Data:
    """Labels are known only by fetching every item, so this passes over the data once."""
    labels, skipped, sample, has_masks, failure = {}, [], [], False, None
    stride = len(names) // RANGE_SAMPLE + 1
    with progress("Reading labels", len(names)) as advance:
        for index, name in enumerate(names):
            try:
                item = _fetch(dataset, index)
            except UnreadableExample as error:
                skipped.append(Skipped(name, str(error)))
                failure = failure or error.__cause__
            else:
                if index % stride == 0 and not isinstance(item.image, Image.Image):
                    sample.append(item.image)
                labels[index], has_masks = item.label, has_masks or item.mask is not None
            advance(1)
    if not labels:
        raise InputError(f"No item of the data set can be read: {failure!r}.") from failure
    classes, numbers = number_labels(list(labels.values()), classes)
    records = [Record(names[index], n) for index, n in zip(labels, numbers, strict=True)]
    read = Items(dataset, {names[index]: index for index in labels}, white_level(sample))
    return Data(type(dataset).__name__, classes, records, read, has_masks, skipped, numbered=True)


def number_labels(
    labels: Sequence[int | str], classes: list[str] | None
) -> tuple[list[str], list[int]]:
    """The classes, where they are not given, and each label's index among them."""
    if strange := [label for label in labels if not isinstance(label, int | float | str)]:
        raise InputError(f"A label must be one class number or name, not {str(strange[0])[:60]}.")
    numbers = [label for label in labels if isinstance(label, int) and 0 <= label < MAX_NUMBER]
    if classes is None and len(numbers) == len(labels):
        classes = [str(number) for number in range(max(numbers) + 1)]
    if classes is None:
        classes, index_of = number_classes(map(str, labels))
        return classes, [index_of[str(label)] for label in labels]
    known: dict[int | str, int] = {name: index for index, name in enumerate(classes)}
    known.update({index: index for index in range(len(classes))})
    if strays := [label for label in labels if label not in known]:
        raise InputError(
            f"The data set gives the label {strays[0]!r}, but its .classes has {len(classes)} "
            f"names. A label must be one of them, or a number from 0 to {len(classes) - 1}."
        )
    return classes, [known[label] for label in labels]


@dataclass(frozen=True)
class Items:
    """Reads a record from the item at its index."""

    dataset: Any
    index_of: dict[str, int]
    white: int
    # A data set may hold one open file or generator, and was not written for threads.
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, record: Record) -> Example:
        with self.lock:
            image, mask, _ = _fetch(self.dataset, self.index_of[record.name])
            image, mask = _loaded(image), _loaded(mask)
        picture = image if isinstance(image, Image.Image) else image_picture(image, self.white)
        example = Example(as_rgb(picture), None, record.label)
        if mask is None:
            return example
        return with_mask(example, mask if isinstance(mask, Image.Image) else mask_picture(mask))


def _loaded(value: Any) -> Any:
    """A Pillow image decoded and upright, since it may still be only an open file."""
    if not isinstance(value, Image.Image):
        return value
    try:
        picture = ImageOps.exif_transpose(value)
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many kinds on damaged files
        raise UnreadableExample(f"it cannot be decoded ({type(error).__name__})") from error
    picture.format = value.format
    return picture
