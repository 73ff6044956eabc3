"""Training every weight of a repaired network, on the one training loop."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from pydantic import PrivateAttr
from torch import Tensor, nn
from torch.nn import functional as F

from figureground.data.batches import Batch, Benchmark
from figureground.methods.base import Learner, Method, MethodSettings
from figureground.models.networks import Architecture
from figureground.models.repaired import Repaired
from figureground.repair.refit import Refit
from figureground.repair.views import Views
from figureground.training.history import History
from figureground.training.loop import Job, fit
from figureground.training.settings import Settings

NAME = "the repaired model"
DEFAULTS: dict[str, Any] = {
    "model": NAME, "pretrained": False, "steps": 300, "batch_size": 32, "optimiser": "adamw",
    "lr": 1e-4, "weight_decay": 0.0, "decay": "cosine", "lr_warm_up": 0.1, "validations": 3,
    "ties": "latest", "compile": False,
}  # fmt: skip
VALIDATION_VIEWS = 256
NEVER = -1e4


@dataclass(frozen=True)
class _Remixed:
    """Some sets of views, end to end, as a split."""

    parts: Sequence[Views]

    @property
    def labels(self) -> Tensor:
        return torch.cat([part.labels for part in self.parts])

    @property
    def environments(self) -> Tensor:
        return torch.zeros(len(self), dtype=torch.int64)

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def to(self, device: torch.device) -> Self:
        return self

    def batch(self, rows: Tensor, with_masks: bool = False) -> Batch:
        """Rows come back in the order of their parts, which is how scoring asks for them."""
        pieces, places = [], rows.numpy()
        for part in self.parts:
            if len(own := places[(places >= 0) & (places < len(part))]):
                pieces.append((part.images(own), part.labels[own], part.scenes[own]))
            places = np.subtract(places, len(part))
        images, labels, scenes = map(torch.cat, zip(*pieces, strict=True))
        return Batch(images, None, labels.to(images.device), scenes.to(images.device))


class _Student(nn.Module):
    """Shows the loop the weights alone, so that batch-norm statistics stay as they are.

    In training it gives each label's log-probability, the scene's logits, and how far the outputs
    that no label supervises have drifted. Otherwise it gives the dial's score for each label.
    """

    def __init__(self, network: Repaired, frozen: Repaired, right: Tensor) -> None:
        super().__init__()
        self.networks, self.right = (network, frozen), right
        self.weights = nn.ParameterList(w for w in network.parameters() if w.is_floating_point())
        self.requires_grad_(True)
        self.shared = torch.full_like(right, NEVER, dtype=torch.float32).masked_fill(right, 0)

    def _by_label(self, scores: Tensor) -> Tensor:
        beliefs = scores.float().log_softmax(1)
        if (self.right.sum(1) <= 1).all():
            return beliefs[:, self.shared.argmax(1)] + self.shared.amax(1)
        return (beliefs[:, None] + self.shared).logsumexp(2)

    def forward(self, images: Tensor) -> Tensor:
        network, frozen = self.networks
        images = images.to(self.right.device)
        logits, features = network.sense(images)
        objects, scenes = network.heads(features, network.beliefs(logits))
        if not self.training:
            return self._by_label(network.dial(objects, scenes))
        drift = logits.new_zeros(len(images), 1)
        if len(network.members) < logits.shape[1]:
            # With the same shares given to both, they differ only in what must not change.
            with torch.no_grad():
                shares = objects.float()
                kept = frozen.share_out(frozen.sense(images)[0], shares).log_softmax(1)
            now = network.share_out(logits, shares).log_softmax(1)
            drift = F.kl_div(now, kept, reduction="none", log_target=True).sum(1, keepdim=True)
        return torch.cat([self._by_label(objects), scenes.float(), drift], 1)


class FineTuning(Method):
    def loss(self, model: Learner, batch: Batch) -> Tensor:
        scores, labels = model(batch.images), self.task.classes
        objects = F.nll_loss(scores[:, :labels], batch.labels)
        scenes = F.cross_entropy(scores[:, labels:-1], batch.backgrounds)
        return objects + scenes + scores[:, -1].mean()


class _Given(Architecture):
    _network: Any = PrivateAttr()

    def build(self, pretrained: bool = False) -> Any:
        return self._network


@dataclass(frozen=True)
class _Job(Job):
    student: _Student

    @property
    def architecture(self) -> Architecture:
        data = self.benchmark
        given = _Given(name=NAME, outputs=len(data.classes), size=data.size)
        given._network = self.student
        return given


def finetune(
    refit: Refit, classes: list[str], settings: Settings, checkpoints: Path
) -> tuple[Repaired, History]:
    """Trains `refit`'s network in place, going on from any checkpoint in that folder.

    Returns a copy of the network as it was, and the log.
    """
    network, material = refit.reader.network, refit.material
    frozen = copy.deepcopy(network)
    training = [material.for_training(settings.steps * settings.batch_size, "fine-tuning")]
    validation = material.swapped(VALIDATION_VIEWS), material.ambiguous(VALIDATION_VIEWS)
    benchmark = Benchmark(
        name="remixed images",
        classes=classes,
        size=material.frames.images.shape[-1],
        splits={"train": _Remixed(training), "val": _Remixed(validation)},
        has_masks=False,
        digest=material.frames.digest,
    )
    student = _Student(network, frozen, refit.right)
    job = _Job(benchmark, FineTuning, MethodSettings(), settings, material.device, student)
    history = fit(job, checkpoints).history
    network.zero_grad()
    return frozen, history
