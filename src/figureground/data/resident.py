"""Users' images as a training split."""

import hashlib
import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from figureground.data.batches import Batch
from figureground.data.example import Record
from figureground.data.frames import Frames
from figureground.data.pixels import Pixels
from figureground.imaging.paste import to_float

BYTES_AT_ONCE = 1 << 24


def pixel_digest(rows: Tensor, *tables: Pixels | None) -> str:
    """Of these rows of the tables, in this order."""
    digest = hashlib.sha256()
    for table in filter(None, tables):
        digest.update(ascii((len(rows), table.shape)).encode())
        for chunk in rows.split(max(1, BYTES_AT_ONCE // math.prod(table.shape))):
            digest.update(table.take(chunk, torch.device("cpu")).numpy().data)
    return digest.hexdigest()


@dataclass(frozen=True, eq=False, repr=False)
class FrameSplit:
    """Some rows of decoded data. Splits of the same data share its tables."""

    images: Pixels
    masks: Pixels
    frames: Tensor  # each row's place in the tables
    labels: Tensor
    backgrounds: Tensor
    environments: Tensor
    attributes: Tensor | None = None
    decoded: Frames | None = None  # with the groups and other objects that an audit needs
    device: torch.device = torch.device("cpu")  # noqa: RUF009

    def __len__(self) -> int:
        return len(self.frames)

    @cached_property
    def digest(self) -> str:
        return pixel_digest(self.frames, self.images, self.masks)

    def to(self, device: torch.device) -> Self:
        return replace(self, device=device)

    def batch(self, rows: Tensor, with_masks: bool = False) -> Batch:
        frames, device = self.frames[rows], self.device
        attributes = None if self.attributes is None else self.attributes[rows]
        return Batch(
            images=to_float(self.images.take(frames, device)),
            masks=to_float(self.masks.take(frames, device)) if with_masks else None,
            labels=self.labels[rows].to(device, non_blocking=True),
            backgrounds=self.backgrounds[rows].to(device, non_blocking=True),
            attributes=None if attributes is None else attributes.to(device, non_blocking=True),
        )


def classes_of_backgrounds(training: list[Record]) -> dict[str | None, int]:
    """The class that each named background stands for: the one it is most often seen with."""
    pairs = Counter((each.background, each.label) for each in training if each.background)
    return dict(sorted(pairs, key=lambda pair: (pairs[pair], -pair[1])))
