"""Data decoded once into a model's input frame."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from figureground.core.cache import Arrays, Cache, key_of
from figureground.core.errors import InputError
from figureground.core.progress import progress
from figureground.data.example import Data, Record, Skipped, UnreadableExample
from figureground.data.fingerprints import fingerprint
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


def _decode(data: Data, record: Record, preprocess: Preprocess) -> Arrays:
    """The image, and whichever of mask, cut, others and scene the example has."""
    example = data.read(record)
    frame: Arrays = {}
    for name, picture in ("image", example.image), ("scene", example.scene):
        if picture is not None:
            frame[name] = np.asarray(preprocess.image(picture)).transpose(2, 0, 1).copy()
    if example.mask is not None:
        frame["mask"], cut = preprocess.mask(example.mask)
        frame["cut"] = np.array(cut, float)
    if example.others is not None:
        frame["others"], _ = preprocess.mask(example.others)
    return frame


def _frame(data: Data, record: Record, preprocess: Preprocess, cache: Cache) -> Arrays | Skipped:
    source = fingerprint(data.read, record, cache)
    key = source and key_of("frame", source, repr(preprocess))
    if key and (frame := cache.get(key)):
        return frame
    try:
        frame = _decode(data, record, preprocess)
    except UnreadableExample as error:
        return Skipped(record.name, str(error))
    if key and source == fingerprint(data.read, record, cache):  # unchanged while it was read
        cache.put(key, frame)
    return frame


def frame_data(
    data: Data, preprocess: Preprocess, task: str = "Reading images", cache: Cache | None = None
) -> Frames:
    """Files whose bytes were put in this frame before are not decoded again."""
    read = partial(_frame, data, preprocess=preprocess, cache=cache or Cache())
    blank = np.zeros((preprocess.size, preprocess.size), np.uint8)
    colour, single = ((planes, preprocess.size, preprocess.size) for planes in (3, 1))
    images, masks, occupied, scenes = Rows(colour), Rows(single), Rows(single), Rows(colour)
    records, has_mask, cut, skipped = [], [], [], list(data.skipped)
    digest = hashlib.sha256()
    readers = min(torch.get_num_threads(), MAX_READERS)
    with ThreadPoolExecutor(readers) as pool, progress(task, len(data)) as advance:
        for start in range(0, len(data), CHUNK):
            chunk = data.records[start : start + CHUNK]
            for record, frame in zip(chunk, pool.map(read, chunk), strict=True):
                if isinstance(frame, Skipped):
                    skipped.append(frame)
                    continue
                image, mask = frame["image"], frame.get("mask", blank)
                images.append(image[None])
                masks.append(mask[None, None])
                occupied.append(np.maximum(mask, frame.get("others", blank))[None, None])
                if "scene" in frame:
                    scenes.append(frame["scene"][None])
                records.append(record)
                has_mask.append("mask" in frame)
                cut.append(float(frame.get("cut", 0)))
                for part in image.data, mask.data, ascii(data.classes[record.label]).encode():
                    digest.update(part)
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
