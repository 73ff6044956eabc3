"""Roboflow's own exports: a CSV file beside the images of each split."""

import os
from collections.abc import Sequence
from pathlib import Path

from figureground.core.documents import read_text
from figureground.core.errors import InputError
from figureground.core.progress import progress
from figureground.core.tables import read_table
from figureground.data.example import Data, Record, Skipped, UnreadableExample
from figureground.data.files import Files, clean_path, display_name
from figureground.data.names import SPLITS, class_name, is_background, original_of, split_name
from figureground.data.pictures import folder_contents, upright_size
from figureground.data.readers import label_maps
from figureground.data.readers.annotations import (
    Annotated,
    Photograph,
    Shape,
    attach,
    categories_in,
    malformed,
    name_in,
    number,
    stated_size,
)
from figureground.data.readers.locating import ImageFinder, files_in, no_photograph
from figureground.data.readers.outlines import rectangle

CLASSES, BOXES = "_classes.csv", "_annotations.csv"
CORNERS = ("xmin", "ymin", "xmax", "ymax")
HEADER = 2**12
REMEDY = "Export it again from Roboflow."


def class_tables(path: Path) -> list[tuple[str | None, Path]]:
    """The files, with their splits, that give each image's class, if that is what `path` holds."""
    tables: list[tuple[str | None, Path]] = [
        (None, path if path.name == CLASSES else path / CLASSES)
    ]
    if path.is_dir():
        splits = (name for name in folder_contents(path)[0] if name.lower() in SPLITS)
        tables += [(split_name(name), path / name / CLASSES) for name in splits]
    return [(split, file) for split, file in tables if _has_images_classes(file)]


def _has_images_classes(path: Path) -> bool:
    """A file of the same name may instead name the values of masks."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises without permission)
        return False
    return "pixel value" not in read_text(path, "CSV")[:HEADER].lower()


def open_masks(path: Path) -> Annotated:
    """`a.jpg` has the class of each pixel in `a_mask.png`."""
    names = {}
    for row in read_table(path, ("pixel value", "class")):
        with malformed(f"{path}, line {row.line}", REMEDY):
            names[int(number(row["pixel value"]))] = class_name(row["class"])
    finder, masks = ImageFinder(path.parent), files_in(path.parent, "_mask.png")
    photographs, skipped = [], []
    with progress("Reading annotations", len(masks)) as advance:
        for mask in masks:
            advance(1)
            if (found := finder.find(mask.name[: -len("_mask.png")])) is None:
                skipped.append(no_photograph(mask))
                continue
            name = name_in(path.parent, found)
            try:
                size = upright_size(found)
                photograph = Photograph(name, name, *size, found)
                label_maps.annotate(photograph, label_maps.read_values(mask, size, {}), names)
            except UnreadableExample as error:
                skipped.append(Skipped(name, str(error)))
            except KeyError as error:
                raise InputError(f"{mask} has the value {error}, which {path} lacks.") from error
            else:
                photographs.append(photograph)
    things = [name for name in names.values() if not is_background(name)]
    return Annotated(list(dict.fromkeys(things)), photographs, skipped, [label_maps.WHOLE_CLASS])


def open_boxes(path: Path) -> Annotated:
    """A row a box, in pixels."""
    found: dict[str, tuple[Photograph, list[Shape]]] = {}
    skipped = []
    for row in read_table(path, ("filename", "class", *CORNERS)):
        with malformed(f"{path}, line {row.line}", REMEDY):
            file = str(path.parent / clean_path(row["filename"]))
            name = name_in(path.parent, file)
            try:
                if file not in found:
                    size = stated_size(row.get("width"), row.get("height"), file)
                    found[file] = Photograph(name, name, *size, file), []
            except UnreadableExample as error:
                skipped.append(Skipped(name, str(error)))
                continue
            box = rectangle(*(number(row[corner]) for corner in CORNERS))
            found[file][1].append(Shape(class_name(row["class"]), box, is_box=True))
    for photograph, shapes in found.values():
        attach(photograph, shapes)
    photographs = [photograph for photograph, _ in found.values()]
    return Annotated(categories_in(photographs), photographs, skipped)


def read_classes(source: Path, tables: Sequence[tuple[str | None, Path]]) -> Data:
    """A column a class, with 1 where the image shows it. `tables` come with their splits."""
    root = source if source.is_dir() else source.parent
    labelled, images, skipped, classes = {}, {}, [], set[str]()
    for split, path in tables:
        for row in read_table(path, ("filename",), keep_case=True):
            file = str(path.parent / clean_path(row.pop("filename")))
            name = name_in(root, file)
            with malformed(f"{path}, line {row.line}", "Under each class, write 0 or 1."):
                cells = {class_name(column): number(cell or 0) for column, cell in row.items()}
            cells.pop("Unlabeled", None)
            classes |= cells.keys()
            if len(marked := [label for label, cell in cells.items() if cell]) == 1:
                labelled[name], images[name] = (marked[0], split), file
            else:
                skipped.append(Skipped(name, f"it has {len(marked)} classes, not one"))
    if not any(map(os.path.isfile, images.values())):
        raise InputError(f"{source} has no image of exactly one class. Check how it was exported.")
    label_of = {name: label for label, name in enumerate(sorted(classes))}
    records = [
        Record(name, label_of[label], original_of(name), split=split)
        for name, (label, split) in labelled.items()
    ]
    return Data(display_name(source), list(label_of), records, Files(images, {}), False, skipped)
