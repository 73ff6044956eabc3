"""`load_model`: every form of MODEL becomes a `Classifier`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import nn

from figureground.core.errors import InputError
from figureground.core.files import AnyPath
from figureground.data.preprocess import Preprocess
from figureground.models.classifier import Channels, Classifier
from figureground.models.names import read_class_names
from figureground.models.sources.forms import open_model
from figureground.models.sources.source import Source
from figureground.models.sources.timm_models import TUNED_SIZE_NOTE
from figureground.models.transforms import translate
from figureground.workflows.context import Context, with_context

ASSUMED_SIZE = 224
SIZE_NOTE = f"The model states no input size, so {ASSUMED_SIZE} pixels was assumed (see --size)."
NORMALISATION_NOTE = "The model was given RGB in [0, 1], not normalised (see --mean and --std)."


def load_model(
    model: AnyPath | nn.Module,
    *,
    weights: AnyPath | None = None,
    classes: AnyPath | Iterable[str] | None = None,
    size: int | None = None,
    crop: float | None = None,
    mean: Channels | None = None,
    std: Channels | None = None,
    preprocess: Any = None,
    context: Context | None = None,
) -> Classifier:
    """A module in eval mode that maps float RGB in [0, 1], at its `.size`, to logits.

    `model` is `timm:NAME`, `hf:NAME`, a Hugging Face or run folder, `FILE.py:FUNCTION`,
    `package.module:FUNCTION`, `FILE.onnx` or a live module, which is left as it is.
    The options override the model's own config. `classes` names the outputs, as a list or a file
    with one name a line. `crop` is the share of the resized image that is kept; 1 keeps it all.
    `preprocess` is a `Preprocess`, or a torchvision `Compose` that resizes, crops and normalises.
    `context` turns a fusion model's dial: a number from 0 to 1, or a folder of unlabelled images
    to estimate it from.
    """
    pipeline = translate(preprocess)
    if pipeline.preprocess is not None:
        _refuse_twice(size=size, crop=crop)
    if pipeline.mean is not None:
        _refuse_twice(mean=mean, std=std)
        mean, std = pipeline.mean, pipeline.std
    if size is not None or crop is not None:
        _reframed(Preprocess(ASSUMED_SIZE), size, crop)  # Refuses bad values before any download.
    size = pipeline.preprocess.size if pipeline.preprocess else size
    names = None if classes is None else read_class_names(classes)
    checkpoint = None if weights is None else Path(weights).expanduser()

    found = open_model(model, weights=checkpoint, size=size, classes=names, mean=mean, std=std)
    framing = pipeline.preprocess or _reframed(
        found.preprocess or Preprocess(ASSUMED_SIZE), size, crop
    )
    if isinstance(found, Source):
        classifier = _assemble(found, framing, names, mean, std)
    else:
        classifier = found.altered(framing, names, mean, std)
    settled = dict.fromkeys([SIZE_NOTE, TUNED_SIZE_NOTE], size is not None)
    settled[NORMALISATION_NOTE] = mean is not None or std is not None
    classifier.notes = [note for note in classifier.notes if not settled.get(note)]
    return classifier if context is None else with_context(classifier, context)


def _refuse_twice(**options: object) -> None:
    for option, value in options.items():
        if value is not None:
            raise InputError(f"preprocess= already sets the {option}. Leave out {option}=.")


def _reframed(config: Preprocess, size: int | None, crop: float | None) -> Preprocess:
    if size is not None:
        config = replace(config, size=size)
    if crop is None:
        return config
    squashes = crop == 1 or (config.fit == "both" and config.crop < 1)
    return replace(config, crop=crop, fit="both" if squashes else "shorter")


def _assemble(
    source: Source,
    framing: Preprocess,
    names: list[str] | None,
    mean: Channels | None,
    std: Channels | None,
) -> Classifier:
    assumed = {SIZE_NOTE: source.preprocess is None, NORMALISATION_NOTE: source.mean is None}
    classifier = Classifier(
        source.network,
        name=source.name,
        preprocess=framing,
        classes=names,
        mean=source.mean if mean is None else mean,
        std=source.std if std is None else std,
        notes=[*source.notes, *(note for note, applies in assumed.items() if applies)],
        bgr=source.bgr,
        live=source.live,
    )
    fitting = names is None and len(source.classes or ()) == len(classifier.classes)
    return classifier.altered(framing, source.classes if fitting else None)
