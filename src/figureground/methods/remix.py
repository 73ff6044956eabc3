"""Training images in which object and scene are independent, and some objects are unclear.

Objects are only faded, hidden in part, moved and scaled. Noise, blur, weather, contrast,
pixelation and compression are what an audit tests with, so they never appear here.
"""

import math

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from figureground.imaging.place import place
from figureground.methods.base import MethodSettings

OCCLUSION_GRID = 5


class Remix(MethodSettings):
    """Every draw comes from PyTorch's generator on the images' device."""

    fade: float = Field(default=0.5, ge=0, le=1)  # share of objects blended into an unrelated scene
    occlude: float = Field(default=0.3, ge=0, le=1)  # share of objects partly covered by one
    shrink: float = Field(default=0.9, gt=0, le=1)  # an object's scale is from this to its inverse
    shift: float = Field(default=0.05, ge=0, le=0.5)  # the farthest that it moves, in frames
    zoom: float = Field(default=1.4, ge=1)  # the closest view of a scene

    def obscure(self, images: Tensor, scenes: Tensor) -> Tensor:
        """Make some images hard to read, with pixels of `scenes` taken in a random order."""
        count = len(images)
        fading = _uniform(images).sqrt() * (_uniform(images) < self.fade)
        field = torch.rand(count, 1, OCCLUSION_GRID, OCCLUSION_GRID, device=images.device)
        field = F.interpolate(field, images.shape[2:], mode="bilinear")
        covered = field < _uniform(images, 0.2, 0.65) * (_uniform(images) < self.occlude)
        return torch.lerp(images, scenes[shuffled(images)], torch.maximum(fading, covered))

    def compose(self, objects: Tensor, masks: Tensor, scenes: Tensor) -> Tensor:
        """Each object, moved and scaled, on a new view of the scene in its row."""
        count, device = len(objects), objects.device
        offsets = 2 * torch.rand(2, count, 2, device=device) - 1
        reach = -math.log(self.shrink)
        scales = _uniform(objects, -reach, reach).exp().view(-1, 1).expand(-1, 2)
        cut_outs = torch.cat([objects * masks, masks], 1)
        cut_outs = place(cut_outs, scales, offsets[0] * 2 * self.shift, "zeros")
        zooms = _uniform(objects, 1, self.zoom).view(-1, 1)
        mirrored = zooms.where(_uniform(objects).view(-1, 1) >= 0.5, -zooms)
        views = place(scenes, torch.cat([mirrored, zooms], 1), offsets[1] * (zooms - 1), "border")
        return torch.addcmul(cut_outs[:, :3], views, 1 - cut_outs[:, 3:])


def _uniform(images: Tensor, low: float = 0, high: float = 1) -> Tensor:
    return torch.empty(len(images), 1, 1, 1, device=images.device).uniform_(low, high)


def shuffled(rows: Tensor) -> Tensor:
    """A permutation that, unlike `randperm`'s, a CUDA graph can record."""
    return torch.rand(len(rows), device=rows.device).argsort()
