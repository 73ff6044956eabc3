"""Data decoded once into a model's input frame."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image

from figureground.core.errors import InputError
from figureground.core.progress import progress
from figureground.data.example import Data, Record, Skipped, UnreadableExample
from figureground.data.preprocess import Preprocess
from figureground.data.rows import Rows

CHUNK = 64
MAX_READERS = 8


@dataclass(frozen=True)
class Frames:
    """Row i of each table belongs to `records[i]`. Unreadable examples have no row."""

    records: list[Record]
    images: Rows  # 3×S×S
    masks: Rows  # 1×S×S, soft; zero where the example has no mask
    occupied: Rows  # 1×S×S: the object and every other annotated object
    scenes: Rows | None  # 3×S×S whole backgrounds, where every example has one
    has_mask: np.ndarray
    cut: np.ndarray  # share of each object lost to the crop
    skipped: list[Skipped]
    asked: np.ndarray  # examples of each label, the unreadable ones included
    digest: str  # of the framed pixels, masks and class names, in order

    def __len__(self) -> int:
        return len(self.records)

    def chunks(self, size: int) -> Iterator[np.ndarray]:
        """Every row number, in runs of at most `size`."""
        count = len(self)
        return (np.arange(start, min(start + size, count)) for start in range(0, count, size))


@dataclass(frozen=True)
class _Frame:
    record: Record
    image: np.ndarray
    mask: np.ndarray
    occupied: np.ndarray
    scene: np.ndarray | None
    has_mask: bool
    cut: float


def _frame(data: Data, record: Record, preprocess: Preprocess) -> _Frame | Skipped:
    try:
        example = data.read(record)
    except UnreadableExample as error:
        return Skipped(record.name, str(error))

    def planes(picture: Image.Image) -> np.ndarray:
        return np.asarray(preprocess.image(picture)).transpose(2, 0, 1)

    blank = np.zeros((preprocess.size, preprocess.size), np.uint8), 0.0
    mask, cut = blank if example.mask is None else preprocess.mask(example.mask)
    others, _ = blank if example.others is None else preprocess.mask(example.others)
    scene = None if example.scene is None else planes(example.scene)
    occupied = np.maximum(mask, others)
    has_mask = example.mask is not None
    return _Frame(record, planes(example.image), mask[None], occupied[None], scene, has_mask, cut)


def frame_data(data: Data, preprocess: Preprocess, task: str = "Reading images") -> Frames:
    colour, single = ((planes, preprocess.size, preprocess.size) for planes in (3, 1))
    images, masks, occupied, scenes = Rows(colour), Rows(single), Rows(single), Rows(colour)
    records, has_mask, cut, skipped = [], [], [], list(data.skipped)
    digest = hashlib.sha256()
    readers = min(torch.get_num_threads(), MAX_READERS)
    with ThreadPoolExecutor(readers) as pool, progress(task, len(data)) as advance:
        for start in range(0, len(data), CHUNK):
            chunk = data.records[start : start + CHUNK]
            for frame in pool.map(lambda record: _frame(data, record, preprocess), chunk):
                if isinstance(frame, Skipped):
                    skipped.append(frame)
                    continue
                image = np.ascontiguousarray(frame.image)
                images.append(image[None])
                masks.append(frame.mask[None])
                occupied.append(frame.occupied[None])
                if frame.scene is not None:
                    scenes.append(frame.scene[None])
                records.append(frame.record)
                has_mask.append(frame.has_mask)
                cut.append(frame.cut)
                for part in image.data, frame.mask.data, data.classes[frame.record.label]:
                    digest.update(ascii(part).encode() if isinstance(part, str) else part)
            advance(len(chunk))
    if not records:
        cause = f" The first was {skipped[0].file}: {skipped[0].why}" if skipped else ""
        raise InputError(f"No image of {data.name} could be read.{cause}")
    return Frames(
        records=records,
        images=images,
        masks=masks,
        occupied=occupied,
        scenes=scenes if len(scenes) == len(records) else None,
        has_mask=np.array(has_mask),
        cut=np.array(cut),
        skipped=skipped,
        asked=np.bincount([each.label for each in data.records], minlength=len(data.classes)),
        digest=digest.hexdigest(),
    )
