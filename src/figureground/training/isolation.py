"""Keeping a run and its caller's global PyTorch state apart."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from figureground.core.memory import reusing_memory
from figureground.core.seeds import derive_seed


def reseed(device: torch.device, seed: int, *purpose: object) -> None:
    """Seed only the generators that `isolated` restores; `torch.manual_seed` seeds every GPU."""
    derived = derive_seed(seed, *purpose)
    torch.default_generator.manual_seed(derived)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index or 0].manual_seed(derived)
    elif device.type != "cpu":
        torch.get_device_module(device).manual_seed(derived)


@contextmanager
def isolated(device: torch.device) -> Iterator[None]:
    cudnn = torch.backends.cudnn
    accelerators = [] if device.type == "cpu" else [device]
    with ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng(accelerators, device_type=device.type))
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        # Past the usual limit of 8, a process that trains many networks would stop compiling.
        stack.enter_context(torch._dynamo.config.patch(recompile_limit=256))
        if device.type == "cuda":
            stack.enter_context(torch.cuda.device(device))
            for flag, value in ("deterministic", True), ("benchmark", False):
                stack.callback(setattr, cudnn, flag, getattr(cudnn, flag))
                setattr(cudnn, flag, value)
        else:
            stack.enter_context(reusing_memory())
        yield
