"""Which masks can be trusted. A wrong mask can make a biased model look sound."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from figureground.data.frames import Frames
from figureground.imaging.paste import to_float

SIDE = 64  # masks are judged at this size
CHUNK = 64
FULL = 0.98
SHIFT = 6
FAINTEST_EDGE = 0.02  # noise alone gives steps this large


@dataclass(frozen=True)
class MaskChecks:
    faults: np.ndarray  # per image: "" if sound, else "missing", "empty", "full" or "inverted"
    cover: np.ndarray  # the object's share of the frame
    follows_edges: np.ndarray

    @property
    def sound(self) -> np.ndarray:
        return self.faults == ""


def _looks_inverted(masks: Tensor) -> Tensor:
    """A close-up can reach the whole border, but it does not leave the middle free as well."""
    inner, quarter = masks[..., 2:-2, 2:-2], SIDE // 4
    border = (masks.sum((1, 2, 3)) - inner.sum((1, 2, 3))) / (SIDE**2 - (SIDE - 4) ** 2)
    middle = masks[..., quarter:-quarter, quarter:-quarter].mean((1, 2, 3))
    return (border > 0.95) | ((border > 0.6) & (border > middle + 0.15))


def _local_mean(maps: Tensor) -> Tensor:
    return F.avg_pool2d(maps, 4, stride=2)


def _follows_edges(images: Tensor, masks: Tensor) -> Tensor:
    """Whether the picture changes more across the outline than across shifted copies of it."""
    grey = images.mean(1, keepdim=True)
    texture = (grey - grey.roll(1, 2)).abs() + (grey - grey.roll(1, 3)).abs()
    looks = torch.cat([images, texture / 2], 1).contiguous(memory_format=torch.channels_last)
    everything = _local_mean(looks)
    padded = F.pad(masks, (SHIFT,) * 4, mode="replicate")

    def contrast(down: int, across: int) -> Tensor:
        mask = padded.narrow(2, SHIFT + down, SIDE).narrow(3, SHIFT + across, SIDE)
        share = _local_mean(mask)
        # The local covariance of mask and picture is share·(1 − share)·(inside − outside).
        step = (_local_mean(looks * mask) - share * everything).abs().sum((1, 2, 3))
        return step / (share * (1 - share)).sum((1, 2, 3)).clamp_min(1e-3)

    shifted = [contrast(down, across) for down in (-SHIFT, SHIFT) for across in (-SHIFT, SHIFT)]
    return contrast(0, 0) > 1.15 * torch.stack(shifted).mean(0) + FAINTEST_EDGE


def check_masks(frames: Frames, device: torch.device) -> MaskChecks:
    measured = []
    for rows in frames.chunks(CHUNK):
        images, masks = (
            F.interpolate(to_float(table[rows].to(device)), (SIDE, SIDE), mode="area")
            for table in (frames.images, frames.masks)
        )
        parts = masks.mean((1, 2, 3)), _looks_inverted(masks), _follows_edges(images, masks)
        measured.append(torch.stack([part.float() for part in parts], 1).cpu().numpy())
    cover, inverted, follows_edges = np.concatenate(measured).T
    composed = frames.scenes is not None  # then the masks are exact by construction
    faults = np.select(
        [
            ~frames.has_mask,
            cover * frames.masks.shape[-1] ** 2 < 1,
            cover > FULL,
            (inverted > 0) & (not composed),
        ],
        ["missing", "empty", "full", "inverted"],
        "",
    )
    return MaskChecks(faults, cover.astype(float), (follows_edges > 0) | composed)
