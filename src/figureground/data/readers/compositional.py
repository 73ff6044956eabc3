"""The layout of UT-Zappos and MIT-States: lists of (attribute, object) pairs, and their images."""

import os
from collections.abc import Mapping
from pathlib import Path

from figureground.core.documents import read_lines
from figureground.core.errors import InputError, some_of
from figureground.data.example import Data, Record, Skipped
from figureground.data.files import Files, clean_path, display_name, shown_path
from figureground.data.names import split_name
from figureground.data.pictures import folder_contents
from figureground.data.readers.restricted import read_plain_data

PARTS = ("train", "val", "test")
FIELDS = ("image", "attr", "obj")

Pair = tuple[str, str]


def find_pair_lists(folder: Path) -> Path | None:
    """The folder with `train_pairs.txt`: this one, or the only such one directly inside it."""

    def has_lists(place: Path) -> bool:
        if not os.path.isfile(place / "train_pairs.txt"):  # noqa: PTH113 (never raises)
            return False
        # Class folders may have such a file beside them, as sets for face verification do.
        return (place / ".." / "images").is_dir() or not folder_contents(place)[0]

    if has_lists(folder):
        return folder
    names = [name for name in folder_contents(folder)[0] if has_lists(folder / name)]
    if len(names) > 1:
        raise InputError(
            f"{folder} has several splits into pairs: {some_of(names)}. Give the folder of one, "
            f"such as {folder / names[-1]}."
        )
    return folder / names[0] if names else None


def read_pairs(lists: Path) -> dict[str, set[Pair]]:
    """Each split's pairs. Only training must have a list."""
    pairs: dict[str, set[Pair]] = {part: set() for part in PARTS}
    for part in PARTS:
        file = lists / f"{part}_pairs.txt"
        for line in read_lines(file) if file.exists() else ():
            if len(words := line.split()) != 2:
                raise InputError(
                    f"{file} has the line {line[:60]!r}. Each must be an attribute and an object, "
                    "with a space between them and none inside."
                )
            pairs[part].add((words[0], words[1]))
    return pairs


def _entries(lists: Path, root: Path) -> list[Mapping[str, object]]:
    stems = f"metadata_{lists.resolve().name}", "metadata"
    files = (root / f"{stem}{suffix}" for stem in stems for suffix in (".t7", ".pkl"))
    file = next((file for file in files if file.is_file()), None)
    if file is None or not (root / "images").is_dir():
        raise InputError(
            f"{lists} lists pairs, but {root} lacks {'images/' if file else f'{stems[0]}.t7'}. "
            f"The layout is images/, {stems[0]}.t7 and {lists.resolve().name}/ in one folder."
        )
    entries = read_plain_data(file)
    if not isinstance(entries, list | tuple) or not all(
        isinstance(entry, Mapping) and all(isinstance(entry.get(f), str | None) for f in FIELDS)
        for entry in entries
    ):
        raise InputError(f"{file} is not a list of records whose {some_of(FIELDS)} are text.")
    return list(entries)


def read_compositional(lists: Path) -> Data:
    """Objects are the classes. Images that belong to no split or listed pair are left out."""
    pairs, root = read_pairs(lists), lists.resolve().parent
    listed = set().union(*pairs.values())
    classes = sorted({name for _, name in listed})
    labels = {name: label for label, name in enumerate(classes)}
    records, images, skipped, unlisted = [], dict[str, str](), [], 0
    for entry in _entries(lists, root):
        file, attribute, name = (str(entry.get(field)) for field in FIELDS)
        # The first release of these files has no sets: an image goes where its pair is listed.
        home = next((part for part in PARTS if (attribute, name) in pairs[part]), None)
        given = entry.get("set", home)
        part = split_name(given) if isinstance(given, str) else None
        shown = shown_path(file, root / "images")
        if home is None or part not in PARTS or attribute == "NA":
            unlisted += 1
        elif part == "train" and home != "train":
            skipped.append(Skipped(shown, "it is for training, but train_pairs.txt lacks its pair"))
        elif shown in images:
            skipped.append(Skipped(shown, "it is listed again, and only its first record counts"))
        else:
            images[shown] = str(root / "images" / clean_path(file))
            records.append(Record(shown, labels[name], attribute=attribute, split=part))
    if not records:
        raise InputError(f"No image of {root} has a pair that {lists} lists. Check the spelling.")
    notes = [f"{unlisted} images have no split or no listed pair, and are unused."] * bool(unlisted)
    return Data(display_name(root), classes, records, Files(images, {}), False, skipped, notes)
