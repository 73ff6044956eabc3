"""Watching the tensors that pass through a network's named layers."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

INPUT = ":input"
"""After a module's name, this means what enters the module instead of what leaves it."""


def hookable_modules(network: nn.Module) -> dict[str, nn.Module]:
    return {
        name: module
        for name, module in network.named_modules()
        if name and not isinstance(module, torch.jit.ScriptModule)
    }


def _first_tensor(value: Any) -> Tensor | None:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return next((found for part in value if (found := _first_tensor(part)) is not None), None)
    return value if isinstance(value, Tensor) and value.is_floating_point() else None


@contextmanager
def watching(
    network: nn.Module, layers: Iterable[str], see: Callable[[str, Tensor], None]
) -> Iterator[None]:
    """Calls `see(layer, tensor)` each time one of `layers` runs."""

    def hook(layer: str, _module: nn.Module, *passed: Any) -> None:
        tensor = _first_tensor(passed if layer.endswith(INPUT) else passed[-1])
        if tensor is not None:
            see(layer, tensor)

    with ExitStack() as hooks:
        for layer in layers:
            module = network.get_submodule(layer.removesuffix(INPUT))
            before = layer.endswith(INPUT)
            register = module.register_forward_pre_hook if before else module.register_forward_hook
            hooks.enter_context(register(partial(hook, layer), with_kwargs=True))
        yield
