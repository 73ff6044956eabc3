"""Moving, turning and scaling pictures within their frame."""

import torch
from torch import Tensor
from torch.nn import functional as F


def place(pictures: Tensor, scales: Tensor, shifts: Tensor, turns: Tensor, outside: str) -> Tensor:
    """Scale each picture about the frame's centre, turn it by radians, and shift it.

    `scales` and `shifts` are N×2, across then down. A negative scale mirrors, and a shift of 1 is
    half the frame. `outside` is what lies beyond the picture: "zeros" or "border".
    """
    across, down = (
        torch.linspace(1 / side - 1, 1 - 1 / side, side, device=pictures.device)
        - shifts[:, axis, None]
        for axis, side in enumerate((pictures.shape[3], pictures.shape[2]))
    )
    cos, sin = turns.cos()[:, None], turns.sin()[:, None]
    from_across = torch.stack([cos * across, -sin * across], 2) / scales[:, None]
    from_down = torch.stack([sin * down, cos * down], 2) / scales[:, None]
    grid = from_across[:, None] + from_down[:, :, None]
    return F.grid_sample(pictures, grid, padding_mode=outside, align_corners=False)
