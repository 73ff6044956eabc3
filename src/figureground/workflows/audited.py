"""The part of some data that models are measured on, and what their outputs mean there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from figureground.data.example import Data, usual_backgrounds
from figureground.models.classifier import Classifier
from figureground.models.labels import LabelMatch, match_labels
from figureground.workflows.load_data import is_recipe, open_data, take_split


class Audited(NamedTuple):
    data: Data
    split: str
    usual_backgrounds: dict[str, str]  # in the data's own training split


def open_audited(
    source: Any, classifiers: Sequence[Classifier], split: str | None, **options: Any
) -> Audited:
    """`options` are those of `open_data`. A recipe is drawn at the largest model's size."""
    if is_recipe(source):
        options["size"] = max(classifier.size for classifier in classifiers)
    whole = open_data(source, **options)
    trained_on = [record for record in whole.records if record.split == "train"]
    return Audited(*audited_part(whole, split), usual_backgrounds(trained_on, whole.classes))


def audited_part(data: Data, split: str | None) -> tuple[Data, str]:
    """By default, the part that the model is least likely to have trained on."""
    if split is not None:
        return take_split(data, split), split
    present = {record.split for record in data.records}
    held_out: str | None = next((name for name in ("test", "val") if name in present), None)
    if len(present) == 1 or (held_out is None and "train" not in present):
        return data, "all"
    if held_out is None:
        part, held_out = data.keeping(r for r in data.records if r.split != "train"), "not train"
        remark = "The data's train split was left out; --split chooses one split, or all."
    else:
        part = take_split(data, held_out)
        remark = f"Only the data's {held_out} split was audited; --split chooses another, or all."
    return replace(part, notes=[*part.notes, remark]), held_out


def match_outputs(data: Data, classifier: Classifier, class_map: Any) -> LabelMatch:
    """Only the labels that have examples need an output."""
    used = {record.label for record in data.records}
    return match_labels(data.classes, classifier, class_map, used, numbered=data.numbered)
