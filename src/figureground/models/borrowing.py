"""Using somebody's module for a while, and handing it back as it was."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import torch
from torch import Tensor, nn


def _tensors(module: nn.Module) -> Iterator[Tensor]:
    return itertools.chain(module.parameters(), module.buffers())


def device_of(module: nn.Module) -> torch.device:
    return next((tensor.device for tensor in _tensors(module)), torch.device("cpu"))


def precision_of(module: nn.Module) -> torch.dtype:
    floats = (weight.dtype for weight in module.parameters() if weight.is_floating_point())
    return next(floats, torch.float32)


@contextmanager
def eval_mode(module: nn.Module) -> Iterator[None]:
    """Afterwards every submodule has its own mode back, such as a frozen batch norm's."""
    # Frozen TorchScript has no mode at all.
    modes = {part: part.training for part in module.modules() if hasattr(part, "training")}
    if not any(modes.values()):
        yield
        return
    try:
        # Exported programs refuse: their mode was fixed when they were made.
        with suppress(NotImplementedError):
            module.eval()
        yield
    finally:
        with suppress(NotImplementedError):
            module.train(modes.get(module, False))
        for part, training in modes.items():
            part.training = training


@contextmanager
def borrowed(module: nn.Module) -> Iterator[None]:
    """Eval mode without gradients. Modes, buffers and devices are put back afterwards."""
    # Tensors made in inference mode, by a move or a cache, would break later training.
    with torch.inference_mode(False), torch.no_grad():
        weights = [weight for weight in module.parameters() if not nn.parameter.is_lazy(weight)]
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        storage = [(tensor, tensor.data) for tensor in weights + gradients]
        buffers = [
            (part, name, buffer, buffer.clone())
            for part in module.modules()
            for name, buffer in part.named_buffers(recurse=False, remove_duplicate=False)
            if not nn.parameter.is_lazy(buffer)
        ]
        try:
            with eval_mode(module):
                yield
        finally:
            for tensor, data in storage:
                if tensor.device != data.device:
                    tensor.data = data
            for part, name, buffer, values in buffers:
                if getattr(part, name) is not buffer:
                    setattr(part, name, buffer)
                if not torch.equal(buffer, values):
                    buffer.data = values
