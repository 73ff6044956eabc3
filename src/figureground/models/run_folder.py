"""A trained model on disk: `model.safetensors`, `log.csv` and `run.json`, which is written last."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

from figureground.core.errors import InputError
from figureground.core.files import AnyPath, write_together
from figureground.core.folders import STAMP
from figureground.core.stored import parse_stored
from figureground.data.preprocess import Preprocess
from figureground.models.classifier import Classifier
from figureground.models.networks import Architecture
from figureground.models.networks.frozen import FrozenArchitecture
from figureground.models.repaired import Layout
from figureground.models.repaired_run import as_classifier, rebuild

FORMAT = 1
WEIGHTS, RECORD, LOG = "model.safetensors", "run.json", "log.csv"


class RunRecord(BaseModel):
    """The contents of `run.json`."""

    format: int = FORMAT
    method: str
    seed: int
    classes: list[str]
    network: FrozenArchitecture | Architecture | Layout
    preprocess: Preprocess
    usual_backgrounds: dict[str, str] = {}
    settings: dict[str, Any] = {}
    data: dict[str, Any] = {}
    execution: dict[str, Any] = {}
    versions: dict[str, str] = {}
    results: dict[str, Any] = {}
    notes: list[str] = []
    weights_sha256: str = ""


def serialise(tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    # Copies, since safetensors refuses other layouts and shared storage.
    layout = torch.contiguous_format
    plain = {
        name: tensor.detach().to("cpu", memory_format=layout, copy=True)
        for name, tensor in tensors.items()
    }
    return save(plain, metadata)


def write_run(
    folder: Path,
    record: RunRecord,
    weights: dict[str, Tensor],
    log: str,
    reports: Iterable[str] = (),
) -> RunRecord:
    """`reports` are files about an earlier model in the folder, which go if this one differs."""
    content = serialise(weights)
    record = record.model_copy(update={"weights_sha256": hashlib.sha256(content).hexdigest()})
    files: dict[str, bytes | str] = {WEIGHTS: content, LOG: log}
    files[RECORD] = json.dumps(record.model_dump(), indent=2) + "\n"
    outdated = (folder / name for name in reports)
    write_together({folder / name: each for name, each in files.items()}, outdated)
    return record


def is_run_folder(path: AnyPath) -> bool:
    """True for an unfinished run too, so that `load_run` can say what is wrong with it."""
    folder = Path(path)
    unfinished = (folder / STAMP).is_file() and (folder / LOG).is_file()
    return unfinished or (folder / RECORD).is_file()


def read_record(folder: Path) -> RunRecord:
    path = folder / RECORD
    if not path.is_file():
        raise InputError(
            f"{folder} has no {RECORD}, so it is not a finished run. If it was "
            "interrupted, run the same train command, or fix command, again to finish it."
        )
    return parse_stored(path.read_bytes(), path, RunRecord, FORMAT, "Restore it, or train again.")


def load_run(path: AnyPath, original: nn.Module | None = None) -> Classifier:
    """The run's model, on the CPU and in eval mode. Nothing is downloaded.

    `original` is the network that a `fix` repaired, for the few runs that need its code.
    """
    folder = Path(path)
    record, name = read_record(folder), folder.resolve().name
    try:
        content = (folder / WEIGHTS).read_bytes()
        if hashlib.sha256(content).hexdigest() != record.weights_sha256:
            raise ValueError(f"it is not the file that {RECORD} describes")
        if isinstance(record.network, Layout):
            repaired = rebuild(record.network, load(content), record.preprocess, original)
            usual = record.usual_backgrounds
            return as_classifier(repaired, name, record.preprocess, record.classes, usual)
        with torch.random.fork_rng(devices=[]):
            network = record.network.build(pretrained=False)
        network.load_state_dict(load(content))
    except InputError:
        raise
    except (OSError, LookupError, ValueError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{folder / WEIGHTS} cannot be used ({cause}). Restore it, or train again."
        ) from error
    return Classifier(
        network.eval(),
        name=name,
        preprocess=record.preprocess,
        classes=record.classes,
        mean=record.network.mean,
        std=record.network.std,
        usual_backgrounds=record.usual_backgrounds,
        default_layers=network.taps or None,
    ).eval()
