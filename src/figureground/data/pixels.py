"""Byte tables that stay on the device that trains on them."""

import numpy as np
import torch
from torch import Tensor

from figureground.data.rows import Rows

MAX_BYTES_IN_MEMORY = 1 << 30
SHARE_OF_FREE_GPU_MEMORY = 0.25


class Pixels:
    """uint8 rows, copied at most once to each device, and left on disk if they do not fit."""

    def __init__(self, rows: Rows) -> None:
        self.shape = rows.shape
        self._rows = rows
        self._copies: dict[torch.device, Tensor | None] = {}

    def __reduce__(self) -> tuple[type, tuple[Rows]]:
        return Pixels, (self._rows,)

    def load(self, device: torch.device) -> Tensor | None:
        if device not in self._copies:
            room: float = MAX_BYTES_IN_MEMORY
            if device.type == "cuda":
                room = torch.cuda.mem_get_info(device)[0] * SHARE_OF_FREE_GPU_MEMORY
            fits = self._rows.nbytes <= room
            everything = np.arange(len(self._rows))
            self._copies[device] = self._rows[everything].to(device) if fits else None
        return self._copies[device]

    def take(self, index: Tensor, device: torch.device) -> Tensor:
        resident = self.load(device)
        if resident is None:
            return self._rows[index].to(device, non_blocking=True)
        return resident.index_select(0, index.to(device, non_blocking=True))
