"""FactorSRC: a source trains one code a factor, and each target label is read from its own."""

from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor, nn

from figureground.core.errors import InputError, some_of
from figureground.data.batches import Batch, Benchmark
from figureground.methods.base import Learner, MethodSettings
from figureground.methods.factor_losses import Adversaries, default_threshold, entropy, suppression
from figureground.methods.pairs import (
    PairMethod,
    PairSettings,
    factor_labels,
    mean_cross_entropy,
    pair_loss,
)

Weight = Annotated[float, Field(ge=0)]
# Shares of the run between which the entropy's weight rises: epochs 5 to 15 of 100.
RAMP_START, RAMP_END = 0.05, 0.15


class Factor0(PairMethod):
    """The control without a source. Encoders that no label reads are left out."""

    heads = "factors"

    @classmethod
    def layout(cls, settings: Any, benchmark: Benchmark) -> dict[str, Any]:
        return {
            "factors": ["object", "attribute"],
            "factor_sights": [len(settings.sights()) - 1, 0],
            "association": [(0.0, 1.0), (1.0, 0.0)],
        }

    def target_loss(self, model: Learner, batch: Batch) -> Tensor:
        with model.precision():
            codes = self.network.encoders.codes(batch.images)
        return pair_loss(self.network.readout.logits(codes), batch)


class SourceLosses(MethodSettings):
    source_weight: Weight = 10.0  # λ
    independence_weight: Weight = 0.0  # γ


class FactorSettings(SourceLosses, PairSettings):
    isolate: bool = False  # the target's loss stops short of the encoders
    reuse_encoders: bool = False  # isolated ones are trained first, once for all targets
    attribute_factor: str | dict[str, Weight] = "hue"  # a name, or weights by name
    object_factor: str | dict[str, Weight] = "shape"
    learn_association: bool = False
    association_lr: float = Field(1e-3, gt=0)
    entropy_weight: Weight = 0.0  # α
    suppression_weight: Weight = 20.0  # β
    threshold: float | None = Field(None, gt=0, lt=1)  # τ; by default from the number of factors

    @property
    def in_two_stages(self) -> bool:
        return self.isolate and self.reuse_encoders


def _column(setting: str, given: str | dict[str, float], factors: list[str]) -> list[float]:
    weights = {given: 1.0} if isinstance(given, str) else given
    if weights.keys() - factors or not (total := sum(weights.values())):
        raise InputError(
            f"{setting} = {given!r} cannot be used. Give one of the source's factors, "
            f"{some_of(factors, 10)}, or positive weights for them by name."
        )
    return [weights.get(name, 0.0) / total for name in factors]


class _FromSource(PairMethod):
    """The source's part of the loss, and the updates that follow the main one."""

    encoders: Any

    def add_adversaries(self) -> None:
        wanted = self.encoders is not None and self.settings.independence_weight
        self.adversaries = Adversaries(self.encoders.classes) if wanted else None

    def codes(self, model: Learner, batch: Batch, wanted: list[bool] | None = None) -> Tensor:
        with model.precision():
            return self.encoders.codes(batch.images, wanted)

    def source_loss(self, model: Learner, batch: Batch) -> Tensor:
        codes = self.codes(model, batch)
        direct = mean_cross_entropy(self.encoders.read(codes), factor_labels(batch))
        loss = self.settings.source_weight * direct
        if self.adversaries is not None:
            loss = loss + self.settings.independence_weight * self.adversaries.certainty(codes)
        return loss

    def update_adversaries(self, model: Learner, source: Batch) -> None:
        assert self.adversaries is not None
        with torch.no_grad():
            codes = self.codes(model, source)
        self.adversaries.loss(codes, factor_labels(source)).backward()
        model.descend()


class SourceOnly(_FromSource):
    """The first of two stages. Its training split is the source."""

    Settings = SourceLosses

    @property
    def encoders(self) -> Any:
        return self.network

    def wrap(self, network: nn.Module) -> nn.Module:
        super().wrap(network)
        self.add_adversaries()
        return network

    def target_loss(self, model: Learner, batch: Batch) -> Tensor:
        return self.source_loss(model, batch)

    def update(self, model: Learner, batch: Batch) -> Tensor:
        loss = self.loss(model, batch)
        loss.backward(inputs=list(self.network.parameters()))
        model.descend()
        if self.adversaries is not None:
            self.update_adversaries(model, batch)
        return loss


