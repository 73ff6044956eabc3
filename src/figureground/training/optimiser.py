"""The optimiser and its learning-rate schedule."""

import math
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.optim import SGD, Adam, AdamW, Optimizer

from figureground.training.muon import Muon
from figureground.training.settings import Settings
from figureground.training.speed import Execution

ADAMW_SHARE_OF_MUON_RATE = 0.075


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


class Optimiser:
    """One PyTorch optimiser, or Muon for the kernels beside AdamW for the rest."""

    def __init__(
        self,
        weights: Iterable[Tensor],
        settings: Settings,
        execution: Execution,
        own_rates: Sequence[tuple[list[Tensor], float]] = (),
    ) -> None:
        self._parts: list[tuple[Optimizer, float]] = []  # each with its share of the rate
        apart = {id(weight) for group, _ in own_rates for weight in group}
        usual = [weight for weight in weights if weight.requires_grad and id(weight) not in apart]
        for group, rate in (usual, settings.lr), *own_rates:
            self._add(group, rate / settings.lr, settings, execution)

    def _add(
        self, rest: list[Tensor], share: float, settings: Settings, execution: Execution
    ) -> None:
        device, decay, momentum = rest[0].device, settings.weight_decay, settings.momentum
        fused = device.type in ("cpu", "cuda")

        def lr() -> float | Tensor:
            # A CUDA graph would freeze a Python number.
            return (
                torch.tensor(settings.lr, device=device) if device.type == "cuda" else settings.lr
            )

        if settings.optimiser == "sgd":
            sgd = SGD(rest, lr(), momentum, weight_decay=decay, fused=fused)
            self._parts.append((sgd, share))
            return
        if settings.optimiser == "muon":
            kernels = [weight for weight in rest if weight.ndim == 4]
            dtype = torch.bfloat16 if execution.bf16 else torch.float32
            if kernels:
                self._parts.append((Muon(kernels, lr(), momentum, decay, dtype), share))
            rest = [weight for weight in rest if weight.ndim != 4]
            share *= ADAMW_SHARE_OF_MUON_RATE
        betas, graphs = (momentum, 0.999), execution.cuda_graphs
        kind = Adam if settings.optimiser == "adam" else AdamW
        adam = kind(rest, lr(), betas, weight_decay=decay, fused=fused, capturable=graphs)
        self._parts.append((adam, share))

    def step(self) -> None:
        for part, _ in self._parts:
            part.step()

    def zero_grad(self) -> None:
        for part, _ in self._parts:
            part.zero_grad()

    def set_rate(self, rate: float) -> None:
        for part, share in self._parts:
            (group,) = part.param_groups
            if isinstance(group["lr"], Tensor):
                group["lr"].fill_(rate * share)
            else:
                group["lr"] = rate * share

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{name}": value
            for number, (part, _) in enumerate(self._parts)
            for index, state in part.state_dict()["state"].items()
            for name, value in state.items()
            if value is not None
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        for key, value in state.items():
            number, index, name = key.split(".")
            part, _ = self._parts[int(number)]
            weight = part.param_groups[0]["params"][int(index)]
            # Fused kernels walk memory in order, so state must have its weight's layout.
            like = weight if value.shape == weight.shape else value
            part.state[weight][name] = torch.empty_like(like, device=weight.device).copy_(value)
