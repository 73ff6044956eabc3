"""`export`: a model as one file that runs without figureground."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch import nn

from figureground.core.errors import InputError
from figureground.core.files import AnyPath, locked, write_atomically
from figureground.core.progress import note
from figureground.models.classifier import Channels
from figureground.models.export import Format, format_of, serialise
from figureground.models.exported import Description
from figureground.models.sources.onnx_files import OnnxNetwork
from figureground.workflows.context import Context
from figureground.workflows.load_model import load_model


def export(
    model: AnyPath | nn.Module,
    out: AnyPath,
    *,
    context: Context | None = None,
    weights: AnyPath | None = None,
    classes: AnyPath | Iterable[str] | None = None,
    size: int | None = None,
    crop: float | None = None,
    mean: Channels | None = None,
    std: Channels | None = None,
    preprocess: Any = None,
) -> Path:
    """Write `out`, an `.onnx` or `.pt2` file, and return its path. Options are `load_model`'s.

    The file maps float RGB in [0, 1], in batches of any size, to the model's logits.
    """
    path = Path(out).expanduser()
    form = format_of(path)
    classifier = load_model(
        model,
        weights=weights,
        classes=classes,
        size=size,
        crop=crop,
        mean=mean,
        std=std,
        preprocess=preprocess,
        context=context,
    )
    if isinstance(classifier.network, OnnxNetwork):
        raise InputError(f"{classifier.name} is ONNX already. Export the model that it came from.")
    description = Description.of(classifier)
    _check_free(path, form, description)
    content, gap = serialise(classifier, form, description)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path.with_name(".figureground-export")):
            _check_free(path, form, description)  # Tracing takes long enough for a file to appear.
            write_atomically(path, content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give another --out.") from error
    for assumption in classifier.notes:
        note(f"Note: {assumption}")
    note(f"On trial images, the file's logits are within {gap:.1g} of the model's.")
    return path


def _check_free(path: Path, form: Format, description: Description) -> None:
    """Only an export of the same weights with the same settings may be replaced."""
    if not os.path.lexists(path):
        return
    with suppress(Exception):  # Whatever cannot be read as ours is somebody else's.
        if path.is_file() and form.stored(path) == description.model_dump_json():
            return
    raise InputError(
        f"{path} already exists and holds other contents, which are never overwritten. "
        "Give --out a new name, or remove that file."
    )
