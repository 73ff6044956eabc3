"""A network, a method and an optimiser, joined into steps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from figureground.data.batches import Batch
from figureground.methods import Learner, Method
from figureground.models.networks import Architecture
from figureground.training.graphs import GraphedStep
from figureground.training.isolation import reseed
from figureground.training.optimiser import Optimiser, learning_rate
from figureground.training.settings import Settings
from figureground.training.speed import Execution, Runner, plan_execution, uses_bf16


@dataclass(frozen=True)
class Part:
    """The part of a network that is trained, where the rest has turned images into features."""

    build: Callable[[], nn.Module]


class Trainer:
    """Use within `isolated(device)`: it seeds PyTorch's global generators."""

    def __init__(
        self,
        trained: Architecture | Part,
        method: Callable[[], Method],
        settings: Settings,
        device: torch.device,
        restart: int = 0,
    ) -> None:
        self.settings, self.device = settings, device
        reseed(device, settings.seed, "initial weights", restart)
        if isinstance(trained, Part):
            architecture, self.network, self.method = None, trained.build(), method()
            self.execution = Execution(uses_bf16(settings, device), False, False)
        else:
            architecture, self.network = trained, trained.build(settings.pretrained)
            self.method = method()
            self.execution = plan_execution(
                self.network, trained.size, settings, self.method.static, device
            )
        self.runner = Runner(self.method.wrap(self.network), architecture, self.execution.bf16)
        self.trained = nn.ModuleDict({"runner": self.runner, "method": self.method}).to(device)
        for module in self.trained.modules():
            if isinstance(module, nn.Conv2d):
                module.to(memory_format=torch.channels_last)
        self.trained.train()
        # Scoring bypasses the method's wrapper, since the network alone is saved.
        self.scorer = Runner(self.network, architecture, self.execution.bf16).to(device)
        self.optimiser = Optimiser(
            self.trained.parameters(), settings, self.execution, self.method.own_rates()
        )
        forward = self.runner.forward
        if self.execution.compiled:
            forward = torch.compile(forward, dynamic=False)
        precision = partial(self.runner.precision, device)
        self.learner = Learner(self.trained, self.optimiser, forward, precision)
        self._graphs: dict[bool, GraphedStep] = {}

    def _update(self, batch: Batch) -> Tensor:
        return self.method.update(self.learner, batch).detach()

    def step(self, step: int, batch: Batch) -> Tensor:
        """Take the step with this number, from 0. The loss stays on the device."""
        self.method.step = step
        reseed(self.device, self.settings.seed, "step", step)
        self.optimiser.set_rate(learning_rate(self.settings, step))
        if not self.execution.cuda_graphs:
            return self._update(batch)
        phase = self.method.warming_up
        if phase not in self._graphs:
            self._graphs = {phase: GraphedStep(self._update)}
        return self._graphs[phase](batch)

    def state(self) -> dict[str, dict[str, Tensor]]:
        return {"trained": self.trained.state_dict(), "optimiser": self.optimiser.state()}

    def restore(self, state: dict[str, dict[str, Tensor]]) -> None:
        self.trained.load_state_dict(state["trained"])
        self.optimiser.restore(state.get("optimiser", {}))
