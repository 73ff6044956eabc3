"""The paper's augmentation: each image also appears on a new background, and with no object."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import torch
from pydantic import Field, model_serializer
from torch import Tensor
from torch.nn.functional import cross_entropy

from figureground.data.batches import Batch, Split
from figureground.imaging.paste import paste
from figureground.masking.proposals import POINTS_A_SIDE
from figureground.masking.proposed_split import ProposedSplit
from figureground.methods.base import Learner, Method, MethodSettings
from figureground.methods.remix import shuffled

IGNORED = -100  # by cross_entropy


class Augment(Method):
    needs_masks = True
    static = True

    class Settings(MethodSettings):
        mix: float = Field(0.3, ge=0, le=1)  # α₁; the background-only term has 1 − α₁
        loss_scale: float = Field(0.5, gt=0)
        pseudo_masks: Literal["best-proposal"] | None = None  # SAM's, in place of the true ones
        proposal_points: int = Field(POINTS_A_SIDE, ge=1, le=128)  # a side of SAM's grid

        @model_serializer(mode="wrap")
        def _in_effect(self, dump: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
            """Settings that do nothing must not tell two runs apart."""
            idle = () if self.pseudo_masks else ("pseudo_masks", "proposal_points")
            return {name: value for name, value in dump(self).items() if name not in idle}

    def prepare(self, splits: Mapping[str, Split], size: int) -> Mapping[str, Split]:
        if self.settings.pseudo_masks is None:
            return splits
        return {**splits, "train": ProposedSplit(splits["train"], self.settings.proposal_points)}

    def loss(self, model: Learner, batch: Batch) -> Tensor:
        assert batch.masks is not None
        images, masks, mix = batch.images, batch.masks, self.settings.mix
        backgrounds = (1 - masks) * images
        donors = shuffled(images)
        labels, scenes = batch.labels, batch.backgrounds
        if self.settings.pseudo_masks:  # an image with no proposal is in neither added term
            found = masks.flatten(1).any(1)
            donors = donors.where(found[donors], torch.arange(len(images), device=images.device))
            counted = found | ~found.any()  # a mean over nothing would be NaN
            labels, scenes = labels.where(counted, IGNORED), scenes.where(counted, IGNORED)
        # As published: the donor's black hole shows, and soft edges are masked twice.
        swapped = paste(masks * images, masks, backgrounds[donors])
        terms = [
            (1.0, images, batch.labels),
            (mix, swapped, labels),
            (1 - mix, backgrounds, scenes),
        ]
        weights, views, targets = zip(*(term for term in terms if term[0] > 0), strict=True)
        logits = model(torch.cat(views)).chunk(len(views))
        losses = [
            weight * cross_entropy(view_logits, target)
            for weight, view_logits, target in zip(weights, logits, targets, strict=True)
        ]
        return self.settings.loss_scale * torch.stack(losses).sum()
