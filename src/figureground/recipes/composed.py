"""`color-object` and `scene-object`: tables that say which object meets which background."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from figureground.core.errors import InputError
from figureground.core.seeds import random_stream
from figureground.data.batches import Benchmark
from figureground.imaging.corruptions import KINDS, SEVERITIES, corrupt
from figureground.imaging.paste import paste, to_float
from figureground.recipes.material import Backgrounds, Objects, digest_of
from figureground.recipes.pairing import DISAMBIGUATION, Plan, draw_backgrounds, plan_splits
from figureground.recipes.settings import RecipeSettings
from figureground.recipes.splits import RecipeSplit

SCORED_SHARE = 0.1  # of Object-Disambiguation, unless the full set is asked for

Table = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComposedSplit(RecipeSplit):
    objects: Objects
    scenes: Backgrounds
    object_rows: Tensor
    scene_rows: Tensor
    # Only where objects are corrupted:
    kinds: Tensor | None = None  # indexes `imaging.corruptions.KINDS`
    severities: Tensor | None = None  # 1 to 5
    seeds: Tensor | None = None

    def to(self, device: torch.device) -> Self:
        moved = super().to(device)
        for pixels in self.objects.images, self.objects.masks, self.scenes.images:
            pixels.load(moved.device)
        return moved

    def _compose(self, rows: Tensor, with_masks: bool) -> tuple[Tensor, Tensor]:
        object_rows = self.object_rows[rows]
        objects = to_float(self.objects.images.take(object_rows, self.device))
        masks = to_float(self.objects.masks.take(object_rows, self.device))
        if self.kinds is not None and self.severities is not None and self.seeds is not None:
            objects = corrupt(objects, self.kinds[rows], self.severities[rows], self.seeds[rows])
        return paste(objects, masks, self._scenes(rows)), masks

    def _scenes(self, rows: Tensor) -> Tensor:
        return to_float(self.scenes.images.take(self.scene_rows[rows], self.device))

    def bare_backgrounds(self, rows: Tensor) -> Tensor:
        return self._scenes(rows).expand(-1, -1, *self.objects.images.shape[1:])

    def groups(self) -> list[str]:
        return [self.objects.groups[row] for row in self.object_rows.tolist()]


def _pair(
    objects: Objects, scenes: Backgrounds, plan: Plan, repeats: int, random: np.random.Generator
) -> Table:
    """Every object of the plan's part, `repeats` times in each environment."""
    rows = np.tile(np.flatnonzero(objects.parts == plan.part), repeats)
    classes = len(objects.classes)
    backgrounds = np.concatenate(
        [draw_backgrounds(objects.labels[rows], forced, classes, random) for forced in plan.forced]
    )
    pool = scenes.rows[plan.part]
    bounds = np.searchsorted(scenes.labels[pool], np.arange(classes + 1))
    object_rows = np.tile(rows, len(plan.forced))
    return {
        "object_rows": object_rows,
        "labels": objects.labels[object_rows],
        "backgrounds": backgrounds,
        "scene_rows": pool[random.integers(bounds[backgrounds], bounds[backgrounds + 1])],
        "environments": np.repeat(np.arange(len(plan.forced)), len(rows)),
    }


def _keeping(table: Table, rows: np.ndarray) -> Table:
    return {name: column[rows] for name, column in table.items()}


def _corrupted(table: Table, full: bool, random: np.random.Generator) -> Table:
    """Give each repeat of the objects its own corruption. The scored tenth is a true subset."""
    count = len(table["labels"])
    by_cell = np.arange(count).reshape(len(SEVERITIES), len(KINDS), -1)
    severities, kinds, _ = np.indices(by_cell.shape).reshape(3, count)
    seeds = random.integers(0, 2**62, count)
    table = table | {"severities": severities + 1, "kinds": kinds, "seeds": seeds}
    if full:
        return table
    shuffled = random.permuted(by_cell.reshape(len(SEVERITIES), -1), axis=1)
    return _keeping(table, np.sort(shuffled[:, : round(shuffled.shape[1] * SCORED_SHARE)], None))


def _first_objects(table: Table, settings: RecipeSettings, classes: int) -> Table:
    """Each class's first objects, with the backgrounds that they have in the full set."""
    environments = int(table["environments"].max()) + 1
    cells = table["environments"] * classes + table["labels"]
    members = [np.flatnonzero(cells == cell) for cell in range(environments * classes)]
    most = min(map(len, members)) * len(members)
    train_size = settings.train_size
    if train_size and (train_size % len(members) or train_size > most):
        raise InputError(
            f"--train-size {train_size} must be a multiple of {len(members)} ({classes} classes in "
            f"{environments} environments) and at most {most}, which the smallest class allows."
        )
    if train_size:
        members = [rows[: train_size // len(members)] for rows in members]
    kept = np.concatenate([rows[: math.ceil(len(rows) * settings.train_share)] for rows in members])
    return _keeping(table, np.sort(kept))


def compose_benchmark(
    name: str, objects: Objects, scenes: Backgrounds, settings: RecipeSettings
) -> Benchmark:
    tables = {}
    for split, plan in plan_splits(settings, len(objects.classes)).items():
        random = random_stream(settings.data_seed, "pairing", split)
        repeats = len(SEVERITIES) * len(KINDS) if split == DISAMBIGUATION else 1
        table = _pair(objects, scenes, plan, repeats, random)
        if split == DISAMBIGUATION:
            table = _corrupted(table, settings.full_disambiguation, random)
        if split == "train":
            table = _first_objects(table, settings, len(objects.classes))
        if most := {"val": settings.val_size, "test": settings.test_size}.get(plan.part):
            table = _keeping(table, np.sort(random.permutation(len(table["labels"]))[:most]))
        tables[split] = {
            column: torch.from_numpy(values).long() for column, values in table.items()
        }
    columns = (column for table in tables.values() for column in table.values())
    return Benchmark(
        name=name,
        classes=objects.classes,
        size=settings.size,
        splits={
            split: ComposedSplit(objects=objects, scenes=scenes, **table)  # type: ignore[arg-type]
            for split, table in tables.items()
        },
        has_masks=True,
        digest=digest_of(objects.digest, scenes.digest, list(tables), *columns),
        notes=objects.notes + scenes.notes,
        skipped=objects.skipped + scenes.skipped,
        usual_backgrounds=dict(zip(objects.classes, scenes.classes, strict=True)),
    )
