"""The DiagViB renderer: filled silhouettes, scaled and placed on a plain ground, in batches."""

from functools import lru_cache
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

PATCH_PIXELS_IN_CACHE = 1 << 17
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


@lru_cache(16)
def _resizers(side: int, largest: int, device: torch.device) -> Tensor:
    """For each new side, the matrix of anti-aliased bilinear resizing, padded with zero rows."""
    table, identity = torch.zeros(largest + 1, largest, side), torch.eye(side)[None, None]
    for new in range(1, largest + 1):
        table[new, :new] = F.interpolate(identity, (new, side), mode="bilinear", antialias=True)
    return table.to(device)


def _runs(values: Tensor, starts: Tensor, length: int, out: Tensor | None = None) -> Tensor:
    """`length` consecutive values from each start: one block copy each, not one look-up a pixel."""
    return torch.index_select(values.view(-1).unfold(0, length, 1), 0, starts.view(-1), out=out)


def _patches(
    layout: Layout, silhouettes: Tensor, textures: Tensor | None, largest: int, channels: int
) -> Tensor:
    """Each object on its ground in levels of 0 to 255, with its mask as a fourth channel."""
    count, side, device = len(layout.shapes), silhouettes.shape[-1], silhouettes.device
    down = _resizers(side, largest, device).index_select(0, layout.sides)
    across = down.transpose(1, 2)
    # A fill is linear in its texture, so one plane is resized in place of three colours, and
    # the composite is a weighted sum of 1, the mask, and the mask times the texture.
    planes = torch.empty(2 if textures is None else 3, count, largest, largest, device=device)
    planes[0] = 1
    torch.bmm(down, silhouettes.index_select(0, layout.shapes).float() @ across, out=planes[1])
    if textures is not None:
        width = textures.shape[-1]
        texture, top, left = layout.windows.T[..., None]
        starts = (texture * width + top + torch.arange(side, device=device)) * width + left
        windows = _runs(textures, starts, side).view(count, side, side).float()
        torch.bmm(down, windows @ across, out=planes[2]).mul_(planes[1])
    white, black = layout.colours.float().unbind(1)
    ground = layout.grounds[:, None].float().expand_as(black)
    weights = torch.stack([ground + SLACK, black - ground, (white - black) / 255], 2)
    if channels == 4:
        weights = torch.cat([weights, weights.new_tensor([0.5, 255, 0]).expand(count, 1, 3)], 1)
    mixed = weights[..., : len(planes)] @ planes.flatten(2).transpose(0, 1)
    return mixed.view(count, channels, largest, largest)


def _place(patches: Tensor, layout: Layout, out: Tensor) -> None:
    """Each row of the canvas is a window onto a patch's row with ground on both sides."""
    (count, channels, largest, _), size, device = patches.shape, out.shape[-1], out.device
    grounds = F.pad(layout.grounds[:, None].expand(-1, 3), (0, channels - 3)).to(out.dtype)
    if out.is_floating_point():
        patches, grounds = patches.floor_().div_(255), grounds / 255
    width = size + largest
    strips = out.new_empty(count, channels, largest + 1, width)
    strips.copy_(grounds[..., None, None])
    strips[:, :, :largest, size:] = patches
    top, left = layout.corners.clamp(-largest, size).T[..., None]
    rows = torch.arange(size, device=device) - top
    starts = torch.where(
        (rows >= 0) & (rows < largest), rows * width + size - left, largest * width
    )
    planes = torch.arange(count * channels, device=device) * ((largest + 1) * width)
    _runs(strips, planes.view(count, channels, 1) + starts[:, None], size, out.view(-1, size))


def render(
    layout: Layout,
    silhouettes: Tensor,
    textures: Tensor | None,
    size: int,
    largest: int,
    *,
    with_masks: bool = False,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """N×3×size×size images on the silhouettes' device, as bytes or as floats in [0, 1].

    `silhouettes` are bytes of 0 and 1, and `textures` bytes, or None for flat fills. No side of
    the layout may exceed `largest`. `with_masks` adds the soft mask as a fourth channel.
    """
    count, channels, device = len(layout.shapes), 3 + with_masks, silhouettes.device
    layout = layout.to(device)
    images = torch.empty(count, channels, size, size, dtype=dtype, device=device)
    step = max(1, PATCH_PIXELS_IN_CACHE // largest**2 if device.type == "cpu" else count)
    with torch.autocast(device.type, enabled=False):
        for start in range(0, count, step):
            part = layout.take(rows := slice(start, start + step))
            _place(_patches(part, silhouettes, textures, largest, channels), part, images[rows])
    return images