class FactorSRC(_FromSource):
    """In the second of two stages, its network is the readout alone and its features are codes."""

    Settings = FactorSettings
    heads = "factors"
    needs_source = True

    @classmethod
    def defaults(cls, scale: str) -> dict[str, Any]:
        quick = {"reuse_encoders": True, "association_lr": 2e-2}
        return super().defaults(scale) | ({} if scale == "paper" else quick)

    @classmethod
    def layout(cls, settings: Any, benchmark: Benchmark) -> dict[str, Any]:
        if settings.isolate and not settings.source_weight:
            raise InputError(
                "With source_weight = 0, isolated encoders learn from nothing. Give a positive "
                "weight, or use --method factor-0."
            )
        layout = super().layout(settings, benchmark)
        attributes, objects = (
            _column(name, getattr(settings, name), layout["factors"])
            for name in ("attribute_factor", "object_factor")
        )
        last = len(settings.sights()) - 1
        fixed = None if settings.learn_association else list(zip(attributes, objects, strict=True))
        return layout | {"factor_sights": [last * bool(w) for w in objects], "association": fixed}

    @property
    def encoders(self) -> Any:
        return getattr(self.network, "encoders", None)

    @property
    def readout(self) -> Any:
        return getattr(self.network, "readout", self.network)

    @property
    def ramp(self) -> float:
        """It moves in hundredths of the run, which are the paper's epochs."""
        done = 100 * self.step // self.task.steps / 100
        return min(max((done - RAMP_START) / (RAMP_END - RAMP_START), 0), 1)

    @property
    def warming_up(self) -> bool:
        ramped = self.settings.learn_association and self.settings.entropy_weight
        return bool(ramped) and self.ramp < 1

    def wrap(self, network: nn.Module) -> nn.Module:
        super().wrap(network)
        self.add_adversaries()
        return network

    def own_rates(self) -> list[tuple[list[Tensor], float]]:
        free = self.readout.free
        return [] if free is None else [([free], self.settings.association_lr)]

    def association_loss(self) -> Tensor:
        settings, free = self.settings, self.readout.free
        threshold = settings.threshold or default_threshold(len(free))
        shared = suppression(self.readout.association(), threshold)
        sparse = self.ramp * entropy(free)
        return settings.entropy_weight * sparse + settings.suppression_weight * shared

    def target_loss(self, model: Learner, batch: Batch) -> Tensor:
        codes = batch.images
        if self.encoders is not None:
            with torch.set_grad_enabled(torch.is_grad_enabled() and not self.settings.isolate):
                codes = self.codes(model, batch, self.readout.used)
        loss = pair_loss(self.readout.logits(codes), batch)
        return loss if self.readout.free is None else loss + self.association_loss()

    def update(self, model: Learner, batch: Batch) -> Tensor:
        """Up to three updates, each after its own forward pass.

        Adam leaves alone what has no gradient, so one optimiser acts as three would.
        """
        free, loss = self.readout.free, self.loss(model, batch)
        loss.backward(inputs=[each for each in self.network.parameters() if each is not free])
        model.descend()
        if free is not None:
            self.target_loss(model, batch).backward(inputs=[free])
            model.descend()
        if self.adversaries is not None and (source := self.source_batch(len(batch.labels))):
            self.update_adversaries(model, source)
        return loss


class FactorSRCCI(FactorSRC):
    class Settings(FactorSettings):
        independence_weight: Weight = 5.0


class FactorSRCIL(FactorSRC):
    class Settings(FactorSettings):
        isolate: bool = True


class FactorSRCILLA(FactorSRC):
    class Settings(FactorSRCIL.Settings):
        learn_association: bool = True


class FactorSRCILLAR(FactorSRC):
    class Settings(FactorSRCILLA.Settings):
        entropy_weight: Weight = 5.0
