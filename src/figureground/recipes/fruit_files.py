"""Fruits 360, as it is downloaded or as Color-Fruit's authors prepared it."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from figureground.core.errors import InputError, some_of
from figureground.data.example import Data, Example, Record, UnreadableExample
from figureground.data.names import split_name
from figureground.data.pictures import folder_contents, image_names, read_image
from figureground.recipes.pairing import PARTS
from figureground.recipes.pairs import Photos, read_photos

COLOURS = {"apple": "red", "banana": "yellow", "blueberry": "blue", "pepper": "green"}
COLOURS |= {"raspberry": "magenta"}
VARIETIES = "Apple Red 1", "Banana", "Blueberry", "Pepper Green", "Raspberry"
WHITE = 235
HELD_OUT = 0.2


def foreground(pixels: np.ndarray) -> np.ndarray:
    """Everything but the near-white pixels that connect to the border."""
    from scipy.ndimage import binary_fill_holes

    return binary_fill_holes(pixels.min(2) < WHITE)


def _part_folders(root: Path) -> dict[str, Path]:
    inner = (name for name in folder_contents(root)[0] if name.lower().startswith("fruits-360"))
    for base in root, *(root / name for name in inner):
        folders = {split_name(name): base / name for name in folder_contents(base)[0]}
        if {"train", "test"} <= folders.keys():
            return {part: folders[part] for part in PARTS if part in folders}
    raise InputError(f"--objects {root} has no folders Training and Test. Give that of Fruits 360.")


def _raw_folders(training: Path, fruits: list[str]) -> tuple[list[str], list[str]]:
    """Each fruit's folder, and notes."""
    by_name = {name.casefold(): name for name in fruits}
    found = {
        variety: by_name.get(variety.casefold()) or by_name.get(fruit)
        for variety, fruit in zip(VARIETIES, COLOURS, strict=True)
    }
    if missing := [variety for variety, folder in found.items() if not folder]:
        raise InputError(
            f"{training} has no folder {some_of(missing)}. color-fruit needs {some_of(VARIETIES)}, "
            f"or folders named {some_of(COLOURS)}."
        )
    folders = list(map(str, found.values()))
    notes = ["The paper does not name its varieties or its recolouring, so its images differ."]
    return folders, notes


def _with_validation(records: list[Record]) -> list[Record]:
    """Neighbouring frames are near copies, so each film gives up its end, in one run."""
    films = defaultdict(list)
    for row, record in enumerate(records):
        if record.split == "train":
            folder, _, file = record.name.rpartition("/")
            match = re.match(r"(r\d*_|\D*)(\d*)", file)
            assert match
            films[folder, match[1] if match[2] else ""].append((int(match[2] or 0), row))
    held = {
        row
        for frames in films.values()
        for _, row in sorted(frames)[len(frames) - round(len(frames) * HELD_OUT) :]
    }
    return [replace(each, split="val") if row in held else each for row, each in enumerate(records)]


def read_fruit(root: Path, size: int) -> Photos:
    parts = _part_folders(root)
    fruits = folder_contents(parts["train"])[0]
    prepared = bool(fruits) and all(
        any(map(str.isdecimal, folder_contents(parts["train"] / fruit)[0])) for fruit in fruits
    )
    fruits, notes = (fruits, []) if prepared else _raw_folders(parts["train"], fruits)
    classes = [next((name for name in COLOURS if name in f.casefold()), f) for f in fruits]
    classes = classes if len(set(classes)) == len(classes) else fruits
    colours = [COLOURS.get(name, f"{name} colour") for name in classes]
    ids = {str(number): colour for number, colour in enumerate(colours)}

    records, base = [], parts["train"].parent
    for part, folder in parts.items():
        for label, fruit in enumerate(fruits):
            for file in sorted(image_names(folder / fruit)):
                colour = ids.get(file.split("/")[0]) if prepared else colours[label]
                name = f"{folder.name}/{fruit}/{file}"
                if colour is None:
                    raise InputError(
                        f"{base / name} is in no folder of a colour id, 0 to {len(ids) - 1}. "
                        "The prepared layout is <split>/<fruit>/<colour id>/<image>."
                    )
                records.append(Record(name, label, name, attribute=colour, split=part))

    def read(record: Record) -> Example:
        image = read_image(base / record.name)
        if not (mask := foreground(np.asarray(image))).any():
            raise UnreadableExample("it is all white")
        return Example(image, mask, record.label)

    records = records if "val" in parts else _with_validation(records)
    return read_photos(Data(root.name, classes, records, read, True, notes=notes), colours, size)
