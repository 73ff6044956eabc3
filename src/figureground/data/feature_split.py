"""A split whose images have been replaced by their features."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from figureground.data.batches import Batch

ROWS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSplit:
    features: Tensor  # float32, on the device; a batch's `images`
    labels: Tensor
    attributes: Tensor  # for a source, rows × factors

    @property
    def environments(self) -> Tensor:
        return torch.zeros_like(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    def to(self, device: torch.device) -> Self:
        return replace(self, features=self.features.to(device))

    def only(self, kept: Tensor) -> Self:
        features = self.features[kept.to(self.features.device)]
        return type(self)(features, self.labels[kept], self.attributes[kept])

    @torch.no_grad()
    def through(self, function: Callable[[Tensor], Tensor]) -> Self:
        parts = self.features.split(ROWS_AT_ONCE)
        return replace(self, features=torch.cat([function(part) for part in parts]))

    def batch(self, rows: Tensor, with_masks: bool = False) -> Batch:
        columns = rows, self.labels[rows], self.attributes[rows]
        index, labels, attributes = (
            each.to(self.features.device, non_blocking=True) for each in columns
        )
        features = self.features.index_select(0, index)
        return Batch(features, None, labels, labels, attributes=attributes)
