"""LabelEmbed+, TMN and CGE: they learn from the target's seen pairs and the names' word vectors."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from figureground.data.batches import Batch, Split
from figureground.methods.base import Learner
from figureground.methods.pairs import PairMethod, PairSettings
from figureground.models.words import TEXT_MODEL


class WordSettings(PairSettings):
    word_vectors: str = TEXT_MODEL


class WordMethod(PairMethod):
    Settings = WordSettings
    schedules: ClassVar[dict[str, dict[str, Any]]]  # by scale

    @classmethod
    def defaults(cls, scale: str) -> dict[str, Any]:
        return super().defaults(scale) | cls.schedules.get(scale, {})

    def prepare(self, splits: Mapping[str, Split], size: int) -> Mapping[str, Split]:
        training: Any = splits["train"]
        pairs = training.attributes * self.task.classes + training.labels
        self.seen = pairs.unique().to(training.features.device)
        return super().prepare(splits, size)

    def scores(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Of the seen pairs, and the place of each image's own pair among them."""
        assert batch.attributes is not None
        own = torch.searchsorted(self.seen, batch.attributes * self.task.classes + batch.labels)
        return self.network.score(batch.images, self.seen), own

    def target_loss(self, model: Learner, batch: Batch) -> Tensor:
        return cross_entropy(*self.scores(batch))

    def object_logits(self, model: Learner, batch: Batch) -> Tensor:
        scores, _ = self.scores(batch)
        objects = (self.seen % self.task.classes).expand_as(scores)
        worst = scores.amin(1, keepdim=True).expand(-1, self.task.classes) - 1
        return worst.scatter_reduce(1, objects, scores, "amax")


class LabelEmbed(WordMethod):
    heads = "labelembed"
    schedules: ClassVar = {"paper": {"lr": 5e-5}, "quick": {"lr": 5e-4}}

    class Settings(WordSettings):
        margin: float = Field(0.5, gt=0)

    def target_loss(self, model: Learner, batch: Batch) -> Tensor:
        scores, own = self.scores(batch)
        distances, count = scores.neg().clamp_min(1e-8).sqrt(), len(self.seen)
        hinges = (self.settings.margin + distances.gather(1, own[:, None]) - distances).relu()
        if self.training:
            rivals = (own + torch.randint_like(own, 1, count)) % count
            return hinges.gather(1, rivals[:, None]).mean()
        # Validation takes the mean over all rivals, so that chance selects nothing.
        return (hinges * (1 - one_hot(own, count))).sum(1).mean() / (count - 1)


class TMN(WordMethod):
    heads = "tmn"
    schedules: ClassVar = {
        "paper": {"lr": 1e-4, "batch_size": 256},
        "quick": {"lr": 1e-3, "gate_lr": 1e-2, "steps": 600},
    }

    class Settings(WordSettings):
        gate_lr: float = Field(1e-3, gt=0)

    def own_rates(self) -> list[tuple[list[Tensor], float]]:
        return [([self.network.words, *self.network.gating.parameters()], self.settings.gate_lr)]


class CGE(WordMethod):
    heads = "cge"
    schedules: ClassVar = {"paper": {"lr": 5e-5, "batch_size": 128}, "quick": {"lr": 5e-4}}
