"""Which of a model's outputs are right for each label of the data. Never a guess."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from figureground.core.errors import InputError, some_of
from figureground.core.files import AnyPath
from figureground.core.tables import read_table
from figureground.models.classifier import Classifier
from figureground.models.names import OutputNames, fold

ClassMap = AnyPath | Mapping[Any, Any]
CLASS_MAP_REMEDY = (
    "Give --class-map FILE, a CSV with the header label,output and a row for each right output "
    "(an index, name or WordNet id)"
)
PROBLEMS_SHOWN = 5


@dataclass(frozen=True)
class LabelMatch:
    outputs: list[list[int]]
    """For each label, the outputs that count as right. Empty only for a label not in use."""
    how: str


def match_labels(
    labels: Sequence[str],
    classifier: Classifier,
    class_map: ClassMap | None = None,
    used: Collection[int] | None = None,
    *,
    numbered: bool = False,
) -> LabelMatch:
    """Match by class map, then by name. A model without names takes `ImageFolder` order.

    `used` holds the indices of the labels that need a match; by default, all.
    `numbered` says that the data numbers its own labels, as a torch `Dataset` does, and that this
    order stands in for `ImageFolder`'s.
    """
    needed = sorted(range(len(labels)) if used is None else set(used))
    if class_map is None and not classifier.named:
        return _by_order(labels, needed, classifier, numbered)

    names = OutputNames(classifier.classes if classifier.named else [])
    mapped, spare = _read_class_map(class_map, labels, classifier, names)
    found = [mapped.get(label) or names.find(label) for label in labels]
    outputs = [
        options if label in mapped or len(options) == 1 else []
        for label, options in zip(labels, found, strict=True)
    ]
    if unmatched := [labels[index] for index in needed if not outputs[index]]:
        raise _unmatched(unmatched, classifier, names, class_map is not None)

    by_name = [labels[index] for index in needed if labels[index] not in mapped]
    if len(by_name) == len(needed):
        how = "Labels were matched to the model's outputs by name or WordNet id."
    else:
        rest = f", and {some_of(by_name)} by name or WordNet id" if by_name else ""
        how = f"Labels were matched to the model's outputs by the class map{rest}."
    if spare:
        how += f" The class map also lists {some_of(spare)}, which the data does not have."
    return LabelMatch(outputs, how)


def _by_order(
    labels: Sequence[str], needed: list[int], classifier: Classifier, numbered: bool
) -> LabelMatch:
    count = len(classifier.classes)
    if count not in (len(labels), len(needed)) or (numbered and count != len(labels)):
        raise InputError(
            f"{classifier.name} has {count} outputs and no class names, and the data has "
            f"{len(labels)} labels ({some_of(labels)}). Give --classes FILE, with the model's "
            f"class names one a line in output order. Or: {CLASS_MAP_REMEDY}."
        )
    ranked = list(range(count)) if count == len(labels) else needed
    if not numbered:
        ranked = sorted(ranked, key=labels.__getitem__)
    order = [labels[index] for index in ranked]
    source = "the data set's own order" if numbered else "ImageFolder's order, sorted as text"
    how = f"The model has no class names, so its outputs were taken in {source}: {some_of(order)}."
    if count != len(labels):
        how += " Empty and excluded classes were not counted."
    if all(label.isdecimal() for label in order) and order != sorted(order, key=int):
        output, label = next((i, x) for i, x in enumerate(order) if x != sorted(order, key=int)[i])
        how += (
            f" This is not numeric order: label {label} is output {output}. If the model was "
            "trained on the numbers themselves, list them in numeric order in --classes."
        )
    position = {index: output for output, index in enumerate(ranked)}
    return LabelMatch([[position[i]] if i in position else [] for i in range(len(labels))], how)


def _rows(class_map: ClassMap | None) -> Iterator[tuple[str, str, Any]]:
    """Each row's place (for messages), label and output."""
    if isinstance(class_map, Mapping):
        for label, outputs in class_map.items():
            several = isinstance(outputs, Iterable) and not isinstance(outputs, str)
            for output in outputs if several else [outputs]:
                yield f"The class map, label {label!r}", str(label), output
    elif class_map is not None:
        path = Path(class_map).expanduser()
        for row in read_table(path, ("label", "output")):
            yield f"{path}, line {row.line}", row["label"], row["output"]


def _read_class_map(
    class_map: ClassMap | None, labels: Sequence[str], classifier: Classifier, names: OutputNames
) -> tuple[dict[str, list[int]], list[str]]:
    """The outputs of each label that the map covers, and the map's labels that the data lacks."""
    spellings: dict[str, list[str]] = {}
    for label in labels:
        spellings.setdefault(fold(label), []).append(label)
    mapped: dict[str, set[int]] = {}
    spare = []
    for place, given, output in _rows(class_map):
        index = _output_index(output, classifier, names, place)
        alike = spellings.get(fold(given), [])
        if given in alike or len(alike) == 1:
            mapped.setdefault(given if given in alike else alike[0], set()).add(index)
        else:
            spare.append(given)
    return {label: sorted(found) for label, found in mapped.items()}, list(dict.fromkeys(spare))


def _output_index(output: Any, classifier: Classifier, names: OutputNames, place: str) -> int:
    text, count = str(output).strip(), len(classifier.classes)
    # Where a model's classes are called by numbers, text means the name.
    if isinstance(output, Integral) or (text.isdecimal() and text not in names.classes):
        if text.isdecimal() and len(text) < 10 and int(text) < count:
            return int(text)
        raise InputError(f"{place}: no output {text}. {classifier.name} has 0 to {count - 1}.")
    found = names.find(text)
    if len(found) == 1:
        return found[0]
    if not classifier.named:
        raise InputError(
            f"{place}: {classifier.name} has no class names, so {text!r} names no output. "
            f"Give an index from 0 to {count - 1}, or the names with --classes."
        )
    raise InputError(f"{place}: {_problem(text, names)}. Give the output's index.")


def _problem(name: str, names: OutputNames) -> str:
    if candidates := names.find(name):
        return f"{name!r} could be output {names.describe(candidates)}"
    similar = names.similar(name)
    hint = f"; did you mean {names.describe(similar)}" if similar else ""
    return f"{name!r} is not among the model's classes{hint}"


def _unmatched(
    labels: list[str], classifier: Classifier, names: OutputNames, has_map: bool
) -> InputError:
    if classifier.named:
        lines = [f"  {_problem(label, names)}" for label in labels[:PROBLEMS_SHOWN]]
        if len(labels) > PROBLEMS_SHOWN:
            lines.append(f"  and {len(labels) - PROBLEMS_SHOWN} more")
        lines.append(f"Its classes are {some_of(classifier.classes, 3)}.")
        if all(label.isdecimal() for label in labels):
            lines.append("If these are a torch Dataset's numbers, give it a .classes list.")
    else:
        lines = [f"  It has no class names, and the class map lacks {some_of(labels)}."]
    remedy = "Add rows for them to the class map" if has_map else CLASS_MAP_REMEDY
    heading = f"Some labels could not be matched to the outputs of {classifier.name}:"
    return InputError("\n".join([heading, *lines, f"{remedy}, or leave them out with --exclude."]))
