"""Every name by which a model's outputs are known."""

import difflib
import functools
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from figureground.core.documents import read_lines
from figureground.core.errors import InputError
from figureground.core.files import AnyPath

WORDNET_ID = re.compile(r"n\d{8}(?!\d)", re.IGNORECASE)
# Libraries word a few ImageNet names differently, so nearly all agreeing is enough.
IMAGENET_AGREEMENT = 0.9


def fold(name: str) -> str:
    """Without differences of case, or between spaces, hyphens and underscores."""
    lowered = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"([\s_]|(?<=\w)-(?=\w))+", " ", lowered).strip()


def read_class_names(classes: AnyPath | Iterable[str]) -> list[str]:
    """Names in output order, from a list or from a file that has one a line."""
    if isinstance(classes, Mapping | set | frozenset):
        raise InputError("classes= must be in output order: give a list of names, or a file.")
    if not isinstance(classes, str | os.PathLike):
        return [str(name) for name in classes]
    try:
        return read_lines(Path(classes).expanduser())
    except InputError as error:
        raise InputError(
            f"{error} The classes file {classes} should have one name a line, in output order."
        ) from error


def _synonyms(name: str) -> set[str]:
    return {fold(part) for part in name.split(",")} - {""}


@functools.cache
def imagenet_info(count: int) -> Any:
    """timm's table of the ImageNet variant that has `count` classes, or None."""
    if count < 1000:
        return None
    from timm.data import ImageNetInfo, infer_imagenet_subset

    subset = infer_imagenet_subset({"num_classes": count})
    return None if subset is None else ImageNetInfo(subset)


def _imagenet_ids(classes: Sequence[str]) -> list[str] | None:
    """The WordNet ids of `classes`, if these are ImageNet's names in ImageNet's order."""
    info = imagenet_info(len(classes))
    if info is None:
        return None
    pairs = zip(classes, info.label_descriptions(), strict=True)
    agreeing = sum(bool(_synonyms(ours) & _synonyms(theirs)) for ours, theirs in pairs)
    return info.label_names() if agreeing >= IMAGENET_AGREEMENT * len(classes) else None


def _lemmas(wordnet_id: str) -> str:
    try:
        return imagenet_info(1000).label_name_to_description(wordnet_id)
    except KeyError:
        return ""


class OutputNames:
    """Finds outputs by full name, by a synonym in a comma list, or by WordNet id."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = classes
        self._exact: dict[str, set[int]] = defaultdict(set)
        self._folded: dict[str, set[int]] = defaultdict(set)
        self._aliases: dict[str, set[int]] = defaultdict(set)
        ids = _imagenet_ids(classes)
        for index, name in enumerate(classes):
            aliases = {fold(name), *_synonyms(name)}
            if leading := WORDNET_ID.match(name):
                aliases |= _synonyms(name[leading.end() :])
            if wordnet_id := leading[0].lower() if leading else ids and ids[index]:
                lemmas = _lemmas(wordnet_id)
                aliases |= {wordnet_id, fold(lemmas), *_synonyms(lemmas)}
            for alias in aliases - {""}:
                self._aliases[alias].add(index)
            # ImageNet's spelling is no evidence: one library's "crane" is another's "crane bird".
            if ids is None:
                self._exact[name].add(index)
                self._folded[fold(name)].add(index)

    def find(self, name: str) -> list[int]:
        """The outputs that fit `name` best: none, one, or several if it is ambiguous."""
        leading = WORDNET_ID.match(name)  # As in the folder n02085620-Chihuahua.
        found = (
            self._exact.get(name)
            or self._folded.get(fold(name))
            or self._aliases.get(fold(name))
            or (self._aliases.get(leading[0].lower()) if leading else None)
        )
        return sorted(found or ())

    def similar(self, name: str) -> list[int]:
        folded = fold(name)
        containing = [alias for alias in self._aliases if f" {folded} " in f" {alias} "]
        close = containing or difflib.get_close_matches(folded, self._aliases, n=3, cutoff=0.75)
        return list(dict.fromkeys(i for alias in close for i in sorted(self._aliases[alias])))

    def describe(self, outputs: Sequence[int]) -> str:
        return " or ".join(f"{index} ({self.classes[index]})" for index in outputs[:5])
