"""What every recipe's split offers beyond the training contract."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from figureground.data.batches import Batch

CPU = torch.device("cpu")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RecipeSplit(ABC):
    """The per-row tensors are int64 and stay on the CPU."""

    labels: Tensor
    backgrounds: Tensor  # the class that each background stands for
    environments: Tensor
    device: torch.device = CPU

    def __len__(self) -> int:
        return len(self.labels)

    def to(self, device: torch.device) -> Self:
        # "cuda" and "cuda:0" must share one copy of the raw material.
        return replace(self, device=torch.empty(0, device=device).device)

    def batch(self, rows: Tensor, with_masks: bool = False) -> Batch:
        rows = rows.cpu()
        images, masks = self._compose(rows)
        classes = torch.stack([self.labels[rows], self.backgrounds[rows]])
        labels, backgrounds = classes.to(self.device, non_blocking=True)
        return Batch(images, masks if with_masks else None, labels, backgrounds)

    @abstractmethod
    def _compose(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The images and their masks."""

    @abstractmethod
    def bare_backgrounds(self, rows: Tensor) -> Tensor:
        """These rows' images without their objects."""

    @abstractmethod
    def groups(self) -> list[str]:
        """The object that each row shows."""
