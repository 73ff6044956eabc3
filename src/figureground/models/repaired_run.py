"""A repaired network as the tensors of a run folder, and back."""

from typing import Any

import torch
from torch import Tensor, nn

from figureground.core.errors import InputError
from figureground.data.preprocess import Preprocess
from figureground.models.classifier import Classifier
from figureground.models.repaired import Layout, Repaired
from figureground.models.repaired_backbone import private_copy
from figureground.models.repaired_graph import Graph, Program

PROGRAM = "program"  # the backbone's operations, as the bytes of a JSON text


def tensors_of(network: Repaired) -> dict[str, Tensor]:
    tensors = dict(network.state_dict())
    if isinstance(network.backbone, Graph):
        text = bytearray(network.backbone.program.model_dump_json().encode())
        tensors[PROGRAM] = torch.frombuffer(text, dtype=torch.uint8)
    return tensors


def rebuild(
    layout: Layout, tensors: dict[str, Tensor], preprocess: Preprocess, original: nn.Module | None
) -> Repaired:
    """`original` supplies the code of a network that could not be stored as a graph."""
    backbone: nn.Module
    if PROGRAM in tensors:
        program = Program.model_validate_json(tensors.pop(PROGRAM).numpy().tobytes())
        backbone = Graph(program, {name: tensors[f"backbone.{name}"] for name in program.tensors})
    elif original is None:
        raise InputError(
            f"This run repairs {layout.original}, which could not be traced, so it needs that "
            "network's code, and loading a run never runs code. Give the MODEL that you gave fix, "
            "with --weights set to this run's folder."
        )
    else:
        levels: dict[str, Any] = {"mean": layout.mean, "std": layout.std}
        own = Classifier(
            original, name=layout.original, preprocess=preprocess, bgr=layout.bgr, **levels
        )
        backbone = private_copy(own, [layer.name for layer in layout.layers])
    network = Repaired(layout, backbone)
    network.load_state_dict(tensors)
    return network


def as_classifier(
    network: Repaired, name: str, preprocess: Preprocess, classes: list[str], usual: dict[str, str]
) -> Classifier:
    return Classifier(
        network.eval(),
        name=name,
        preprocess=preprocess,
        classes=classes if network.layout.named else None,
        usual_backgrounds=usual,
        default_layers=[f"layers.{key}" for key in network.layers],
    ).eval()
