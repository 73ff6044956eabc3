"""What every recipe's split offers beyond the training contract."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor

from figureground.data.batches import Batch
from figureground.recipes.material import digest_of

CPU = torch.device("cpu")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RecipeSplit(ABC):
    """The per-row tensors are int64 and stay on the CPU."""

    labels: Tensor
    backgrounds: Tensor  # the class that each background stands for
    environments: Tensor
    attributes: Tensor | None = None
    device: torch.device = CPU

    def __len__(self) -> int:
        return len(self.labels)

    def to(self, device: torch.device) -> Self:
        # "cuda" and "cuda:0" must share one copy of the raw material.
        return replace(self, device=torch.empty(0, device=device).device)

    def batch(self, rows: Tensor, with_masks: bool = False) -> Batch:
        rows = rows.cpu()
        images, masks = self._compose(rows, with_masks)
        columns = self.labels, self.backgrounds, self.attributes
        classes = torch.stack([column[rows] for column in columns if column is not None])
        labels, backgrounds, *rest = classes.to(self.device, non_blocking=True)
        attributes = rest[0] if rest else None
        return Batch(images, masks if with_masks else None, labels, backgrounds, None, attributes)

    @abstractmethod
    def _compose(self, rows: Tensor, with_masks: bool) -> tuple[Tensor, Tensor | None]:
        """The images, and their masks at least where those are known and asked for."""

    def bare_backgrounds(self, rows: Tensor) -> Tensor | None:
        """These rows' images without their objects, where that is known."""
        return None

    @abstractmethod
    def groups(self) -> list[str]:
        """The object that each row shows."""


def labelled_digest(splits: Mapping[str, Any], classes: list[str], attributes: list[str]) -> str:
    """Of splits that each have a `digest` of their pixels."""
    tables = (
        table
        for split in splits.values()
        for table in (split.digest, split.labels, split.attributes)
    )
    return digest_of(list(splits), classes, attributes, *tables)
