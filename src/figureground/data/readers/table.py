"""A CSV file with a row an image."""

import os
import unicodedata
from collections import Counter
from pathlib import Path

from figureground.core.errors import InputError
from figureground.core.tables import MissingColumns, Row, read_table
from figureground.data.example import Data, Record, Skipped
from figureground.data.files import Files, clean_path, display_name, shown_path
from figureground.data.names import folded, number_classes, spelled_twice, split_name

ALIASES = {
    **dict.fromkeys(("image_path", "file_path", "filepath", "file_name", "filename"), "path"),
    **dict.fromkeys(("file", "image"), "path"),
    "class": "label",
    "mask_path": "mask",
}
NO_VALUE = {"NaN", "n/a", "N/A", "#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?"}
WATERBIRDS_COLUMNS = ("img_filename", "y", "place")
WATERBIRDS_CODES = {
    ("y", "label"): {"0": "landbird", "1": "waterbird"},
    ("place", "background"): {"0": "land", "1": "water"},
    ("split", "split"): {"0": "train", "1": "val", "2": "test"},
}


def read_csv(path: Path, find_masks: bool = True) -> Data:
    rows, skipped = [], []
    for row in _rows_of(path):
        row.update({column: "" for column, cell in row.items() if cell in NO_VALUE})
        if row["path"] and row["label"]:
            row["label"] = unicodedata.normalize("NFC", row["label"])
            rows.append(row)
        else:
            lacking = "label" if row["path"] else "path"
            where = shown_path(row["path"], path.parent) if row["path"] else path.name
            skipped.append(Skipped(where, f"line {row.line} has no {lacking}"))
    if not rows:
        raise InputError(f"{path} has no row with both a path and a label. Add one an image.")
    _check_spellings(path, rows)
    for column in "group", "background", "environment":
        _spell_alike(rows, column)
    classes, label_of = number_classes(row["label"] for row in rows)
    images = _locate(path, rows, "path")
    masks = _locate(path, rows, "mask") if find_masks else {}
    shown = {row.line: shown_path(row["path"], path.parent) for row in rows}
    name_uses, image_uses = Counter(shown.values()), Counter(images.values())
    names = {line: f"{n}#{line}" if name_uses[n] > 1 else n for line, n in shown.items()}
    records = [
        Record(
            name=names[row.line],
            label=label_of[row["label"]],
            # Rows that show the same photograph are not independent.
            group=row.get("group")
            or (shown[row.line] if image_uses[images[row.line]] > 1 else None),
            background=row.get("background") or None,
            attribute=row.get("attribute") or None,
            environment=row.get("environment") or None,
            split=split_name(row.get("split", "")) or None,
        )
        for row in rows
    ]
    files = Files(*({names[line]: file for line, file in by.items()} for by in (images, masks)))
    # Integer labels are in numeric order, and any others in that of class folders.
    return Data(display_name(path), classes, records, files, bool(masks), skipped, numbered=True)


def _rows_of(path: Path) -> list[Row]:
    try:
        return read_table(path, ("path", "label"), ALIASES)
    except MissingColumns as usual_complaint:
        try:
            rows = read_table(path, WATERBIRDS_COLUMNS)
        except MissingColumns:
            raise usual_complaint from None
    for row in rows:
        row["path"] = row["img_filename"]
        for (theirs, ours), words in WATERBIRDS_CODES.items():
            code = row.get(theirs, "")
            if code and folded(code) not in words and ours == "label":
                raise InputError(f"{path}, line {row.line}: y must be 0 or 1, not {code[:40]!r}.")
            row[ours] = words.get(folded(code), code)
    return rows


def _locate(path: Path, rows: list[Row], column: str) -> dict[int, str]:
    """The file that each line names in this column, if it names one."""
    folder = str(path.parent)
    files = {
        row.line: os.path.join(folder, clean_path(row[column]))  # noqa: PTH118 (a Path a row is slow)
        for row in rows
        if row.get(column)
    }
    if files and not any(map(os.path.isfile, files.values())):
        line, file = next(iter(files.items()))
        raise InputError(
            f"None of the files in the {column!r} column of {path} exists: line {line} leads to "
            f"{file}. Write paths relative to the folder that holds the CSV."
        )
    return files


def _check_spellings(path: Path, rows: list[Row]) -> None:
    lines = {row["label"]: row.line for row in reversed(rows)}
    if pair := spelled_twice(lines):
        one, other = (f"{label!r} on line {lines[label]}" for label in pair)
        raise InputError(
            f"{path} has the label {one} and {other}. Spell them alike, or rename one if they are "
            "two classes."
        )


def _spell_alike(rows: list[Row], column: str) -> None:
    """Otherwise `Farm 1` and `farm 1` are two groups, free to fall on both sides of a split."""
    spellings = Counter(row[column] for row in rows if column in row)
    usual = {folded(word): word for word, _ in reversed(spellings.most_common())}
    if len(usual) < len(spellings):
        for row in rows:
            row[column] = usual[folded(row[column])]
