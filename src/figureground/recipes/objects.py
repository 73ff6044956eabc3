"""Objects: any data with masks, COCO by the paper's rule, or drawings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from figureground.core.errors import InputError, some_of
from figureground.core.progress import progress
from figureground.core.seeds import derive_seed
from figureground.data.example import Data, Record, Skipped
from figureground.data.frames import CHUNK, frame_data
from figureground.data.pixels import Pixels
from figureground.data.preprocess import Preprocess
from figureground.data.read import read_data
from figureground.data.rows import Rows
from figureground.data.splitting import hold_out, infer_groups
from figureground.imaging.draw import USUAL_SCENES, draw_objects
from figureground.imaging.paste import to_bytes
from figureground.recipes.coco_objects import find_annotations, paper_objects
from figureground.recipes.material import (
    HELD_OUT,
    Objects,
    digest_of,
    kept_classes,
    parts_in_order,
)
from figureground.recipes.pairing import PARTS
from figureground.recipes.settings import RecipeSettings


def _centred(pictures: Iterable[tuple[Tensor, Tensor]], size: int) -> tuple[Pixels, Pixels, str]:
    """Store images and masks in the middle of full frames, and digest them."""
    images, masks, digests = Rows((3, size, size)), Rows((1, size, size)), []
    for image, mask in pictures:
        if margin := size - image.shape[-1]:
            # Corruptions act on the whole frame, and a black border would bleed into the object.
            sides = (margin // 2, margin - margin // 2) * 2
            image, mask = F.pad(image, sides, mode="replicate"), F.pad(mask, sides)
        images.append(image)
        masks.append(mask)
        digests.append(digest_of(image, mask))
    return Pixels(images), Pixels(masks), digest_of(*digests)


def _picture_side(settings: RecipeSettings) -> int:
    return max(8, round(settings.size * settings.object_scale))


def _drawn_objects(settings: RecipeSettings) -> Objects:
    classes = kept_classes(USUAL_SCENES, settings.exclude)
    count, side = settings.per_class, _picture_side(settings)

    def pictures() -> Iterator[tuple[Tensor, Tensor]]:
        with progress("Drawing objects", len(classes) * count) as advance:
            for name in classes:
                for images, masks in draw_objects(name, count, side, settings.data_seed):
                    yield to_bytes(images), to_bytes(masks)
                    advance(len(images))

    images, masks, digest = _centred(pictures(), settings.size)
    labels = np.repeat(np.arange(len(classes)), count)
    return Objects(
        classes=classes,
        images=images,
        labels=labels,
        digest=digest,
        notes=["The objects are built-in drawings that stand in for COCO."],
        masks=masks,
        parts=parts_in_order(labels),
        groups=[f"{name}-{number}" for name in classes for number in range(count)],
    )


def _grouped(data: Data) -> Data:
    """The records and classes that a recipe can use, in groups, and what was assumed."""
    notes = [*data.notes, f"The objects of {data.name} stand in for the paper's COCO ones."]
    records = [record for record in data.records if record.split in (None, *PARTS)]
    labels = {old: new for new, old in enumerate(sorted({record.label for record in records}))}
    records = [replace(record, label=labels[record.label]) for record in records]
    if others := {record.split for record in data.records} - {None, *PARTS}:
        notes.append(f"The splits {some_of(sorted(map(str, others)))} of {data.name} are unused.")
    if all(record.group is None for record in records):
        inferred = infer_groups(records)
        series = next((record.group for record in inferred if record.group), None)
        guess = f"files that start alike, such as '{series}', count" if series else None
        notes.append(
            f"{data.name} names no groups, so {guess or 'each image counts'} as one object. "
            "--group-by says otherwise."
        )
        # A guess must not contradict the data's own splits.
        records = [
            replace(record, group=f"{record.split}/{record.group}")
            if record.group and record.split
            else record
            for record in inferred
        ]
    homes = defaultdict(set)
    for record in records:
        homes[record.group].add(record.split or "train")
    if shared := [group for group, splits in homes.items() if group and len(splits) > 1]:
        raise InputError(
            f"The groups {some_of(shared)} of {data.name} are in more than one of its splits, so "
            "a test would show objects seen in training. Mend the splits, or --group-by."
        )
    originals = {record.name: record for record in data.records}
    return replace(
        data,
        classes=kept_classes([data.classes[label] for label in labels]),
        records=records,
        read=lambda record: data.read(originals[record.name]),
        notes=notes,
    )


def _assign_parts(records: list[Record], data: Data, seed: int) -> np.ndarray:
    """The data's own splits, with any that is missing held out of training."""
    parts = np.array([record.split or "train" for record in records], dtype="U5")
    trained = {record.label for record, part in zip(records, parts, strict=True) if part == "train"}
    if absent := [name for label, name in enumerate(data.classes) if label not in trained]:
        raise InputError(
            f"{data.name} has no training object with a mask for {some_of(absent)}. "
            "Add some, or leave those classes out with --exclude."
        )
    for part, share in ("test", HELD_OUT), ("val", HELD_OUT / (1 - HELD_OUT)):
        if part not in parts:
            rows = np.flatnonzero(parts == "train")
            held = hold_out([records[row] for row in rows], share, derive_seed(seed, part))
            parts[rows[held]] = part
        if part not in parts:
            raise InputError(
                f"{data.name} has too few separate objects to set a '{part}' split aside. "
                "Give each class at least 3."
            )
    return parts


def _photographed_objects(data: Data, settings: RecipeSettings) -> Objects:
    if not data.has_masks:
        raise InputError(f"--objects {data.name} has no masks. Give them with --masks.")
    frames = frame_data(data, Preprocess(_picture_side(settings)), "Reading objects")
    records, skipped = list[Record](), list(frames.skipped)

    def pictures() -> Iterator[tuple[Tensor, Tensor]]:
        for rows in frames.chunks(CHUNK):
            masks = frames.masks[rows]
            shown = masks.flatten(1).any(1).bool().numpy()
            records.extend(frames.records[row] for row in rows[shown])
            for row in rows[~shown]:
                skipped.append(Skipped(frames.records[row].name, "its mask is missing or empty"))
            if shown.any():
                yield frames.images[rows[shown]], masks[shown]

    images, masks, digest = _centred(pictures(), settings.size)
    parts = _assign_parts(records, data, settings.data_seed)
    labels = np.array([record.label for record in records])
    notes = list(data.notes)
    for part in PARTS:
        if absent := sorted(set(labels) - set(labels[parts == part])):
            names = some_of(data.classes[label] for label in absent)
            notes.append(f"The '{part}' split has no object of {names}.")
    return Objects(
        classes=data.classes,
        images=images,
        labels=labels,
        digest=digest_of(digest, data.classes),
        notes=notes,
        skipped=skipped,
        masks=masks,
        parts=parts,
        groups=[record.group or record.name for record in records],
    )


def load_objects(settings: RecipeSettings) -> Objects:
    if settings.objects is None:
        return _drawn_objects(settings)
    if annotations := find_annotations(settings.objects.expanduser()):
        return _photographed_objects(paper_objects(annotations, settings), settings)
    data = read_data(
        settings.objects, masks=settings.masks, group_by=settings.group_by, exclude=settings.exclude
    )
    return _photographed_objects(_grouped(data), settings)
