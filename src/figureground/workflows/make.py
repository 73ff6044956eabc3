"""`make`: a recipe's benchmark as ordinary folders."""

import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from figureground.core.files import AnyPath, write_atomically
from figureground.core.folders import claimed, filling
from figureground.core.progress import note, progress
from figureground.core.seeds import random_stream
from figureground.core.tables import write_table
from figureground.core.version import VERSION
from figureground.data.batches import Benchmark
from figureground.data.example import Example
from figureground.recipes import RecipeSettings, build_recipe
from figureground.recipes.examples import recipe_splits, split_examples, split_records, to_pictures
from figureground.report.contact_sheet import contact_sheet
from figureground.workflows.load_data import refuse_automatic_masks

TABLE = "metadata.csv"
PIXELS_AT_ONCE = 1 << 20
MAX_WRITERS = 8
SHEET_CLASSES = 16
LONGEST_FOLDER_NAME = 60  # characters, each of up to 4 bytes
WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def _folder_names(classes: list[str]) -> list[str]:
    """A harmless name for each class, distinct even on a file system that ignores case."""
    names: dict[str, str] = {}
    for label in classes:
        name = re.sub(r"[^\w\- ]", "_", label)[:LONGEST_FOLDER_NAME].strip()
        stem, number = name, 1
        while not name or name.casefold() in names or WINDOWS_DEVICES.fullmatch(name):
            number += 1
            name = f"{stem}_{number}"
        names[name.casefold()] = name
    return list(names.values())


def _metadata(benchmark: Benchmark, split: str) -> list[dict[str, str]]:
    """A row an image, with the columns that the benchmark has values for."""
    class_folders, rows = _folder_names(benchmark.classes), []
    for record in split_records(benchmark, split):
        file = f"{class_folders[record.label]}/{Path(record.name).name}.png"
        row = {
            "path": f"{split}/images/{file}",
            "label": benchmark.classes[record.label],
            "attribute": record.attribute,
            "mask": f"{split}/masks/{file}" if benchmark.has_masks else None,
            "background": record.background,
            "environment": record.environment,
            "group": record.group,
            "split": split,
        }
        rows.append({column: value for column, value in row.items() if value is not None})
    if not benchmark.attributes:  # otherwise the label and the attribute are the only factors
        for factor, numbers in getattr(benchmark.splits[split], "factors", {}).items():
            for written, number in zip(rows, numbers.tolist(), strict=True):
                written[factor] = benchmark.factors[factor][number]
    return rows


def _write_pictures(benchmark: Benchmark, folder: Path) -> list[dict[str, str]]:
    def save(example: Example, row: dict[str, str]) -> None:
        masks = {} if example.mask is None else {"mask": Image.fromarray(example.mask)}
        for column, picture in {"path": example.image, **masks}.items():
            file = folder / row[column]
            file.parent.mkdir(parents=True, exist_ok=True)
            png = io.BytesIO()
            picture.save(png, "PNG", compress_level=1)
            write_atomically(file, png.getvalue(), sync=False)

    splits, table = recipe_splits(benchmark), []
    with (
        ThreadPoolExecutor(min(torch.get_num_threads(), MAX_WRITERS)) as pool,
        progress("Writing images", sum(map(len, splits.values()))) as advance,
    ):
        for name, split in splits.items():
            rows = _metadata(benchmark, name)
            step = max(1, PIXELS_AT_ONCE // benchmark.size**2)
            for start in range(0, len(rows), step):
                chunk = rows[start : start + step]
                examples = split_examples(split, torch.arange(start, start + len(chunk)))
                list(pool.map(save, examples, chunk))
                advance(len(chunk))
            table += rows
    return table


def _sample_sheet(benchmark: Benchmark) -> bytes:
    """One random image of each class in each split, and of each pair in the test."""
    random = random_stream(0, "contact sheet")
    classes = benchmark.classes[:SHEET_CLASSES]
    lines = []
    for name, split in recipe_splits(benchmark).items():
        order = torch.from_numpy(random.permutation(len(split)))
        pools = {name: order}
        if name == "test" and split.attributes is not None:
            shown = enumerate(benchmark.attributes[:SHEET_CLASSES])
            pools = {f"test, {each}": order[split.attributes[order] == n] for n, each in shown}
        for caption, pool in pools.items():
            picks = (pool[split.labels[pool] == label][:1] for label in range(len(classes)))
            tiles = [to_pictures(split.batch(row).images)[0] if len(row) else None for row in picks]
            lines.append((caption, tiles))
    png = io.BytesIO()
    contact_sheet(lines, classes).save(png, "PNG")
    return png.getvalue()


def _description(benchmark: Benchmark) -> str:
    description = {
        "recipe": benchmark.name,
        "version": VERSION,
        "digest": benchmark.digest,
        "settings": benchmark.settings,
        "usual_backgrounds": benchmark.usual_backgrounds,
        "attributes": benchmark.attributes,
        "factors": benchmark.factors,
        "notes": benchmark.notes,
        "skipped": [asdict(skipped) for skipped in benchmark.skipped],
    }
    return json.dumps(description, indent=1)


def make(recipe: str, out: AnyPath | None = None, **settings: Any) -> Path:
    """Write a benchmark that `train` and `audit` read back, and return its folder.

    `settings` are the fields of `RecipeSettings`.
    """
    refuse_automatic_masks(recipe, settings.get("masks"))
    benchmark = build_recipe(recipe, RecipeSettings(**settings))
    for remark in benchmark.notes:
        note(remark)
    if benchmark.skipped:
        note(f"Skipped {len(benchmark.skipped)} of the raw images; recipe.json lists them.")
    job = f"make {recipe} {benchmark.digest} {benchmark.classes} {benchmark.usual_backgrounds}"
    with claimed(out, job, default=f"{recipe}-data") as folder, filling(folder, TABLE):
        table = _write_pictures(benchmark, folder)
        write_atomically(folder / "contact_sheet.png", _sample_sheet(benchmark))
        write_atomically(folder / "recipe.json", _description(benchmark))
        write_atomically(folder / TABLE, write_table(table))
    return folder
