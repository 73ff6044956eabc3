"""What a study can measure on a trained model. Each result is stored, and made only once."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np
import torch

from figureground.data.batches import Benchmark
from figureground.models.classifier import Classifier
from figureground.models.run_folder import RunRecord


@dataclass(frozen=True)
class Trained:
    classifier: Classifier  # in eval mode, on `device`
    record: RunRecord
    benchmark: Benchmark
    scale: str  # the study's: "quick" or "paper"
    device: torch.device


# Numbers become columns of runs.csv. None stands for one that cannot be computed.
Measured = dict[str, float | np.ndarray | None]

# Each is the function `measure` of the module of that name.
MEASURES = (
    "layers",
    "severity",
    "dial",
    "mask-iou",
    "interventions",
    "conditions",
    "bias",
    "cross-prediction",
    "per-class",
)


def find_measure(name: str) -> Callable[[Trained], Measured]:
    return import_module(f"{__name__}.{name.replace('-', '_')}").measure
