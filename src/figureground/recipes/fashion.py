"""`color-fashion`: garments in real scenes, each type in a colour of its own in training."""

import itertools
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from figureground.core.documents import read_lines
from figureground.core.errors import InputError
from figureground.data.batches import Benchmark
from figureground.data.example import Data, Record, Skipped
from figureground.data.files import Files, clean_path, shown_path
from figureground.recipes.drawn_pairs import FASHION, draw_photos, pair_counts
from figureground.recipes.fashion_parsing import COLOURS, GARMENTS, PARSING_FILE, garment_crops
from figureground.recipes.pairing import PARTS
from figureground.recipes.pairs import Photos, pairs_of, photo_benchmark, read_chosen, seen_pairs
from figureground.recipes.settings import RecipeSettings

FEWEST_TESTED = 5  # crops of a pair
ANNOTATION = re.compile(r"(.+?)\s*[,;\t]\s*(-?\d+)\s*[,;\t]\s*(-?\d+)")


def _training_counts(data: Data, colours: list[str]) -> np.ndarray:
    training = [record for record in data.records if record.split == "train"]
    counts = np.zeros((len(colours), len(data.classes)), np.int64)
    np.add.at(counts, tuple(pairs_of(training, colours).T), 1)
    return counts


def _annotations(file: Path) -> dict[str, tuple[int, int]]:
    """Each image's colour id and garment id. Any heading above the first is passed over."""
    ids: dict[str, tuple[int, int]] = {}
    for line in read_lines(file):
        if match := ANNOTATION.fullmatch(line):
            ids[clean_path(match[1].strip('"'))] = int(match[2]), int(match[3])
        elif ids and line.strip(",;\t"):
            raise InputError(f"{file} has the line {line[:60]!r}, not name,colour id,garment id.")
    return ids


def _prepared(root: Path, settings: RecipeSettings) -> Photos:
    if settings.correlation == "semi":
        raise InputError(
            f"The lists in {root / 'split'} decide which pairs are seen. Leave --correlation out, "
            f"or give --objects the folder with {PARSING_FILE}."
        )
    ids, parts, skipped = _annotations(root / "annotations.txt"), dict[str, str](), []
    for part in PARTS:
        for name in map(clean_path, read_lines(root / "split" / f"{part}.txt")):
            if name not in ids:
                skipped.append(
                    Skipped(shown_path(name, root), "annotations.txt has no line for it")
                )
            elif parts.setdefault(name, part) != part:
                raise InputError(
                    f"{root / 'split'} lists {name} for both {parts[name]} and {part}. Keep one."
                )
    if not parts:
        raise InputError(f"No name in {root / 'split'} has a line in annotations.txt. Check both.")
    colour_ids, garment_ids = (sorted({ids[name][axis] for name in parts}) for axis in (0, 1))
    records, images = [], {}
    for name, part in parts.items():
        (colour, garment), shown = ids[name], shown_path(name, root)
        images[shown] = str(root / "images" / name)
        label = garment_ids.index(garment)
        records.append(Record(shown, label, shown, attribute=f"colour {colour}", split=part))
    classes = [f"garment {number}" for number in garment_ids]
    colours = [f"colour {number}" for number in colour_ids]
    data = Data(root.name, classes, records, Files(images, {}), False, skipped)
    return read_chosen(data, colours, _training_counts(data, colours) > 0, settings)


def _raw(root: Path, settings: RecipeSettings) -> Photos:
    with garment_crops(root, settings.data_seed) as data:
        counts, garments = _training_counts(data, COLOURS), range(len(GARMENTS))
        # The matching whose rarest pair is commonest, then its second rarest, and so on.
        best = max(itertools.permutations(garments), key=lambda own: sorted(counts[own, garments]))
        if not counts[best, garments].all():
            raise InputError(
                f"{root / PARSING_FILE} has too few garments to give each of the five types a "
                "colour of its own in training. Give the whole file."
            )
        tested = Counter((r.attribute, r.label) for r in data.records if r.split == "test")
        records = [
            record
            for record in data.records
            if record.split != "test" or tested[record.attribute, record.label] >= FEWEST_TESTED
        ]
        note = "The paper does not publish its garments, colours or pairs, so these may differ."
        colours, seen = [COLOURS[own] for own in best], seen_pairs(len(best), len(best), settings)
        return read_chosen(replace(data, records=records, notes=[note]), colours, seen, settings)


def fashion_benchmark(name: str, settings: RecipeSettings) -> Benchmark:
    if settings.objects is None:
        counts = pair_counts(seen_pairs(len(COLOURS), len(GARMENTS), settings), settings)
        return photo_benchmark(name, draw_photos(FASHION, GARMENTS, COLOURS, counts, settings))
    root = settings.objects.expanduser()
    root = root.parent if root.name == PARSING_FILE else root
    if (root / "annotations.txt").is_file():
        return photo_benchmark(name, _prepared(root, settings))
    if (root / PARSING_FILE).is_file():
        return photo_benchmark(name, _raw(root, settings))
    raise InputError(
        f"--objects {root} has neither annotations.txt, with images/ and split/, nor "
        f"{PARSING_FILE} with its photographs. Give the folder that does."
    )
