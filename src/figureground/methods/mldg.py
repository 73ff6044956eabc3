"""First-order meta-learning for domain generalisation.

A step that helps one environment should help the others. The gradient is the mean, over ordered
pairs i ≠ j, of ∇Rᵢ(θ) + β ∇Rⱼ(θᵢ), where θᵢ is one plain step from θ on environment i.
"""

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy

from figureground.data.batches import Batch
from figureground.methods.base import Learner, MethodSettings
from figureground.methods.erm import ERM
from figureground.methods.snapshot import Snapshot


class MLDG(ERM):
    needs_environments = True
    static = True

    class Settings(MethodSettings):
        beta: float = Field(1.0, ge=0)
        inner_lr: float = Field(0.1, gt=0)
        inner_weight_decay: float = Field(1e-4, ge=0)
        warm_up: float = Field(200 / 4000, ge=0, lt=1)

    def update(self, model: Learner, batch: Batch) -> Tensor:
        if self.warming_up:
            return super().update(model, batch)
        parts = self.environments(batch)
        count, rate = len(parts), self.settings.inner_lr
        weights = [weight.detach() for weight in model.weights]
        total = [torch.zeros_like(weight) for weight in weights]

        def add_gradient(images: Tensor, labels: Tensor, share: float) -> tuple[Tensor, list]:
            risk = cross_entropy(model(images), labels)
            gradient = list(torch.autograd.grad(risk, model.weights, materialize_grads=True))
            torch._foreach_add_(total, gradient, alpha=share)
            return risk.detach(), gradient

        start, risks = Snapshot(weights), []
        for index, part in enumerate(parts):
            risk, gradient = add_gradient(*part, share=1 / count)
            risks.append(risk)
            statistics = Snapshot(model.buffers)  # batch norm learns at θ only
            torch._foreach_mul_(weights, 1 - rate * self.settings.inner_weight_decay)
            torch._foreach_add_(weights, gradient, alpha=-rate)
            for other in parts[:index] + parts[index + 1 :]:
                add_gradient(*other, share=self.settings.beta / (count * (count - 1)))
            start.restore()
            statistics.restore()
        for weight, summed in zip(model.weights, total, strict=True):
            weight.grad = summed
        model.descend()
        return torch.stack(risks).mean()
