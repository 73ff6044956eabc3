"""Group distributionally robust optimisation: weight moves to the environments that do worst."""

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy

from figureground.data.batches import Batch
from figureground.methods.base import Learner, Method, MethodSettings, Task


class GroupDRO(Method):
    needs_environments = True
    static = True
    log_weights: Tensor

    class Settings(MethodSettings):
        eta: float = Field(0.01, ge=0)

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        self.register_buffer("log_weights", torch.zeros(task.environments))

    def loss(self, model: Learner, batch: Batch) -> Tensor:
        parts = self.environments(batch)
        risks = torch.stack([cross_entropy(model(images), labels) for images, labels in parts])
        raised = self.log_weights + self.settings.eta * risks.detach()
        self.log_weights.copy_(raised.log_softmax(0))
        return (self.log_weights.exp() * risks).sum()
