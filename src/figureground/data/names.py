"""Class and split names, as every reader gives them."""

import re
import unicodedata
from collections.abc import Iterable
from string import digits

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
BACKGROUND = ("background", "_background_", "__background__", "unlabeled", "unlabelled")
WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}(\.0+)?")
ROBOFLOW_COPY = re.compile(r"\.rf\.[0-9A-Za-z]{8,}\.\w+$")


def class_name(name: object) -> str:
    """Raises ValueError if it is empty."""
    if isinstance(name, list | dict) or name is None or not str(name).strip():
        raise ValueError("a class name is empty")
    text = unicodedata.normalize("NFC", str(name).strip().replace("\N{NO-BREAK SPACE}", " "))
    return text.encode(errors="backslashreplace").decode()


def is_background(category: str) -> bool:
    """Whether an annotation of this name marks no object."""
    return category.lower() in BACKGROUND


def folded(word: str) -> str:
    """Equal for `Cat` and `cat.`, and for `12` and `12.0`. Single letters are taken as meant."""
    word = unicodedata.normalize("NFKC", word)
    if WHOLE_NUMBER.fullmatch(word):
        return word.partition(".")[0]
    return word.casefold().rstrip(".") if len(word) > 1 else word


def spelled_twice(names: Iterable[str]) -> tuple[str, str] | None:
    """`cat` beside `Cat` may be a slip or a second class, which only their author knows."""
    seen: dict[str, str] = {}
    for name in names:
        if not WHOLE_NUMBER.fullmatch(name) and seen.setdefault(folded(name), name) != name:
            return name, seen[folded(name)]
    return None


def original_of(file: str) -> str:
    """Roboflow exports augmented copies of `a.jpg` as `a_jpg.rf.HASH.jpg`: one photograph."""
    return ROBOFLOW_COPY.sub("", file)


def split_name(word: str) -> str:
    return SPLITS.get(folded(word), word)


def number_classes(labels: Iterable[str]) -> tuple[list[str], dict[str, int]]:
    """The classes, and each label's index: whole numbers by value, else in string order."""
    distinct = sorted(set(labels))
    if not all(WHOLE_NUMBER.fullmatch(label) for label in distinct):
        return distinct, {label: index for index, label in enumerate(distinct)}
    spelling = {int(whole): whole for whole in (label.partition(".")[0] for label in distinct)}
    index_of = {value: index for index, value in enumerate(sorted(spelling))}
    classes = [spelling[value] for value in index_of]
    return classes, {label: index_of[int(label.partition(".")[0])] for label in distinct}


def subset_name(word: str) -> str | None:
    """The split that an export means by `train2017` or `Validation`. `default` is none."""
    return (
        None if word.lower() in ("", "default") else SPLITS.get(word.lower().rstrip(digits), word)
    )
