"""What the methods that name an attribute and an object from frozen features have in common."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from figureground.core.seeds import shuffled_draws
from figureground.data.batches import Batch, Benchmark, Split
from figureground.data.preprocess import MAX_SIZE
from figureground.methods.base import Learner, Method, MethodSettings
from figureground.models.networks.backbone import Sight
from figureground.models.networks.frozen import FrozenArchitecture, HeadsKind

RESNET_18 = "timm:resnet18.tv_in1k"  # torchvision's weights, as in the paper
VALIDATION_BATCH = 1024


class PairSettings(MethodSettings):
    input_size: int = Field(224, ge=8, le=MAX_SIZE)  # the backbone's
    crop: float = Field(0.875, ge=0.1, le=1)  # the central share of an image that it sees
    layers: tuple[int, ...] = ()  # its stages to pool, beside its final features
    grid: int = Field(1, ge=1, le=16)
    standardise: bool = False  # each feature, by the source's statistics or else the target's

    def sights(self) -> tuple[Sight, ...]:
        return (Sight(layers=self.layers, grid=self.grid),)

    def encoded(self, factors: list[str]) -> list[str]:
        """Those of the source's factors that are learnt."""
        return factors


class PairMethod(Method):
    """A batch's `images` are features, and `network` is the heads that read them."""

    Settings: ClassVar[type[MethodSettings]] = PairSettings
    heads: ClassVar[HeadsKind]
    needs_source: ClassVar[bool] = False

    @classmethod
    def defaults(cls, scale: str) -> dict[str, Any]:
        """Settings of the loop, the method and the source. Without `steps`, 100 epochs."""
        shared = {"model": RESNET_18, "optimiser": "adam", "weight_decay": 5e-5, "select": "loss"}
        if scale == "paper":
            constant = {"lr": 1e-3, "decay": "step", "milestones": (), "lr_warm_up": 0.0}
            return shared | constant | {"batch_size": 512, "validations": 100, "patience": 20}
        rate = {"lr": 2e-3, "decay": "linear", "lr_warm_up": 0.05}
        length = {"steps": 1000, "batch_size": 128, "validations": 10}
        source = {"source_images": 12_000} if cls.needs_source else {}
        return shared | rate | length | source | {"input_size": 112}

    @classmethod
    def architecture(
        cls, model: str, settings: Any, data: Benchmark, word_width: int
    ) -> FrozenArchitecture:
        return FrozenArchitecture(
            name=model,
            outputs=len(data.classes),
            size=data.size,
            heads=cls.heads,
            attributes=tuple(data.attributes),
            input_size=settings.input_size,
            crop=settings.crop,
            sights=settings.sights(),
            word_width=word_width,
            **cls.layout(settings, data),
        )

    @classmethod
    def layout(cls, settings: Any, benchmark: Benchmark) -> dict[str, Any]:
        """The fields of `FrozenArchitecture` that describe the factors."""
        offered = {} if benchmark.source is None else benchmark.source.factors
        factors = settings.encoded(list(offered)) if offered else []
        return {"factors": factors, "factor_classes": [len(offered[name]) for name in factors]}

    @property
    def network(self) -> Any:
        return self._network[0]

    def wrap(self, network: nn.Module) -> nn.Module:
        self._network = [network]  # in a list, or it would be saved twice
        return network

    def prepare(self, splits: Mapping[str, Split], size: int) -> Mapping[str, Split]:
        self.source = {name: splits.get(f"source {name}") for name in ("train", "val")}
        return {name: splits[name] for name in ("train", "val")}

    def source_batch(self, count: int) -> Batch | None:
        """This step's, which does not depend on the target."""
        if (split := self.source["train"]) is None:
            return None
        draws = shuffled_draws(np.arange(len(split)), count, self.step, self.task.seed, "source")
        return split.batch(torch.from_numpy(next(draws)))

    def target_loss(self, model: Learner, batch: Batch) -> Tensor:
        raise NotImplementedError

    def source_loss(self, model: Learner, batch: Batch) -> Tensor:
        raise NotImplementedError

    def object_logits(self, model: Learner, batch: Batch) -> Tensor:
        """For the log, and to notice a collapse."""
        return model(batch.images)

    def loss(self, model: Learner, batch: Batch) -> Tensor:
        loss, source = self.target_loss(model, batch), self.source_batch(len(batch.labels))
        return loss if source is None else loss + self.source_loss(model, source)

    def validate(self, model: Learner, split: Split) -> tuple[Tensor, Tensor]:
        loss = _mean_over(split, lambda batch: self.target_loss(model, batch))
        if (source := self.source["val"]) is not None:
            loss += _mean_over(source, lambda batch: self.source_loss(model, batch))
        return torch.cat([self.object_logits(model, batch) for batch in _batches(split)]), loss


def _batches(split: Split) -> Iterable[Batch]:
    return map(split.batch, torch.arange(len(split)).split(VALIDATION_BATCH))


def _mean_over(split: Split, loss: Callable[[Batch], Tensor]) -> Tensor:
    sums = [loss(batch) * len(batch.labels) for batch in _batches(split)]
    return torch.stack(sums).sum() / len(split)


def mean_cross_entropy(logits: Iterable[Tensor], labels: Iterable[Tensor]) -> Tensor:
    """Over several heads."""
    return torch.stack([cross_entropy(*head) for head in zip(logits, labels, strict=True)]).mean()


def pair_loss(logits: tuple[Tensor, Tensor], batch: Batch) -> Tensor:
    assert batch.attributes is not None
    return mean_cross_entropy(logits, (batch.attributes, batch.labels))


def factor_labels(source: Batch) -> tuple[Tensor, ...]:
    assert source.attributes is not None
    return source.attributes.unbind(1)
