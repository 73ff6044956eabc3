"""How a step is executed. Settings and hardware decide, never a stopwatch, so runs repeat."""

import os
import platform
import shutil
import sysconfig
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor, nn

from figureground.core.devices import has_bf16
from figureground.core.errors import InputError, cause_of
from figureground.models.networks import Architecture, timm_name
from figureground.training.settings import Settings

# Compiling saves passes over normalised activations, and costs about a minute from a cold cache.
# These are the numbers of such values in a run from which it pays.
WORTH_COMPILING = {"cpu": 6e10, "cuda": 4e12}
NORMS = nn.BatchNorm2d, nn.GroupNorm, nn.LayerNorm


@dataclass(frozen=True)
class Execution:
    bf16: bool
    compiled: bool
    cuda_graphs: bool


class Runner(nn.Module):
    """A network that takes images in [0, 1], channels last, and returns float32.

    Without an architecture it takes features, as they are.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, network: nn.Module, architecture: Architecture | None, bf16: bool) -> None:
        super().__init__()
        self.network = network
        self.bf16 = bf16
        self._takes_images = architecture is not None
        for name in ("mean", "std") if self._takes_images else ():
            values = torch.tensor(getattr(architecture, name)).view(3, 1, 1)
            self.register_buffer(name, values, persistent=False)

    def precision(self, device: torch.device) -> torch.autocast:
        return torch.autocast(device.type, torch.bfloat16, self.bf16, cache_enabled=False)

    def forward(self, images: Tensor) -> Tensor:
        if not self._takes_images:
            return self.network(images)
        inputs = ((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last)
        with self.precision(images.device):
            return self.network(inputs).float()


def uses_bf16(settings: Settings, device: torch.device) -> bool:
    return has_bf16(device) if settings.precision == "auto" else settings.precision == "bf16"


def has_compiler(device: torch.device) -> bool:
    headers = Path(sysconfig.get_path("include"), "Python.h").exists()
    compiler = os.environ.get("CXX", "clang++" if platform.system() == "Darwin" else "g++")
    backend = find_spec("triton") if device.type == "cuda" else device.type == "cpu"
    return bool(headers and shutil.which(compiler) and backend)


def _normalised_values(network: nn.Module, size: int) -> int:
    """How many values pass through normalisation layers for one image."""
    counts: list[int] = []
    hooks = [
        layer.register_forward_hook(lambda _, __, output: counts.append(output.numel()))
        for layer in network.modules()
        if isinstance(layer, NORMS)
    ]
    try:
        with torch.no_grad():
            network.eval()(torch.zeros(1, 3, size, size))
    except (RuntimeError, AssertionError) as error:
        cause = cause_of(error)
        raise InputError(
            f"The network cannot take images of {size} pixels ({cause}). Give another --size."
        ) from error
    for hook in hooks:
        hook.remove()
    return sum(counts)


def plan_execution(
    network: nn.Module, size: int, settings: Settings, static: bool, device: torch.device
) -> Execution:
    """`network` is still on the CPU. `static` is the method's promise (see `Method.static`)."""
    work = _normalised_values(network, size) * settings.batch_size * settings.steps
    if settings.compile == "auto":
        compiled = static and has_compiler(device) and work >= WORTH_COMPILING[device.type]
    elif (compiled := settings.compile) and not has_compiler(device):
        raise InputError("--compile needs a C++ compiler and Python's headers. Leave it out.")
    # timm's networks are large enough to keep a GPU busy, and not all of them can be captured.
    capturable = static and device.type == "cuda" and timm_name(settings.model) is None
    return Execution(uses_bf16(settings, device), compiled, settings.cuda_graphs and capturable)
