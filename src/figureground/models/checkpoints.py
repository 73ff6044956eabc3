"""Reading weights without running code, and loading them strictly."""

import argparse
import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from figureground.core.errors import InputError, cause_of, some_of

Weights = dict[str, Any]

WRAPPERS = ("state_dict", "model_state_dict", "model_state", "model", "module", "net", "network")
PREFIX = re.compile(r"^(module|model|net|network)\.")
COMPILED = re.compile(r"(?<![^.])_orig_mod\.")
RESAVE = "Save the weights alone, with torch.save(model.state_dict(), FILE)."


def _plain_data_types() -> list[Any]:
    """What training scripts save beside the weights: their arguments and NumPy scores."""
    scalar = np.float64(0).__reduce__()[0]
    spellings = [(scalar, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")]
    return [argparse.Namespace, np.dtype, *spellings, *(type(np.dtype(code)) for code in "?ilfd")]


def _read(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"The weights file {path} does not exist.")
    try:
        if path.suffix.lower() == ".safetensors":
            return load_file(path)
        with torch.serialization.safe_globals(_plain_data_types()):
            return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        if isinstance(error, pickle.UnpicklingError) and (
            code := re.search(r"GLOBAL (\S+)", str(error))
        ):
            raise InputError(
                f"{path} is a pickle that would run code ({code[1]}), so it was refused. {RESAVE}"
            ) from None
        # torch's own message advises switching the protection off.
        cause = "" if "weights_only" in str(error) else f" ({cause_of(error)})"
        raise InputError(
            f"{path} is damaged, or is not a file of weights{cause}. {RESAVE}"
        ) from error


def _holds_tensors(value: Any) -> bool:
    return isinstance(value, Mapping) and any(isinstance(part, Tensor) for part in value.values())


def read_checkpoint(path: Path) -> Weights:
    """The state dict in `path`, from within whatever a training script wrapped around it."""
    content = _read(path)
    while isinstance(content, Mapping):
        nested = [key for key in WRAPPERS if isinstance(content.get(key), Mapping)]
        if not nested and _holds_tensors(content):
            return {str(key): value for key, value in content.items()}
        nested = nested[:1] or [key for key, value in content.items() if _holds_tensors(value)]
        if len(nested) > 1:
            raise InputError(f"{path} holds several sets of weights: {some_of(nested)}. {RESAVE}")
        content = content[nested[0]] if nested else None
    raise InputError(f"{path} holds no state dict. {RESAVE}")


def without_prefixes(weights: Weights, network: nn.Module) -> Weights:
    """Strips as many wrappers' prefixes as fit best: the network may own a `model.` too."""
    expected = network.state_dict().keys()
    stages = [weights]
    for pattern in (COMPILED, *[PREFIX] * 4):
        stripped = {pattern.sub("", key): value for key, value in stages[-1].items()}
        if len(stripped) == len(weights):
            stages.append(stripped)
    return max(stages, key=lambda stage: len(expected & stage.keys()))


def load_strictly(network: nn.Module, weights: Weights, path: Path, name: str) -> None:
    weights = without_prefixes(weights, network)
    misshapen = {
        key: f"{key} is {tuple(weights[key].shape)}, not {tuple(ours.shape)}"
        for key, ours in network.state_dict().items()
        if isinstance(weights.get(key), Tensor)
        and isinstance(ours, Tensor)
        and not nn.parameter.is_lazy(ours)
        and weights[key].shape != ours.shape
    }
    try:
        fitting = {key: value for key, value in weights.items() if key not in misshapen}
        result = network.load_state_dict(fitting, strict=False)
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"{path} does not fit {name}: {cause}") from error
    faults = {
        "Missing keys": [key for key in result.missing_keys if key not in misshapen],
        "Unexpected keys": result.unexpected_keys,
        "Wrong shapes": list(misshapen.values()),
    }
    if found := " ".join(f"{fault}: {some_of(keys)}." for fault, keys in faults.items() if keys):
        raise InputError(
            f"{path} does not fit {name}. {found} Name the architecture (and the --size) that it "
            "was trained with; for a changed architecture, use FILE.py:FUNCTION."
        )
