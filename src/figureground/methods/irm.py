"""Invariant risk minimisation: no environment should gain from rescaling the logits."""

from pydantic import Field
from torch import Tensor

from figureground.data.batches import Batch
from figureground.methods.base import Learner, Method, MethodSettings


class IRM(Method):
    needs_environments = True
    static = True

    class Settings(MethodSettings):
        penalty: float = Field(1.0, ge=0)
        warm_up: float = Field(100 / 4000, ge=0, lt=1)

    def loss(self, model: Learner, batch: Batch) -> Tensor:
        logits = model(batch.images)
        risk = self.risks(logits, batch.labels).mean()
        if self.warming_up:
            return risk
        # d/dw CE(w · logits) at w = 1 in closed form, which spares a second backward pass.
        true_logits = logits.gather(1, batch.labels[:, None])[:, 0]
        slopes = self.by_environment((logits.softmax(1) * logits).sum(1) - true_logits)
        penalties = slopes[:, 0::2].mean(1) * slopes[:, 1::2].mean(1)
        return risk + self.settings.penalty * penalties.mean()
