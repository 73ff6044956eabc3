"""Variance risk extrapolation: the environments' risks should be equal."""

from pydantic import Field
from torch import Tensor

from figureground.data.batches import Batch
from figureground.methods.base import Learner, Method, MethodSettings


class VREx(Method):
    needs_environments = True
    static = True

    class Settings(MethodSettings):
        penalty: float = Field(1.0, ge=0)
        warm_up: float = Field(500 / 4000, ge=0, lt=1)

    def loss(self, model: Learner, batch: Batch) -> Tensor:
        risks = self.risks(model(batch.images), batch.labels)
        if self.warming_up:
            return risks.mean()
        return risks.mean() + self.settings.penalty * risks.var(correction=0)
