"""The paper's augmentation: each image also appears on a new background, and with no object."""

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy

from figureground.data.batches import Batch
from figureground.imaging.paste import paste
from figureground.methods.base import Learner, Method, MethodSettings


class Augment(Method):
    needs_masks = True
    static = True

    class Settings(MethodSettings):
        mix: float = Field(0.3, ge=0, le=1)  # α₁; the background-only term has 1 − α₁
        loss_scale: float = Field(0.5, gt=0)

    def loss(self, model: Learner, batch: Batch) -> Tensor:
        assert batch.masks is not None
        images, masks, mix = batch.images, batch.masks, self.settings.mix
        backgrounds = (1 - masks) * images
        donors = torch.rand(len(images), device=images.device).argsort()
        # As published: the donor's black hole shows, and soft edges are masked twice.
        swapped = paste(masks * images, masks, backgrounds[donors])
        terms = [
            (1.0, images, batch.labels),
            (mix, swapped, batch.labels),
            (1 - mix, backgrounds, batch.backgrounds),
        ]
        weights, views, targets = zip(*(term for term in terms if term[0] > 0), strict=True)
        logits = model(torch.cat(views)).chunk(len(views))
        losses = [
            weight * cross_entropy(view_logits, target)
            for weight, view_logits, target in zip(weights, logits, targets, strict=True)
        ]
        return self.settings.loss_scale * torch.stack(losses).sum()
