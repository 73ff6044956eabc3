"""The `--device` option, and what a device can do."""

import torch

from figureground.core.errors import InputError, cause_of


def choose_device(name: str | torch.device | None) -> torch.device:
    """The named device, checked; by default a CUDA device if there is one, else the CPU."""
    if name is None or name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = cause_of(error)
        raise InputError(f"Device '{name}' cannot be used ({cause}). Try --device cpu.") from error


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware computes in bf16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    if device.type != "cpu" or not torch.cpu._is_avx512_bf16_supported():
        return False
    # oneDNN does the computing, and may be left out of a build or held back by ONEDNN_MAX_CPU_ISA.
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
