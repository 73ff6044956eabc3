"""Which images a repair learns from, and which it is judged on."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from figureground.core.cache import Cache
from figureground.core.errors import InputError
from figureground.data.example import Data, usual_backgrounds
from figureground.data.files import Files, match_masks
from figureground.data.frames import frame_data
from figureground.data.preprocess import Preprocess
from figureground.data.splitting import hold_out
from figureground.measure.mask_checks import check_masks
from figureground.repair.run import Options
from figureground.repair.views import Material
from figureground.workflows.audited import audited_part
from figureground.workflows.automatic_masks import with_masks
from figureground.workflows.benchmark import with_splits
from figureground.workflows.stage import Stage

VAL_SHARE = 0.15
TEST_SHARES = {"val": 0.5, "train": 0.2}  # of the first of these splits that can spare some
SEEN = (
    "The audit is on {count:,} images held out of the {part} data. The repair was not shown them, "
    "but the original may have seen them, which would flatter it. --test DATA is fairer."
)


@dataclass(frozen=True)
class Parts:
    fitting: Data  # every record's split is train or val
    test: Data


def _as_test(data: Data, *notes: str) -> Data:
    records = [replace(record, split="test") for record in data.records]
    return replace(data.keeping(records), notes=[*data.notes, *notes])


def _hold_out_test(data: Data, seed: int) -> tuple[Data, Data]:
    for split, share in TEST_SHARES.items():
        pool = [record for record in data.records if (record.split or "train") == split]
        held = {r.name for r, out in zip(pool, hold_out(pool, share, seed), strict=True) if out}
        test = data.keeping(record for record in pool if record.name in held)
        if pool and (split == "train" or len({r.label for r in test.records}) > 1) and test:
            part = "training" if split == "train" else "validation"
            rest = data.keeping(record for record in data.records if record.name not in held)
            return rest, _as_test(test, SEEN.format(count=len(test), part=part))
    raise InputError(
        f"{data.name} has too few images or groups to hold some out for the audit. Each class "
        "needs at least three. Or give --test DATA."
    )


def divide(data: Data, test: Data | None, seed: int) -> Parts:
    """Decided by names, labels and groups alone, and never by what a test image shows."""
    if test is not None:
        test = _as_test(audited_part(test, None)[0])
    elif any(record.split == "test" for record in data.records):
        test = _as_test(data.keeping(record for record in data.records if record.split == "test"))
    else:
        data, test = _hold_out_test(data, seed)
    records = with_splits(data.name, data.records, VAL_SHARE, seed)
    return Parts(data.keeping(r for r in records if r.split in ("train", "val")), test)


def sharing_masks(test: Data, training: Data, folder: Path) -> Data:
    """The test images with masks from the training images' folder, if it clearly serves both.

    Splits often reuse file names, and a mask that a training image claims is that image's.
    """
    if test.has_masks or not (isinstance(test.read, Files) and isinstance(training.read, Files)):
        return test
    try:
        found = match_masks([record.name for record in test.records], folder)
    except InputError:
        return test
    if len(found) < len(test) or set(found.values()) & set(training.read.masks.values()):
        return test
    return replace(test, read=Files(test.read.images, found), has_masks=True)


def masks_for(
    data: Data, options: Options, device: torch.device, asked: bool, option: str = "--masks"
) -> Data:
    """Colour alone needs none, so unless they are `asked` for, missing masks stay missing."""
    if asked or "background" in options.ignore:
        return with_masks(data, device, option)
    return replace(data, has_masks=True)


def gather(
    fitting: Data,
    preprocess: Preprocess,
    known: dict[str, str],
    device: torch.device,
    options: Options,
) -> tuple[Material, dict[str, str], list[str]]:
    """The images to edit, each class's usual background, and notes on any left out."""
    training = [record for record in fitting.records if record.split == "train"]
    usual = usual_backgrounds(training, fitting.classes) | known
    if "background" in options.ignore:
        scene = Stage(fitting, None, usual).set_for(preprocess, device)
        frames, sound, donors = scene.frames, scene.checks.sound, scene.donors
    else:
        frames = frame_data(fitting, preprocess, cache=Cache())
        sound, donors = check_masks(frames, device).sound, None
    material = Material(
        frames=frames,
        sound=sound,
        donors=donors,
        retones="colour" in options.ignore,
        labels=np.array([record.label for record in frames.records]),
        validates=np.array([record.split == "val" for record in frames.records]),
        device=device,
        seed=options.seed,
    )
    notes = []
    if unread := len(fitting) - len(frames):
        notes.append(f"{unread:,} training or validation images could not be read.")
    if unusable := int((~material.editable).sum()):
        notes.append(f"{unusable:,} training or validation images have no usable mask.")
    return material, usual, notes
