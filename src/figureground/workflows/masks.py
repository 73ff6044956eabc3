"""`masks`: object masks as files, with a score for each and a sheet to check them on."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from figureground.core.devices import choose_device
from figureground.core.errors import InputError, some_of
from figureground.core.files import AnyPath, write_together
from figureground.core.folders import choose_folder, claimed, filling
from figureground.core.progress import progress
from figureground.core.tables import write_table
from figureground.data.example import Data, Record, Skipped, UnreadableExample
from figureground.data.files import Files, match_masks
from figureground.data.mask_layout import mask_paths
from figureground.masking.makers import Maker, Outline
from figureground.masking.masked import Score, make_masks, scores_of
from figureground.masking.store import load_outline, save_outline
from figureground.report.mask_sheet import mask_sheet
from figureground.workflows.automatic_masks import outliner
from figureground.workflows.load_data import AUTO, is_recipe, open_data, take_split

METHODS = ("outline", "best-proposal")
TABLE, SHEET = "quality.csv", "contact-sheet.jpg"
DEFAULT_FOLDER = "figureground-masks"
MOST_POINTS = 64


@dataclass(frozen=True, repr=False)
class Masks:
    """What `masks` wrote. It stands for its folder, so it can be given as `masks=`."""

    folder: Path
    quality: dict[str, float]  # by example name, worst first; for best-proposal, the IoU
    doubtful: list[str]
    mean_iou: float | None  # with the true masks, for best-proposal
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def sheet(self) -> Path:
        return self.folder / SHEET

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        lines = [f"Masks for {len(self.quality)} images are in {self.folder}."]
        if self.mean_iou is not None:
            lines.append(f"Mean IoU with the true masks: {self.mean_iou:.3f}.")
        lines.append(f"{len(self.doubtful)} are doubtful, and come first in {self.sheet}.")
        if self.skipped:
            lines.append(f"{len(self.skipped)} were skipped; {TABLE} says why.")
        return "\n".join([*lines, *self.notes])

    def _repr_jpeg_(self) -> bytes:
        return self.sheet.read_bytes()


def masks(
    data: Any,
    *,
    masks: AnyPath | None = None,
    out: AnyPath | None = None,
    method: str = "outline",
    points: int | None = None,
    split: str | None = None,
    exclude: Sequence[str] = (),
    device: str | torch.device | None = None,
    batch_size: int | None = None,
) -> Masks:
    """Write a mask for every image. The same call again resumes, and spares corrected masks.

    Boxes or masks in the data, or in the folder `masks`, are the prompts. With
    `method="best-proposal"` they are the true masks, and SAM proposes from `points`² points.
    """
    maker = _maker(method, points, device, batch_size)
    guides = masks or (AUTO if method == "outline" and not is_recipe(data) else None)
    whole = open_data(data, masks=guides, exclude=exclude)
    chosen = take_split(whole, split or "all")
    if method == "best-proposal" and not whole.has_masks:
        raise InputError(
            f"best-proposal needs true masks, and {whole.name} has none. Give --masks."
        )
    job = repr(("masks", whole.name, method, masks not in (None, AUTO)))
    folder = choose_folder(out, job, DEFAULT_FOLDER)
    for given in data, masks:
        if isinstance(given, str | os.PathLike) and not is_recipe(given) and given != AUTO:
            _keep_outside(folder, Path(given).expanduser())

    masked = make_masks(chosen, maker)
    ranked = sorted(scores_of(masked), key=lambda pair: pair[1].quality)
    paths = mask_paths(whole)
    sheet = io.BytesIO()
    mask_sheet(masked, ranked).save(sheet, "JPEG", quality=90)
    with claimed(out, job, DEFAULT_FOLDER, wait=True) as folder, filling(folder, TABLE):
        rows, skipped, notes = _write_masks(masked, ranked, folder, paths)
        rows += [{"file": each.file, "note": f"skipped: {each.why}"} for each in skipped]
        write_together({folder / SHEET: sheet.getvalue(), folder / TABLE: write_table(rows)})

    notes += _not_found_again(whole, folder, paths)
    guided = [score.quality for _, score in ranked if score.guided]
    if guided and method == "outline":
        notes.append(f"{len(guided)} were prompted by the given boxes or masks.")
    return Masks(
        folder=folder,
        quality={record.name: score.quality for record, score in ranked},
        doubtful=[record.name for record, score in ranked if score.doubtful],
        mean_iou=fmean(guided) if guided and method == "best-proposal" else None,
        skipped=skipped,
        notes=notes,
    )


def _maker(
    method: str, points: int | None, device: str | torch.device | None, batch_size: int | None
) -> Maker:
    if method not in METHODS:
        raise InputError(f"--method must be one of {some_of(METHODS)}, not {method!r}.")
    if batch_size is not None and batch_size < 1:
        raise InputError(f"--batch-size must be at least 1, not {batch_size}.")
    if points is not None and (method == "outline" or not 1 <= points <= MOST_POINTS):
        raise InputError(f"--points is for --method best-proposal, from 1 to {MOST_POINTS}.")
    if method == "outline":
        return outliner(device, batch_size)
    from figureground.masking.proposals import POINTS_A_SIDE, BestProposal

    return BestProposal(choose_device(device), points or POINTS_A_SIDE)


def _keep_outside(folder: Path, given: Path) -> None:
    if folder.resolve().is_relative_to(given.resolve()):
        raise InputError(
            f"{folder} is inside {given}, where the new masks would be read as input. Give --out "
            "a folder beside it."
        )


def _write_masks(
    data: Data, ranked: list[tuple[Record, Score]], folder: Path, paths: dict[str, str]
) -> tuple[list[dict[str, object]], list[Skipped], list[str]]:
    """The table's rows, the images left without a mask, and notes."""
    scores = {record.name: score for record, score in ranked}
    rows: dict[str, dict[str, object]] = {}
    skipped, corrected = list(data.skipped), 0
    with progress("Writing masks", len(data)) as advance:
        for record in data.records:  # in the data's order, in which it is quickest to read
            advance(1)
            target = folder / paths[record.name]
            earlier = load_outline(target)
            by_hand = earlier is None and target.exists()
            try:
                mask = data.read(record).mask
                if mask is None:
                    raise UnreadableExample("no object was found in it")
            except UnreadableExample as error:
                skipped.append(Skipped(record.name, str(error)))
                if earlier is not None:  # it was made for what the image used to be
                    target.unlink(missing_ok=True)
                continue
            score = scores[record.name]
            if not by_hand:
                save_outline(target, Outline(mask, score.quality))
            corrected += by_hand
            rows[record.name] = {
                "file": record.name,
                "label": data.classes[record.label],
                "mask": paths[record.name],
                "quality": round(score.quality, 4),
                "doubtful": int(score.doubtful),
                "cover": round(float(mask.mean()), 4),
                "note": "kept as corrected; the figures are the automatic mask's" * by_hand,
            }
    notes = [f"{corrected} that had been corrected were left as they are."] if corrected else []
    return [rows[name] for name in scores if name in rows], skipped, notes


def _not_found_again(data: Data, folder: Path, paths: dict[str, str]) -> list[str]:
    """A few names, such as hidden files', are beyond a folder that mirrors the images."""
    if not isinstance(data.read, Files):
        return []
    try:
        found = match_masks(list(paths), folder)
    except InputError:
        found = {}
    lost = [
        name
        for name, path in paths.items()
        if (folder / path).exists() and found.get(name) != f"{folder}/{path}"
    ]
    remedy = f"Rename those images, or copy the mask column of {TABLE} into a CSV of the data."
    return [f"--masks will not find the masks of {some_of(lost)}. {remedy}"] if lost else []
