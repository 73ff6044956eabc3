"""Data as training consumes it: splits that compose batches on the device."""

from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import torch
from torch import Tensor

from figureground.data.example import Skipped


@dataclass(frozen=True)
class Batch:
    images: Tensor  # float N×3×S×S in [0, 1]
    masks: Tensor | None  # float N×1×S×S, soft
    labels: Tensor
    backgrounds: Tensor  # the class that each background stands for
    scenes: Tensor | None = None  # the images without their objects; see `ClearedSplit`
    attributes: Tensor | None = None  # such as the colour, where the data has them


class Split(Protocol):
    """Rows of one split. The per-row tensors are int64 and stay on the CPU."""

    @property
    def labels(self) -> Tensor: ...

    @property
    def environments(self) -> Tensor:
        """Numbered from 0; all zero where the data has none."""

    def __len__(self) -> int: ...

    def to(self, device: torch.device) -> "Split":
        """The same rows, with raw material resident on `device` if it fits."""

    def batch(self, rows: Tensor, with_masks: bool = False) -> Batch:
        """Compose these rows on the split's device, with no per-sample Python."""


class WrappedSplit:
    """Another split's rows. A subclass changes what their batches hold."""

    def __init__(self, split: Split) -> None:
        self.split = split
        self.labels, self.environments = split.labels, split.environments

    def __len__(self) -> int:
        return len(self.split)

    def to(self, device: torch.device) -> Self:
        self.split = self.split.to(device)
        return self


@dataclass(frozen=True)
class Benchmark:
    """Everything a training run needs to know of its data.

    `splits` has "train" and "val". The others are tests, scored once after selection: "test"
    (in distribution) and, for recipes, "background_invariance" and "object_disambiguation".
    """

    name: str
    classes: list[str]
    size: int
    splits: dict[str, Split]
    has_masks: bool
    digest: str  # changes whenever the pixels, labels or tables do
    settings: dict[str, Any] = field(default_factory=dict)  # JSON values, no absolute paths
    notes: list[str] = field(default_factory=list)  # such as which raw material is a stand-in
    skipped: list[Skipped] = field(default_factory=list)
    usual_backgrounds: dict[str, str] = field(default_factory=dict)  # by class, in training
    attributes: list[str] = field(default_factory=list)  # splits then have `.attributes` too
    factors: dict[str, list[str]] = field(default_factory=dict)  # likewise: each one's classes
    source: "Benchmark | None" = None  # the factor source of a method that learns from one
    grey: bool = False  # the three channels are equal, and one of them is the input
    mean: float = 0.0  # (pixel − mean) / std is the input that the paper's networks see
    std: float = 1.0
