"""The optimiser and its learning-rate schedule."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim import SGD, AdamW, Optimizer

from figureground.training.settings import Settings


def make_optimiser(weights: Iterable[Tensor], settings: Settings) -> Optimizer:
    trained = [weight for weight in weights if weight.requires_grad]
    device = trained[0].device
    cuda = device.type == "cuda"
    fused = cuda or device.type == "cpu"
    # A CUDA graph would freeze a Python number.
    lr = torch.tensor(settings.lr, device=device) if cuda else settings.lr
    decay, momentum = settings.weight_decay, settings.momentum
    if settings.optimiser == "adamw":
        betas = (momentum, 0.999)
        return AdamW(trained, lr, betas, weight_decay=decay, fused=fused, capturable=cuda)
    nesterov = settings.nesterov and momentum > 0
    return SGD(trained, lr, momentum, weight_decay=decay, nesterov=nesterov, fused=fused)


def learning_rate(settings: Settings, step: int) -> float:
    """The rate of this step, counted from 0."""
    warm_up = min(round(settings.lr_warm_up * settings.steps), settings.steps - 1)
    if step < warm_up:
        return settings.lr * (step + 1) / warm_up
    if settings.decay == "step":
        milestones = (max(1, round(share * settings.steps)) for share in settings.milestones)
        return settings.lr * 0.1 ** sum(step >= milestone for milestone in milestones)
    done = (step - warm_up) / (settings.steps - warm_up)
    left = 1 - done if settings.decay == "linear" else (1 + math.cos(math.pi * done)) / 2
    return settings.lr * left


def set_learning_rate(optimiser: Optimizer, rate: float) -> None:
    (group,) = optimiser.param_groups
    if isinstance(group["lr"], Tensor):
        group["lr"].fill_(rate)
    else:
        group["lr"] = rate


def optimiser_state(optimiser: Optimizer) -> dict[str, Tensor]:
    return {
        f"{index}.{name}": value
        for index, state in optimiser.state_dict()["state"].items()
        for name, value in state.items()
        if value is not None
    }


def restore_optimiser(optimiser: Optimizer, state: dict[str, Tensor]) -> None:
    for key, value in state.items():
        index, name = key.split(".")
        weight = optimiser.param_groups[0]["params"][int(index)]
        # Fused kernels walk memory in order, so state must have its weight's layout.
        like = weight if value.shape == weight.shape else value
        optimiser.state[weight][name] = torch.empty_like(like, device=weight.device).copy_(value)
