"""The models of one audit: which option is whose, and a different name for each."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from figureground.core.errors import InputError
from figureground.models.classifier import Classifier
from figureground.workflows.context import with_context
from figureground.workflows.load_model import load_model

CONFIG = ("size", "crop", "mean", "std", "preprocess", "classes")


class PerModel:
    """An option's value for each model, in their order. None leaves it out for that model."""

    def __init__(self, *values: Any) -> None:
        self.values = values


@dataclass(frozen=True)
class Contender:
    classifier: Classifier
    class_map: Any
    layers: Any


def is_several(models: object) -> bool:
    return isinstance(models, list | tuple | Mapping)


def line_up(models: Any, **options: Any) -> list[Contender]:
    """`options` are those of `load_model`, with `class_map` and `layers`."""
    given = [models]
    if is_several(models):
        given = list(models.values() if isinstance(models, Mapping) else models)
    if not given:
        raise InputError("No model was given. Give one, or several to compare.")
    if isinstance(options["weights"], list | tuple):
        options["weights"] = PerModel(*options["weights"])
    shared = {k: v for k, v in options.items() if v is not None and not isinstance(v, PerModel)}
    if len(given) > 1 and "weights" in shared:
        raise _ambiguous("weights", "It is not clear which model --weights belongs to.")
    # With one model, `load_model` takes the dial, and refuses it where there is none.
    dial = options.pop("context") if len(given) > 1 and "context" in shared else None
    dealt = _deal(options, len(given))
    mixed = len({_has_config(model) for model in given}) > 1
    doubtful = {option: shared[option] for option in CONFIG if mixed and option in shared}

    contenders = []
    for model, own in zip(given, dealt, strict=True):
        class_map, layers = own.pop("class_map"), own.pop("layers")
        withheld = doubtful if _has_config(model) else {}
        classifier = load_model(model, **own | dict.fromkeys(withheld))
        classifier = _without_overriding(classifier, withheld)
        if dial is not None and classifier.context is not None:
            classifier = with_context(classifier, dial)
        contenders.append(Contender(classifier, class_map, layers))
    classifiers = [contender.classifier for contender in contenders]
    if dial is not None and all(classifier.context is None for classifier in classifiers):
        raise InputError("--context sets the dial of a fusion model, and none of these has one.")

    wanted = [classifier.name for classifier in classifiers]
    if isinstance(models, Mapping):
        wanted = [str(name) for name in models]
    for classifier, name in zip(classifiers, _distinct(wanted, given, classifiers), strict=True):
        classifier.name = name
    return contenders


def _ambiguous(option: str, problem: str) -> InputError:
    return InputError(
        f"{problem} Give --{option.replace('_', '-')} once for each model, in their order, with - "
        f"for a model that needs none (in Python, {option}=figureground.PerModel(value, None))."
    )


def _deal(options: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    for option, value in options.items():
        if isinstance(value, PerModel) and len(value.values) != count:
            models = "one model" if count == 1 else f"{count} models"
            problem = f"There are {len(value.values)} values of {option} for {models}."
            raise _ambiguous(option, problem + " A model may be named more than once.")
    return [
        {k: v.values[place] if isinstance(v, PerModel) else v for k, v in options.items()}
        for place in range(count)
    ]


def _has_config(model: Any) -> bool:
    if isinstance(model, str | os.PathLike):
        text = os.fspath(model)
        folder = Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on ~typo)
        return text.startswith(("timm:", "hf:")) or folder.is_dir()
    return isinstance(model, Classifier) or any(
        hasattr(model, config) for config in ("pretrained_cfg", "name_or_path")
    )


def _without_overriding(classifier: Classifier, options: Mapping[str, Any]) -> Classifier:
    """Beside a model that needs it, an option was probably not meant for one that has its own."""
    for option, value in options.items():
        other = load_model(classifier, **{option: value})
        same_levels = other.mean.allclose(classifier.mean) and other.std.allclose(classifier.std)
        renamed = classifier.named and other.classes != classifier.classes
        if other.preprocess != classifier.preprocess or not same_levels or renamed:
            raise _ambiguous(
                option,
                f"{classifier.name} has its own {option}, so --{option} may be meant for the "
                "other models alone.",
            )
        classifier = other
    return classifier


def _parent(model: Any) -> str:
    is_path = isinstance(model, str | os.PathLike) and Path(model).exists()
    return Path(model).resolve().parent.name if is_path else ""


def _distinct(names: list[str], models: list[Any], classifiers: list[Classifier]) -> list[str]:
    """Namesakes are told apart by their dials, else their parent folders, else their places."""
    dials = [
        name if classifier.context is None else f"{name} (context {classifier.context:g})"
        for name, classifier in zip(names, classifiers, strict=True)
    ]
    parents = [f"{_parent(m)}/{name}".lstrip("/") for name, m in zip(names, models, strict=True)]
    for longer in dials, parents:
        counts, options = Counter(names), Counter(longer)
        names = [
            new if counts[name] > 1 and options[new] == 1 else name
            for name, new in zip(names, longer, strict=True)
        ]
    while max((counts := Counter(names)).values()) > 1:
        names = [f"{n} #{place}" if counts[n] > 1 else n for place, n in enumerate(names, 1)]
    return names
