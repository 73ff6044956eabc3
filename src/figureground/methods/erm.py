"""Empirical risk minimisation: plain cross-entropy."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from figureground.data.batches import Batch
from figureground.methods.base import Learner, Method


class ERM(Method):
    static = True

    def loss(self, model: Learner, batch: Batch) -> Tensor:
        return cross_entropy(model(batch.images), batch.labels)
