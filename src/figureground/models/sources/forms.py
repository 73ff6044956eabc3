"""Telling the forms of MODEL apart."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch import nn

from figureground.core.errors import InputError
from figureground.models.checkpoints import load_strictly, read_checkpoint
from figureground.models.classifier import Classifier
from figureground.models.run_folder import is_run_folder, load_run
from figureground.models.sources.hugging_face import describe_hugging_face, load_hugging_face
from figureground.models.sources.onnx_files import load_onnx
from figureground.models.sources.python_code import call_function
from figureground.models.sources.source import Source, unwrapped
from figureground.models.sources.timm_models import describe_timm, load_timm

FORMS = (
    "timm:NAME, hf:NAME, FILE.py:FUNCTION, package.module:FUNCTION, FILE.onnx, "
    "a run folder or a Hugging Face folder"
)
CHECKPOINT_SUFFIXES = (".pt", ".pth", ".bin", ".ckpt", ".safetensors", ".tar")
HUB_SPELLINGS = ("hf", "hf-hub", "hf_hub", "huggingface", "hub", "transformers")


def open_model(
    model: Any, *, weights: Path | None, size: int | None, **settings: Any
) -> Source | Classifier:
    """The model and its own config. `settings` are the user's classes, mean and std."""
    if weights is not None and is_run_folder(weights):
        original = open_model(model, weights=None, size=size, **settings)
        _refuse("a run folder", **settings)
        return load_run(weights, original.network)
    if isinstance(model, nn.Module):
        _refuse("a live module", weights=weights)
        return model if isinstance(model, Classifier) else _describe_live(unwrapped(model))
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"A model is an nn.Module, {FORMS}; not {type(model).__name__}.")

    text = os.fspath(model)
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on ~typo)
    scheme, _, name = text.partition(":")
    location, _, function = text.rpartition(":")
    if scheme == "timm" and name:
        return load_timm(name, weights, size)
    if text and is_run_folder(path):
        _refuse("a run folder", weights=weights, **settings)
        return load_run(path)
    if (scheme == "hf" and name) or (text and (path / "config.json").is_file()):
        _refuse("a Hugging Face model", weights=weights)
        needs_processor = size is None or settings["mean"] is None or settings["std"] is None
        return load_hugging_face(name if scheme == "hf" else text, needs_processor)
    if path.suffix.lower() == ".onnx":
        _refuse("an ONNX file", weights=weights)
        return load_onnx(path, size, settings["mean"] is not None or settings["std"] is not None)
    if function.isidentifier() and _names_code(location):
        return _from_code(location, function, weights)
    raise InputError(f"{text!r} is not a model. {_right_spelling(text, path)}")


def _refuse(form: str, **options: object) -> None:
    for option, value in options.items():
        if value is not None:
            raise InputError(f"--{option} does not apply to {form}, which has its own.")


def _names_code(location: str) -> bool:
    is_module = all(part.isidentifier() for part in location.split("."))
    misspelt = location.lower() in (*HUB_SPELLINGS, "timm", "torchvision")
    return location.lower().endswith(".py") or (is_module and not misspelt)


def _describe_live(network: nn.Module) -> Source:
    name = type(network).__name__
    config = getattr(network, "pretrained_cfg", None)
    if isinstance(config, dict) and "input_size" in config:
        source = describe_timm(network, config.get("architecture", name))
    elif hasattr(getattr(network, "config", None), "id2label") and hasattr(network, "name_or_path"):
        source = describe_hugging_face(network, name)
    else:
        source = Source(network, name)
    source.live = True
    return source


def _from_code(location: str, function: str, weights: Path | None) -> Source | Classifier:
    state = None if weights is None else read_checkpoint(weights)
    built, name = call_function(location, function)
    network = built.network if isinstance(built, Classifier) else unwrapped(built)
    if weights is not None and state is not None:
        load_strictly(network, state, weights, name)
        name += f" ({weights.name})"
    with suppress(NotImplementedError):  # An exported program's mode is fixed.
        network.eval()
    return built if isinstance(built, Classifier) else Source(network, name)


def _right_spelling(text: str, path: Path) -> str:
    scheme, _, name = text.partition(":")
    if name and scheme.lower() == "torchvision":
        return f"Write torchvision.models:{name} --weights FILE."
    if name and scheme.lower() in (*HUB_SPELLINGS, "timm"):
        return f"Write {'timm' if scheme.lower() == 'timm' else 'hf'}:{name}."
    if path.suffix.lower() == ".py":
        return f"Name the function that returns it: {text}:FUNCTION."
    if path.suffix.lower() in CHECKPOINT_SUFFIXES:
        return (
            f"Weights need their architecture: write timm:NAME --weights {text}, "
            f"or FILE.py:FUNCTION --weights {text}."
        )
    if text and path.is_dir():
        return f"The folder holds neither run.json nor config.json. Give {FORMS}."
    if re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", text) and not path.exists():
        guess = f"hf:{text}" if "/" in text else f"timm:{text}"
        return f"No such folder exists. For a published model write {guess}; else give {FORMS}."
    return f"Give {FORMS}."
