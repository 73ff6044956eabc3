"""The attributes of users' data, such as colours, and the pairs that they form with its classes."""

import unicodedata
from collections import Counter
from dataclasses import replace

from figureground.data.example import Record
from figureground.data.names import number_classes

UNSEEN_VALIDATION = "val_unseen"


def _folded(name: str) -> str:
    """`Red` is `red`, but single letters are taken as meant."""
    return unicodedata.normalize("NFKC", name).casefold() if len(name) > 1 else name


def number_attributes(records: list[Record]) -> tuple[dict[str, int], list[Record], list[str]]:
    """Each attribute's number, the records with one spelling of each, and notes.

    The data has attributes only if every record has one, and they are not all different.
    """
    if lacking := [record.name for record in records if not record.attribute]:
        note = f"The attributes are unused: {len(lacking)} images lack one, such as {lacking[0]}."
        return {}, records, [note] if len(lacking) < len(records) else []
    spellings = Counter(str(record.attribute) for record in records)
    if len(spellings) == len(records):
        return {}, records, ["The attributes are unused: no two images have the same one."]
    usual = {_folded(name): name for name, _ in reversed(spellings.most_common())}
    names, number_of = number_classes(usual.values())
    records = [
        replace(each, attribute=names[number_of[usual[_folded(str(each.attribute))]]])
        for each in records
    ]
    return {name: number for number, name in enumerate(names)}, records, []


def with_seen_validation(records: list[Record]) -> tuple[list[Record], list[str]]:
    """Validation keeps only the pairs of training, so that unseen ones never select a model."""
    seen = {(each.attribute, each.label) for each in records if each.split in (None, "train")}
    unseen = {
        each.name
        for each in records
        if each.split == "val" and (each.attribute, each.label) not in seen
    }
    note = (
        f"{len(unseen)} validation images show pairs of attribute and label that training lacks. "
        f"They select nothing, and are scored as '{UNSEEN_VALIDATION}'."
    )
    moved = [replace(r, split=UNSEEN_VALIDATION) if r.name in unseen else r for r in records]
    return moved, [note] if unseen else []
