"""The DiagViB renderer: filled silhouettes, scaled and placed on a plain ground, in batches."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from figureground.core.memory import empty_like

PATCH_PIXELS_IN_CACHE = 1 << 18
SLACK = 0.01  # resizing weights sum to 1 only nearly, and a flat colour must survive truncation


class Layout(NamedTuple):
    """What each image shows. All are integer tensors with a row an image."""

    shapes: Tensor  # indexes the silhouettes
    colours: Tensor  # N×2×3 bytes: of the texture's white, and of its black or a flat fill
    windows: Tensor  # N×3: a texture, and the top and left of the part that is used
    sides: Tensor  # of the resized silhouette
    corners: Tensor  # N×2: its top and left on the canvas, which may cut it off
    grounds: Tensor  # grey level

    def take(self, rows: Tensor | slice) -> "Layout":
        return Layout(*(column[rows] for column in self))

    def to(self, device: torch.device) -> "Layout":
        return Layout(*(column.to(device, non_blocking=True) for column in self))


def hsl_bytes(hues: Tensor, lightness: Tensor) -> Tensor:
    """Fully saturated colours along a new last axis, truncated to bytes. Hues are in degrees."""
    sector = (hues[..., None] / 30 + hues.new_tensor([0, 8, 4])) % 12
    level = lightness[..., None]
    swing = torch.minimum(level, 1 - level) * torch.minimum(sector - 3, 9 - sector).clamp(-1, 1)
    return ((level - swing) * 255 + 1e-9).to(torch.uint8)


def _resizers(side: int, sides: range) -> Tensor:
    """For each new side, the matrix of anti-aliased bilinear resizing, padded with zero rows."""
    table, identity = torch.zeros(sides.stop, sides.stop, side), torch.eye(side)[None, None]
    for new in sides:
        table[new, :new] = F.interpolate(identity, (new, side), mode="bilinear", antialias=True)
    return table


def _runs(values: Tensor, starts: Tensor, length: int) -> Tensor:
    """`length` consecutive values from each start: one block copy each, not one look-up a value."""
    return values.view(-1).unfold(0, length, 1).index_select(0, starts.reshape(-1))


@dataclass(frozen=True, eq=False, repr=False)
class Renderer:
    """Computes only a patch around each object, by matrix products, and sets it on the ground."""

    size: int
    patch: int
    silhouettes: Tensor  # without the empty margin that they all have
    margin: int
    textures: Tensor | None
    resizers: Tensor  # by new side; a patch's height of zero rows comes before and after each
    insets: Tensor  # by new side: the first row that a silhouette can reach

    @classmethod
    def of(cls, silhouettes: Tensor, textures: Tensor | None, size: int, sides: Tensor) -> Self:
        """For layouts within the range of these `sides`, on a canvas of `size`.

        `silhouettes` are bool N×m×m. `textures` are square bytes, or None for flat fills.
        """
        side, filled = silhouettes.shape[-1], silhouettes.any(0)
        resizers = _resizers(side, range(int(sides.min()), int(sides.max()) + 1))
        reached = resizers[..., filled.any(0) | filled.any(1)].any(2)
        insets = reached.int().argmax(1)
        extents = reached * (torch.arange(1, reached.shape[1] + 1) - insets[:, None])
        patch = min(size, max(1, int(extents.max())))
        needed = resizers[reached].any(0)
        margin = int((needed | needed.flip(0)).int().argmax())
        kept = slice(margin, side - margin)
        resizers = F.pad(resizers[..., kept], (0, 0, patch, patch))
        silhouettes = silhouettes[:, kept, kept].to(torch.uint8).contiguous()
        return cls(size, patch, silhouettes, margin, textures, resizers, insets)

    def to(self, device: torch.device) -> Self:
        tensors = {name: each for name, each in vars(self).items() if isinstance(each, Tensor)}
        return replace(self, **{name: each.to(device) for name, each in tensors.items()})  # type: ignore[arg-type]

    def __call__(self, layout: Layout, with_masks: bool = False) -> Tensor:
        """N×3×size×size on the renderer's device. `with_masks` adds the soft mask as a channel."""
        count, device, patch = len(layout.shapes), self.resizers.device, self.patch
        layout, channels = layout.to(device), 3 + with_masks
        # A patch stays within the canvas. What it shows is shifted instead, and so cut off.
        corners = (layout.corners + self.insets[layout.sides, None]).clamp_(0, self.size - patch)
        shifts = (corners - layout.corners).clamp_(-patch, self.resizers.shape[1] - 2 * patch)
        weights = _colour_weights(layout)
        grounds = weights[:, :channels, 0, None, None].floor().div_(255)
        images = empty_like(grounds.new_empty(()).expand(count, channels, self.size, self.size))
        images.copy_(grounds)
        places = images.unfold(2, patch, 1).unfold(3, patch, 1)
        step = max(1, PATCH_PIXELS_IN_CACHE // patch**2 if device.type == "cpu" else count)
        with torch.autocast(device.type, enabled=False):
            for start in range(0, count, step):
                rows = slice(start, start + step)
                planes = self._planes(layout.take(rows), shifts[rows])
                # Always with the mask, since another shape of product may round otherwise.
                levels = (weights[rows, :, : planes.shape[1]] @ planes)[:, :channels]
                levels = levels.floor_().div_(255).unflatten(2, (patch, patch))
                top, left = corners[rows].T
                places[rows][torch.arange(len(top), device=device), :, top, left] = levels
        return images

    def _planes(self, layout: Layout, shifts: Tensor) -> Tensor:
        """N×3×pixels: ones, the resized mask, and that mask times the resized texture."""
        count, patch, device = len(shifts), self.patch, shifts.device
        _, height, side = self.resizers.shape
        starts = (layout.sides * height + patch + shifts.T) * side
        down, across = _runs(self.resizers, starts, patch * side).view(2, count, patch, side)
        planes = torch.empty(2 + (self.textures is not None), count, patch, patch, device=device)
        planes[0] = 1
        masks = self.silhouettes.index_select(0, layout.shapes).float()
        torch.bmm(down, masks @ across.mT, out=planes[1])
        if self.textures is not None:
            width = self.textures.shape[-1]
            texture, top, left = layout.windows.T[..., None]
            rows = texture * width + top + torch.arange(side, device=device) + self.margin
            windows = _runs(self.textures, rows * width + left + self.margin, side).float()
            torch.bmm(down, windows.view_as(masks) @ across.mT, out=planes[2]).mul_(planes[1])
        return planes.flatten(2).transpose(0, 1)


def _colour_weights(layout: Layout) -> Tensor:
    """A fill is linear in its texture, so R, G, B and the mask are weighted sums of the planes."""
    white, black = layout.colours.float().unbind(1)
    ground = layout.grounds[:, None].float().expand_as(black)
    weights = torch.stack([ground + SLACK, black - ground, (white - black) / 255], 2)
    return torch.cat([weights, weights.new_tensor([0.5, 255, 0]).expand(len(weights), 1, 3)], 1)
