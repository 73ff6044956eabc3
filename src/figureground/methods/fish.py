"""Fish: step through the environments in turn, then keep only a share of the way."""

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy

from figureground.data.batches import Batch
from figureground.methods.base import Learner, Method, MethodSettings
from figureground.methods.snapshot import Snapshot


class Fish(Method):
    needs_environments = True
    static = True

    class Settings(MethodSettings):
        epsilon: float = Field(0.5, gt=0, le=1)

    def update(self, model: Learner, batch: Batch) -> Tensor:
        statistics = [buffer for buffer in model.buffers if buffer.is_floating_point()]
        start = Snapshot(model.weights + statistics)
        risks = []
        for images, labels in self.environments(batch):
            risks.append(cross_entropy(model(images), labels))
            risks[-1].backward()
            model.descend()
        start.move_back(1 - self.settings.epsilon)
        return torch.stack(risks).mean()
