"""A frozen backbone under heads that name an attribute and an object."""

from collections.abc import Collection
from itertools import accumulate, pairwise
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from figureground.core.errors import InputError
from figureground.data.preprocess import MAX_SIZE
from figureground.models.networks import Architecture, timm_name
from figureground.models.networks.backbone import Backbone, Sight
from figureground.models.networks.base import Network
from figureground.models.networks.pair_heads import (
    Encoders,
    FactorHeads,
    PairHeads,
    PlainHeads,
    Readout,
)
from figureground.models.networks.views import VIEWS
from figureground.models.networks.word_heads import CGEHeads, LabelEmbedHeads, TMNHeads

HeadsKind = Literal["factors", "plain", "labelembed", "tmn", "cge"]
WORD_HEADS = {"labelembed": LabelEmbedHeads, "tmn": TMNHeads, "cge": CGEHeads}


class FrozenArchitecture(Architecture):
    """It takes pixels in [0, 1], since views come before the backbone's normalisation."""

    heads: HeadsKind
    attributes: tuple[str, ...]
    input_size: int = Field(ge=8, le=MAX_SIZE)  # the backbone's
    crop: float = Field(ge=0.1, le=1)
    sights: tuple[Sight, ...] = Field(min_length=1)  # their features are joined end to end
    factors: tuple[str, ...] = ()
    factor_classes: tuple[int, ...] = ()  # how many each has in the source; empty without one
    factor_sights: tuple[int, ...] = ()  # which sight each factor's encoder reads
    association: tuple[tuple[float, float], ...] | None = None  # None where it is learned
    word_width: int = 0

    @property
    def backbone(self) -> str:
        if (name := timm_name(self.name)) is None:
            raise InputError(
                f"This method reads a frozen pretrained network, which {self.name!r} is not. "
                "Leave out --model, or give timm:NAME."
            )
        return name

    def build(self, pretrained: bool = False) -> "FrozenNetwork":
        return FrozenNetwork(self, pretrained)

    def build_heads(self, widths: list[int]) -> PairHeads:
        """`widths` are those of the sights' features."""
        labels = len(self.attributes), self.outputs
        if self.heads == "plain":
            return PlainHeads(sum(widths), *labels, self.factor_classes)
        if self.heads == "factors":
            return FactorHeads(self.build_encoders(widths), self.build_readout())
        return WORD_HEADS[self.heads](sum(widths), *labels, self.word_width)

    def build_encoders(self, widths: list[int]) -> Encoders:
        columns = [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]
        return Encoders([columns[sight] for sight in self.factor_sights], self.factor_classes)

    def build_readout(self) -> Readout:
        return Readout(len(self.factors), len(self.attributes), self.outputs, self.association)

    def sights_for(self, label: int) -> Collection[int]:
        """The sights on which the attribute (0) or the object (1) depends."""
        if self.association is None:
            return range(len(self.sights))
        rows = zip(self.factor_sights, self.association, strict=True)
        return {sight for sight, row in rows if row[label]}


class FrozenNetwork(Network):
    centre: Tensor
    spread: Tensor

    def __init__(self, architecture: FrozenArchitecture, pretrained: bool) -> None:
        super().__init__()
        self.architecture = plan = architecture
        self.backbone = Backbone(plan.backbone, plan.input_size, plan.crop, pretrained)
        self.widths = [self.backbone.trial(sight).shape[1] for sight in plan.sights]
        self.register_buffer("centre", torch.zeros(sum(self.widths)))
        self.register_buffer("spread", torch.ones(sum(self.widths)))
        self.pooled = nn.Identity()  # a place for an audit to listen at
        self.heads = plan.build_heads(self.widths)
        self.taps = self._taps()

    def _taps(self) -> tuple[str, ...]:
        last = "heads.readout.object_head:input" if self.architecture.heads == "factors" else None
        last = "heads.object_head:input" if self.architecture.heads == "plain" else last
        stages = getattr(self.backbone.body, "feature_info", ())
        # Under other views the backbone may run on several versions of an image, or stop early.
        simple = all(sight == Sight() for sight in self.architecture.sights)
        middle = f"backbone.body.{stages[len(stages) // 2]['module']}" if stages else ""
        runs = simple and middle in dict(self.named_modules())
        return *([middle] if runs else []), "pooled", *([last] if last else [])

    def standardised(self, features: Tensor) -> Tensor:
        return (features - self.centre) / self.spread

    def features(self, images: Tensor, label: int = 1) -> Tensor:
        """What the heads take, with zeros for a sight that has no bearing on this label."""
        needed = self.architecture.sights_for(label)
        parts = [
            self.backbone(VIEWS[sight.view](images, None), sight)
            if number in needed
            else images.new_zeros(images.shape[0], self.widths[number])
            for number, sight in enumerate(self.architecture.sights)
        ]
        return self.pooled(self.standardised(torch.cat(parts, 1)))

    def attribute_logits(self, images: Tensor) -> Tensor:
        return self.heads.logits(self.features(images, label=0))[0]

    def forward(self, images: Tensor) -> Tensor:
        return self.heads(self.features(images))
