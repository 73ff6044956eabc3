"""Class and split names, as every reader gives them."""

import re
from collections.abc import Iterable

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}(\.0+)?")


def split_name(word: str) -> str:
    return SPLITS.get(word.lower(), word)


def number_classes(labels: Iterable[str]) -> tuple[list[str], dict[str, int]]:
    """The classes, and each label's index: whole numbers by value, else in string order."""
    distinct = sorted(set(labels))
    if not all(WHOLE_NUMBER.fullmatch(label) for label in distinct):
        return distinct, {label: index for index, label in enumerate(distinct)}
    spelling = {int(whole): whole for whole in (label.partition(".")[0] for label in distinct)}
    index_of = {value: index for index, value in enumerate(sorted(spelling))}
    classes = [spelling[value] for value in index_of]
    return classes, {label: index_of[int(label.partition(".")[0])] for label in distinct}
