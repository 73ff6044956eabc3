"""Identical images, kept from standing on both sides of a split."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from figureground.core.errors import InputError
from figureground.data.example import Data, Record, Skipped, group_numbers
from figureground.data.frames import Frames, frame_data
from figureground.data.preprocess import Preprocess
from figureground.data.splitting import infer_groups

LEFT_OUT = "duplicates left out"  # the split of a copy that would flatter its own
FITTED = {"train": "training", "val": "validation"}
CHUNK = 256


class Separated(NamedTuple):
    records: list[Record]  # those given, in their order
    skipped: list[Skipped]
    notes: list[str]


def pixel_digests(frames: Frames) -> list[bytes]:
    """Equal for images that a model cannot tell apart, whatever their files' names and formats."""
    chunks = frames.chunks(CHUNK)
    return [hashlib.sha1(x).digest() for rows in chunks for x in frames.images[rows].numpy()]


def separate(records: Sequence[Record], digests: Sequence[bytes]) -> Separated:
    """Copies of training images leave validation, and copies of either leave the other splits.

    Copies within training, or within validation, join one group, so that no later hold-out parts
    them. Training itself never depends on what another split holds.
    """
    records, skipped = list(records), []
    splits = [record.split or "train" for record in records]
    first: dict[bytes, int] = {}
    for split in FITTED:
        for row, digest in enumerate(digests):
            if splits[row] == split:
                first.setdefault(digest, row)
    twins = []
    for row, digest in enumerate(digests):
        original = first.get(digest, row)
        if splits[original] != splits[row]:
            skipped.append(Skipped(records[row].name, _copy_of(records[original])))
            records[row] = replace(records[row], split=LEFT_OUT, group=None)
        elif original != row:
            twins.append((original, row))
    notes = _left_out(skipped)
    if twins:
        names = [records[row].name for row in twins[0]]
        notes.append(
            f"{len(twins):,} images are duplicates within their split, such as {names[1]} of "
            f"{names[0]}. Each stays with its original when some are held out."
        )
        records = _joined(records, twins)
    return Separated(records, skipped, notes)


def _joined(records: list[Record], twins: list[tuple[int, int]]) -> list[Record]:
    # Once any record has a group, none is inferred from names, so that is done first.
    for split in {records[row].split or "train" for row, _ in twins}:
        rows = [row for row, each in enumerate(records) if (each.split or "train") == split]
        for row, each in zip(rows, infer_groups([records[row] for row in rows]), strict=True):
            if each.group != records[row].group:
                records[row] = replace(each, group=f"{split} {each.group}")
    groups = group_numbers(records).tolist()
    leaders = list(range(len(records)))

    def leader(group: int) -> int:
        while leaders[group] != group:
            leaders[group] = leaders[leaders[group]]
            group = leaders[group]
        return group

    for one, other in twins:
        low, high = sorted((leader(groups[one]), leader(groups[other])))
        leaders[high] = low
    names = {leader(groups[row]): records[row].group or records[row].name for row, _ in twins}
    return [
        replace(record, group=names[leader(group)]) if leader(group) in names else record
        for record, group in zip(records, groups, strict=True)
    ]


def without_leaks(data: Data, preprocess: Preprocess) -> Data:
    """`separate`, for data that is divided before it is decoded."""
    frames = frame_data(data, preprocess, "Looking for duplicates")
    found = separate(frames.records, pixel_digests(frames))
    changed = {record.name: record for record in found.records}
    records = (changed.get(record.name, record) for record in data.records)
    kept = data.keeping(record for record in records if record.split != LEFT_OUT)
    return replace(kept, skipped=data.skipped + found.skipped, notes=data.notes + found.notes)


def without_copies(test: Data, fitted: Frames, preprocess: Preprocess) -> Data:
    """A test that was given apart, less its copies of the images that a model is fitted on."""
    frames = frame_data(test, preprocess, "Looking for duplicates")
    originals = dict(zip(pixel_digests(fitted), fitted.records, strict=True))
    copies = {
        record.name: Skipped(record.name, _copy_of(originals[digest]))
        for record, digest in zip(frames.records, pixel_digests(frames), strict=True)
        if digest in originals
    }
    if len(copies) == len(frames):
        raise InputError(
            f"Every image of {test.name} is also among the training images, so it can test "
            "nothing. Give --test other images, or leave it out to have some held out."
        )
    skipped = list(copies.values())
    kept = test.keeping(record for record in test.records if record.name not in copies)
    return replace(kept, skipped=test.skipped + skipped, notes=test.notes + _left_out(skipped))


def _copy_of(original: Record) -> str:
    return f"it is a copy of the {FITTED[original.split or 'train']} image {original.name}"


def _left_out(copies: list[Skipped]) -> list[str]:
    return [
        f"{len(copies):,} validation or test images were left out as duplicates, which would "
        f"flatter the model. The first was {first.file}: {first.why}."
        for first in copies[:1]
    ]
