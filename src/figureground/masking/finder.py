"""Where the main object is, roughly: DINOv2's attention, spread over patches that look alike."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

GRID, PATCH = 16, 14
SIDE = GRID * PATCH
ATTENDING_LAYERS = 2
CENTRE_WEIGHT = 0.4
LIKENESS_TEMPERATURE, SPREADING_STEPS = 0.15, 2
HALO = 0.3  # attention spills about a patch past the outline, so the cut is made this much higher


def _standardised(values: Tensor) -> Tensor:
    centred = values - values.mean(-1, keepdim=True)
    return centred / values.std(-1, keepdim=True).clamp_min(1e-6)


def two_levels(values: Tensor) -> Tensor:
    """Each row rescaled so that Otsu's two classes have means of −1 and 1."""
    count = values.shape[1]
    sums = values.sort(1).values.cumsum(1)
    below = torch.arange(1, count, device=values.device)
    lows, highs = sums[:, :-1] / below, (sums[:, -1:] - sums[:, :-1]) / (count - below)
    cut = (below * (count - below) * (highs - lows) ** 2).argmax(1, keepdim=True)
    low, high = lows.gather(1, cut), highs.gather(1, cut)
    return (2 * values - low - high) / (high - low).clamp_min(1e-6)


def objectness(attention: Tensor, features: Tensor) -> Tensor:
    """N×GRID×GRID, positive on the object.

    `attention` is the class token's, N×layers×heads×patches; `features` is N×patches×width.
    """
    # Raw attention sits on the eyes and a few stray patches; its logarithm covers the whole body.
    attended = _standardised(attention.clamp_min(1e-20).log().mean(2)).mean(1)
    across = torch.linspace(-1, 1, GRID, device=attention.device)
    central = _standardised(-(across[:, None] ** 2 + across**2).flatten())
    scores = (attended + CENTRE_WEIGHT * central)[..., None]
    looks = F.normalize(features - features.mean(1, keepdim=True), dim=2)
    likeness = (looks @ looks.mT / LIKENESS_TEMPERATURE).softmax(2)
    for _ in range(SPREADING_STEPS):
        scores = likeness @ scores
    return (two_levels(scores[..., 0]) - HALO).view(-1, GRID, GRID)


def find_objects(dino: Any, pixels: Tensor) -> Tensor:
    seen = dino(pixels.to(dino.dtype), output_attentions=True)
    attention = torch.stack(
        [layer[:, :, 0, 1:] for layer in seen.attentions[-ATTENDING_LAYERS:]], 1
    )
    return objectness(attention.float(), seen.last_hidden_state[:, 1:].float())
