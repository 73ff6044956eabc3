"""Ours: an object head and a scene head learn from uncorrelated images, and a dial joins them."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from figureground.core.errors import InputError
from figureground.data.batches import Batch, Split
from figureground.data.cleared import ClearedSplit
from figureground.imaging.paste import paste
from figureground.methods.base import Learner, Method
from figureground.methods.calibration import Heard, calibrate
from figureground.methods.remix import Remix, shuffled
from figureground.models.networks.fused import Fused

CALIBRATION_IMAGES = 2048


class _BothHeads(nn.Module):
    def __init__(self, network: Fused) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat(self.network.heads(images), 1)


class Fusion(Method):
    needs_masks = True
    fused = True
    static = True
    # In-distribution accuracy rewards leaning on the scene, so it cannot choose among checkpoints.
    loop_defaults: ClassVar[dict[str, Any]] = {"select": "last"}

    class Settings(Remix):
        smoothing: float = Field(0.1, ge=0, lt=1)  # of both heads' labels
        scene_weight: float = Field(0.5, gt=0)  # of the scene head's loss
        context: float | None = Field(None, ge=0, le=1)  # by default, chosen on validation data

    def wrap(self, network: nn.Module) -> nn.Module:
        assert isinstance(network, Fused)
        self._dial = [network.dial]  # in a list, or it would be saved twice
        return _BothHeads(network)

    def prepare(self, splits: Mapping[str, Split], size: int) -> dict[str, Split]:
        training, validation = (ClearedSplit(splits[name], size) for name in ("train", "val"))
        if not validation.has_object.any():
            raise InputError("Fusion needs masks for its validation images too. Check --masks.")
        if set(training.labels.tolist()) - set(training.backgrounds.tolist()):
            # Classes share backgrounds, so the scene head learns each class's odds in a scene.
            for split in training, validation:
                split.backgrounds = split.labels
        counts = training.backgrounds.bincount(minlength=self.task.classes)
        self._dial[0].prior.copy_(counts / counts.sum())
        return {**splits, "train": training, "val": validation}

    def loss(self, model: Learner, batch: Batch) -> Tensor:
        assert batch.masks is not None and batch.scenes is not None
        settings, donors = self.settings, shuffled(batch.images)
        objects = settings.obscure(batch.images, batch.scenes)
        images = settings.compose(objects, batch.masks, batch.scenes[donors])
        heads = zip(
            model(images).chunk(2, 1), (batch.labels, batch.backgrounds[donors]), strict=True
        )
        losses = [cross_entropy(*head, label_smoothing=settings.smoothing) for head in heads]
        return losses[0] + settings.scene_weight * losses[1]

    def finish(self, model: Callable[[Tensor], Tensor], validation: Split, batch_size: int) -> None:
        assert isinstance(validation, ClearedSplit)
        usable = validation.has_object.nonzero().flatten()
        laps = -(-CALIBRATION_IMAGES // len(usable))
        rows = torch.cat([usable[torch.randperm(len(usable))] for _ in range(laps)])
        swapped, ambiguous = [], []
        for part in rows[:CALIBRATION_IMAGES].split(batch_size):
            batch = validation.batch(part, with_masks=True)
            assert batch.masks is not None and batch.scenes is not None
            donors, right = shuffled(batch.images), one_hot(batch.labels, self.task.classes).bool()
            moved = paste(batch.images, batch.masks, batch.scenes[donors])
            swapped.append((*model(moved).chunk(2, 1), right, batch.backgrounds[donors]))
            unclear = Remix(fade=1).obscure(batch.images, batch.scenes)
            in_place = paste(unclear, batch.masks, batch.images)
            ambiguous.append((*model(in_place).chunk(2, 1), right, batch.backgrounds))
        heard = (Heard(*map(torch.cat, zip(*parts, strict=True))) for parts in (swapped, ambiguous))
        calibrate(self._dial[0], *heard)
        if self.settings.context is not None:
            self._dial[0].context.fill_(self.settings.context)
