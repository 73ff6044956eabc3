"""The `--context` option: a number, or unlabelled images to estimate it from."""

import copy
from numbers import Real
from pathlib import Path

import torch
from torch import Tensor

from figureground.core.errors import InputError
from figureground.core.files import AnyPath
from figureground.data.backgrounds import read_unlabelled
from figureground.data.frames import frame_data
from figureground.imaging.paste import to_float
from figureground.measure.viewer import default_batch_size
from figureground.models.classifier import Classifier, evaluating
from figureground.models.dial import Dial, find_dial, likeliest_context

Context = float | AnyPath


def with_context(classifier: Classifier, context: Context) -> Classifier:
    """A copy of `classifier` with its dial turned."""
    if classifier.context is None:
        raise InputError(
            f"{classifier.name} has no dial for --context to turn. Only models from "
            "`train --method fusion` and from `fix` have one."
        )
    turned = copy.deepcopy(classifier)
    dial = find_dial(turned)
    assert dial is not None
    value = _number(context)
    if value is None:
        value, images = _estimate(turned, dial, Path(str(context)))
        turned.notes.append(
            f"Transductive: the context, {value:.2f}, was estimated from {images:,} unlabelled "
            "images, without their labels."
        )
    dial.context.fill_(value)
    return turned


def _number(context: Context) -> float | None:
    try:
        value = float(context if isinstance(context, Real) else str(context))
    except ValueError:
        return None
    if not 0 <= value <= 1:
        raise InputError(
            f"--context is how often the scene fits the object, from 0 to 1, not {context}."
        )
    return value


def _estimate(classifier: Classifier, dial: Dial, folder: Path) -> tuple[float, int]:
    frames = frame_data(read_unlabelled(folder, "--context", 0), classifier.preprocess)
    evidence: list[tuple[Tensor, Tensor]] = []
    listening = dial.register_forward_pre_hook(
        lambda _, logits: evidence.append(dial.evidence(*logits))
    )
    with listening, evaluating(classifier) as device:
        for rows in frames.chunks(default_batch_size(classifier.size, device)):
            classifier(to_float(frames.images[rows].to(device)))
    beliefs, ratios = map(torch.cat, zip(*evidence, strict=True))
    return likeliest_context(beliefs, ratios), len(frames)
