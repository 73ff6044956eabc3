"""`diagvib-animal`: flat animal silhouettes, each with a colour of its own in training."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from figureground.core.errors import InputError
from figureground.data.batches import Benchmark
from figureground.recipes.factors import BACKGROUNDS, SCALES, TARGET_HUES
from figureground.recipes.pairs import seen_pairs
from figureground.recipes.rendered import Cell, Design, draw_split, rendered_benchmark
from figureground.recipes.settings import RecipeSettings
from figureground.recipes.silhouettes import Bank, drawn_things, normalised, read_bank

SIZE = 64
ANIMALS = (
    *("fish", "tortoise", "hen", "butterfly", "leopard"),
    *("rabbit", "duck", "bird", "dolphin", "elephant"),
)
# The nearest kin of each among Caltech's classes that the source does not use.
CALTECH_ANIMALS = {"sea horse": 82, "hawksbill": 47, "rooster": 77, "butterfly": 16, "leopard": 3}
CALTECH_ANIMALS |= {"kangaroo": 54, "ibis": 51, "pigeon": 71, "dolphin": 33, "elephant": 36}


def animal_bank(animals: Path | None, shapes: Path | None, count: int) -> tuple[Bank, list[str]]:
    """`count` classes, and notes on what stands in."""
    path, option = (animals, "--animals") if animals else (shapes, "--shapes")
    if path is None:
        note = "The shapes are built-in drawings that stand in for the Animal shapes."
        return drawn_things().only(range(count)), [note]
    bank = read_bank(path, option)
    if bank.is_caltech:
        bank = bank.only(list(CALTECH_ANIMALS.values())[:count], list(CALTECH_ANIMALS)[:count])
        masks = np.stack([normalised(mask * np.uint8(255)) for mask in bank.masks])
        note = "Caltech silhouettes of animals outside the source stand in for the Animal shapes."
        return replace(bank, masks=masks), [note]
    notes = []
    if animals is None:
        notes.append("A source with the same --shapes shares these classes; --animals avoids that.")
    names = [name.lower().replace("dolphine", "dolphin") for name in bank.classes]
    if set(ANIMALS[:count]) <= set(names):
        return bank.only(map(names.index, ANIMALS[:count]), ANIMALS[:count]), notes
    if len(names) < count:
        raise InputError(
            f"{option} {path} has {len(names)} classes, and diagvib-animal needs {count}. "
            "Give --animals a larger bank, or lower --class-count."
        )
    note = f"The first {count} classes of {bank.name} stand in for the Animal shapes."
    return bank.only(range(count)), [note, *notes]


def animal_design(bank: Bank, size: int = SIZE) -> Design:
    return Design(
        bank=bank,
        hue=TARGET_HUES[: len(bank.classes)],
        background=list(BACKGROUNDS),
        scale=list(SCALES),
        size=size,
        zoom=size / SIZE,
    )


def pair_cells(design: Design, pairs: np.ndarray) -> list[Cell]:
    """Equal cells for the true entries of a table of hues by shapes."""
    return [
        Cell(1, {"hue": [design.hue[hue]], "shape": [design.bank.classes[shape]]})
        for hue, shape in np.argwhere(pairs)
    ]


def animal_benchmark(name: str, settings: RecipeSettings) -> Benchmark:
    count = settings.class_count or len(ANIMALS)
    if count > len(ANIMALS):
        raise InputError(f"{name} has 10 classes, so --class-count {count} is too many.")
    bank, notes = animal_bank(settings.animals, settings.shapes, count)
    design, seen = animal_design(bank, settings.size), seen_pairs(count, count, settings)
    training = pair_cells(design, seen)
    every_pair = pair_cells(design, seen | True) if settings.correlation == "semi" else [Cell()]
    # Validation shows the training silhouettes, as in the paper's code.
    plans = {
        "train": (training, settings.train_size or 30_000, ["train"]),
        "val": (training, settings.val_size or 6000, ["train"]),
        "test": (every_pair, settings.test_size or 6000, ["val", "test"]),
    }
    splits = {
        split: draw_split(design, cells, images, settings.data_seed, split, parts)
        for split, (cells, images, parts) in plans.items()
    }
    return rendered_benchmark(name, design, splits, notes)
