"""Users' own data, made ready for the audit's edits."""

from dataclasses import replace

import numpy as np

from figureground.core.errors import InputError
from figureground.data.frames import CHUNK, Frames
from figureground.data.resident import FrameSplit
from figureground.data.rows import Rows
from figureground.measure.conditions import Editor
from figureground.measure.donors import gather_donors
from figureground.measure.mask_checks import check_masks
from figureground.studies.measures import Trained

AUDIT_SEED = 0  # the audit's default, so that every model meets the same edits


def own_outputs(trained: Trained) -> list[list[int]]:
    """Each label's right outputs, for a model that was trained on these classes."""
    return [[label] for label in range(len(trained.benchmark.classes))]


def editor_of(trained: Trained, measure: str) -> Editor:
    """Of the test split, or without one of the validation split."""
    benchmark = trained.benchmark
    name = "test" if "test" in benchmark.splits else "val"
    split = benchmark.splits[name]
    if not isinstance(split, FrameSplit) or split.decoded is None:
        raise InputError(
            f"The measure '{measure}' moves objects between backgrounds, which {benchmark.name} "
            "does not allow. Take it, and the analyses that need it, out of the study."
        )
    frames = _keeping(split.decoded, split.frames.numpy())
    checks = check_masks(frames, trained.device)
    if not checks.sound.any():
        raise InputError(
            f"The measure '{measure}' needs object masks, and the {name} split of {benchmark.name} "
            'has no usable one. Set `masks` in the study to a folder of them, or to "auto".'
        )
    donors = gather_donors(
        frames, benchmark.classes, checks.sound, benchmark.usual_backgrounds, trained.device
    )
    return Editor(frames, donors, trained.device)


def _keeping(frames: Frames, rows: np.ndarray) -> Frames:
    def copied(table: Rows) -> Rows:
        part = Rows(table.shape)
        for start in range(0, len(rows), CHUNK):
            part.append(table[rows[start : start + CHUNK]])
        return part

    return replace(
        frames,
        records=[frames.records[row] for row in rows],
        images=copied(frames.images),
        masks=copied(frames.masks),
        occupied=copied(frames.occupied),
        scenes=frames.scenes and copied(frames.scenes),
        has_mask=frames.has_mask[rows],
        cut=frames.cut[rows],
    )
