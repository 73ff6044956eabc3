"""The plain control: one shared representation, with or without the source's labels."""

from pydantic import Field
from torch import Tensor

from figureground.data.batches import Batch
from figureground.methods.base import Learner
from figureground.methods.pairs import (
    PairMethod,
    PairSettings,
    factor_labels,
    mean_cross_entropy,
    pair_loss,
)


class Plain(PairMethod):
    heads = "plain"

    def target_loss(self, model: Learner, batch: Batch) -> Tensor:
        with model.precision():
            return pair_loss(self.network.logits(batch.images), batch)


class PlainSource(Plain):
    needs_source = True

    class Settings(PairSettings):
        source_weight: float = Field(10.0, ge=0)

    def source_loss(self, model: Learner, batch: Batch) -> Tensor:
        with model.precision():
            logits = self.network.source_logits(batch.images)
            return self.settings.source_weight * mean_cross_entropy(logits, factor_labels(batch))
