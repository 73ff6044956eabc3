"""One pass of the frozen backbone over some views, kept so that heads can be fitted cheaply."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional as F

from figureground.core.devices import has_bf16
from figureground.core.errors import InputError
from figureground.core.progress import progress
from figureground.models.repaired import Finder, Repaired
from figureground.repair.views import Views

RIDGE = 1e-3
STORED = torch.bfloat16  # with float32's range, which half precision lacks


@dataclass(frozen=True)
class Features:
    features: Tensor
    beliefs: Tensor  # the original model's
    labels: Tensor
    scenes: Tensor

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Tensor | slice) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Reader:
    network: Repaired
    batch_size: int

    @torch.no_grad()
    def fit_finders(self, views: Views) -> None:
        """Ridge regression from each cell of a map to how much of it the object covers."""
        finders = {n: f for n, f in enumerate(self.network.finders) if isinstance(f, Finder)}
        grams: dict[int, Tensor] = {}
        with progress("Learning where objects are", len(views)) as advance:
            for places in views.chunks() if finders else ():
                batches = (x(places).split(self.batch_size) for x in (views.images, views.masks))
                for images, masks in zip(*batches, strict=True):
                    _, *maps = self.network.read(images)
                    for n in finders:
                        cover = F.adaptive_avg_pool2d(masks, (maps[n].shape[2], maps[n].shape[3]))
                        # Centred, lest a large mean drown the variation in float32.
                        columns = torch.cat([maps[n], torch.ones_like(cover), cover], 1)
                        cells = columns.movedim(1, 3).flatten(0, 2)
                        middle = cells.mean(0)
                        gram = ((cells - middle).T @ (cells - middle)).cpu().double()
                        middle = middle.cpu().double()
                        grams[n] = grams.get(n, 0) + gram + len(cells) * middle.outer(middle)
                advance(len(places))
        for n, gram in grams.items():
            inputs = gram[:-1, :-1]
            sums = inputs[-1]
            variances = inputs.diag() - sums**2 / sums[-1]
            ridge = RIDGE * (variances + 0.01 * variances.mean()) + 1e-6
            solution = torch.linalg.solve(inputs + ridge.diag(), gram[:-1, -1])
            finders[n].weight.copy_(solution[:-1])
            finders[n].bias.copy_(solution[-1])

    @torch.no_grad()
    def read(self, views: Views, task: str, rough: bool = False) -> Features:
        """`rough` allows bf16, which is noise that training can bear and a choice should not."""
        network, device = self.network, views.material.device
        features = torch.empty(len(views), len(network.centre), dtype=STORED, device=device)
        beliefs = torch.empty(len(views), len(network.members), device=device)
        done = 0
        with progress(task, len(views)) as advance:
            for places in views.chunks():
                for images in views.images(places).split(self.batch_size):
                    with torch.autocast(device.type, STORED, rough and has_bf16(device)):
                        outputs = network.read(images)
                    logits, pooled = network.pool(*outputs)
                    if not (logits.isfinite().all() and pooled.isfinite().all()):
                        raise InputError(
                            f"{network.layout.original} gave NaN or infinite values. Check its "
                            "weights, and that --mean and --std are those it was trained with."
                        )
                    rows, done = slice(done, done + len(images)), done + len(images)
                    features[rows], beliefs[rows] = pooled, network.beliefs(logits)
                advance(len(places))
        return Features(features, beliefs, views.labels.to(device), views.scenes.to(device))
