"""Guessing, with no mask and no network, what stands out from an image's ground."""

import torch
from torch import Tensor
from torch.nn import functional as F

from figureground.imaging.place import place

CORNER = 16  # a corner is this fraction of the side
FAINT = 0.02  # differences this small are noise, and must not be magnified
MARGIN, CLOSEST = 2.4, 0.25  # a closer look spans so many deviations, and this share at least
MIDDLE, CLEAR = 0.15, 0.3  # the spread of the middle, in half frames; a sure sign of the figure


def departure(images: Tensor) -> Tensor:
    """N×1×H×W: how far each pixel is from the colour of every corner, with the farthest near 1.

    On a plain ground it is the object's shaded silhouette, be the object darker or lighter.
    """
    side = max(1, min(images.shape[2:]) // CORNER)
    ends = slice(side), slice(-side, None)
    grounds = (images[..., rows, cols].mean((2, 3), keepdim=True) for rows in ends for cols in ends)
    gaps = torch.stack([(images - ground).abs().amax(1, keepdim=True) for ground in grounds]).amin(
        0
    )
    return gaps / (gaps.amax((2, 3), keepdim=True) + FAINT)


def _places(images: Tensor) -> tuple[Tensor, Tensor]:
    """Of the pixels' centres, down and across, with the frame from −1 to 1."""
    down, across = (
        (2 * torch.arange(side, device=images.device) + 1) / side - 1 for side in images.shape[2:]
    )
    return down[:, None], across[None]


def closer_look(images: Tensor) -> Tensor:
    """Centred and enlarged on where its edges are. A frame that is full of them stays as it is."""
    padded = F.pad(images, (1, 1, 1, 1), mode="replicate")
    steps = (
        padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1],
        padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2],
    )
    edges = (steps[0].square() + steps[1].square()).mean(1).sqrt() + 1e-4
    edges = edges / edges.sum((1, 2), keepdim=True)
    down, across = _places(images)
    centres = torch.stack([(edges * axis).sum((1, 2)) for axis in (across, down)], 1)
    squares = (edges * (down.square() + across.square())).sum((1, 2)) - centres.square().sum(1)
    reach = (MARGIN * (squares / 2).clamp_min(0).sqrt()).clamp(CLOSEST, 1.0)[:, None]
    centres = centres.minimum(1 - reach).maximum(reach - 1)
    return place(images, torch.ones_like(centres) / reach, -centres / reach, "border")


def figure_colour(images: Tensor) -> Tensor:
    """N×3: the mean colour of what stands out near the middle."""
    down, across = _places(images)
    middle = (-(down.square() + across.square()) / (2 * MIDDLE**2)).exp()
    weights = middle * ((departure(images) / CLEAR).clamp_max(1).square() + 1e-3)
    return (images * weights).sum((2, 3)) / weights.sum((2, 3))
