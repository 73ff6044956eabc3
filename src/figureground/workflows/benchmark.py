"""From any DATA to the splits that training consumes."""

import hashlib
from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch

from figureground.core.errors import InputError, some_of
from figureground.data.attributes import number_attributes, with_seen_validation
from figureground.data.batches import Benchmark, Split
from figureground.data.duplicates import LEFT_OUT, pixel_digests, separate
from figureground.data.example import Data, Record, Skipped, usual_backgrounds
from figureground.data.frames import frame_data
from figureground.data.near_copies import near_copies
from figureground.data.pixels import Pixels
from figureground.data.preprocess import Preprocess
from figureground.data.resident import FrameSplit, classes_of_backgrounds
from figureground.data.splitting import hold_out, infer_groups


def _by_pair(records: list[Record]) -> list[Record]:
    """With pairs for classes, so that holding out leaves every pair in training."""
    numbers: dict[tuple[int, str | None], int] = {}
    return [
        replace(each, label=numbers.setdefault((each.label, each.attribute), len(numbers)))
        for each in infer_groups(records)
    ]


def with_splits(name: str, records: list[Record], val_share: float, seed: int) -> list[Record]:
    """Rows without a split are for training, and give up a validation split if there is none."""
    records = [each if each.split else replace(each, split="train") for each in records]
    training = [row for row, each in enumerate(records) if each.split == "train"]
    if len({records[row].label for row in training}) < 2:
        splits = some_of(sorted({str(each.split) for each in records}))
        raise InputError(
            f"{name} has training images of fewer than two classes. Its splits are {splits}, and "
            "only 'train', or images with no split, are trained on."
        )
    splits_of_group = defaultdict(set)
    for each in records:
        if each.group is not None:
            splits_of_group[each.group].add(each.split)
    if shared := [
        key for key, seen in splits_of_group.items() if "train" in seen and seen - {"train"}
    ]:
        raise InputError(
            f"In {name}, the groups {some_of(shared)} are both in training and in another split, "
            "which would flatter its accuracy. Put each group in one split."
        )
    if all(each.split != "val" for each in records):
        candidates = [records[row] for row in training]
        if all(each.attribute for each in candidates):
            candidates = _by_pair(candidates)
        held = hold_out(candidates, val_share, seed)
        if not held.any():
            raise InputError(
                f"{name} has no validation split, and too few images or groups to hold one out. "
                "Every class must keep a group to train on, so leave out rare ones with --exclude, "
                "or add images."
            )
        for row in np.array(training)[held]:
            records[row] = replace(records[row], split="val")
    return records


def benchmark_of(
    data: Data, preprocess: Preprocess, *, val_share: float, seed: int, masked_only: bool = False
) -> Benchmark:
    """Decode `data` once. `masked_only` leaves images without a mask out of training."""
    frames = frame_data(data, preprocess)
    distinct = separate(frames.records, pixel_digests(frames))
    attributes, given, remarks = number_attributes(distinct.records)
    if attributes:
        given, remarks = with_seen_validation(given)
    records = with_splits(data.name, given, val_share, seed)
    rows_of: dict[str, list[int]] = {"train": [], "val": []}
    skipped, notes = frames.skipped + distinct.skipped, data.notes + distinct.notes + remarks
    for row, record in enumerate(records):
        if masked_only and record.split == "train" and not frames.has_mask[row]:
            skipped.append(Skipped(record.name, "it has no mask, which the method needs"))
        elif record.split != LEFT_OUT:
            rows_of.setdefault(str(record.split), []).append(row)
    training = [records[row] for row in rows_of["train"]]
    if not training:
        raise InputError(f"No training image of {data.name} has a mask. Check --masks.")
    if all(each.split != "val" for each in given):
        notes.append(f"{len(rows_of['val'])} training images were held out for validation.")

    held_out = [row for name, rows in rows_of.items() if name != "train" for row in rows]
    notes += near_copies(frames, np.array(rows_of["train"]), frames, np.array(held_out, int))
    stands_for = classes_of_backgrounds(training)
    _, environments = np.unique([each.environment or "" for each in records], return_inverse=True)
    columns = torch.tensor(
        [
            [each.label for each in records],
            [stands_for.get(each.background, each.label) for each in records],
            environments.tolist(),
            *([[attributes[str(each.attribute)] for each in records]] if attributes else []),
        ]
    )
    images, masks = Pixels(frames.images), Pixels(frames.masks)
    splits: dict[str, Split] = {
        name: replace(
            FrameSplit(images, masks, torch.tensor(rows), *columns[:, rows]), decoded=frames
        )
        for name, rows in rows_of.items()
    }
    digest = hashlib.sha256(ascii((frames.digest, data.classes, rows_of)).encode())
    digest.update(columns.numpy().data)
    digest.update("".join(map(ascii, attributes)).encode())
    return Benchmark(
        name=data.name,
        classes=data.classes,
        size=preprocess.size,
        splits=splits,
        has_masks=data.has_masks,
        digest=digest.hexdigest(),
        notes=notes,
        skipped=skipped,
        usual_backgrounds=usual_backgrounds(training, data.classes),
        attributes=list(attributes),
    )
