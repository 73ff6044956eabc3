"""Moving and scaling pictures within their frame."""

import torch
import torch.nn.functional as F
from torch import Tensor


def place(pictures: Tensor, scales: Tensor, shifts: Tensor, outside: str) -> Tensor:
    """Scale each picture about the frame's centre, and shift it.

    `scales` and `shifts` are N×2, across then down. A negative scale mirrors, and a shift of 1 is
    half the frame. `outside` is what lies beyond the picture: "zeros" or "border".
    """

    def sources(axis: int, side: int) -> Tensor:
        centres = torch.linspace(1 / side - 1, 1 - 1 / side, side, device=pictures.device)
        return (centres - shifts[:, axis, None]) / scales[:, axis, None]

    # As (x, 0) and (0, y), so that the grid is one sum.
    across = F.pad(sources(0, pictures.shape[3])[..., None], (0, 1))
    down = F.pad(sources(1, pictures.shape[2])[..., None], (1, 0))
    grid = across[:, None] + down[:, :, None]
    return F.grid_sample(pictures, grid, padding_mode=outside, align_corners=False)
