"""Removing objects so that neither their pixels nor their outline remain.

The hole is the object's bounding box, never its silhouette. It is filled with the colour that
flows in from around it, plus texture borrowed in patches from the image's own scene.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

CELLS = 16  # the fill's grid, along the longer side; a patch is 2×2 cells
MARGIN = 0.02  # of the longer side: outlines are rarely exact
BLOCKS = 8  # other objects are hidden by whole blocks of this grid
ENOUGH_SCENE = 0.25


def _grow(masks: Tensor, radius: int) -> Tensor:
    # Shifted maxima are many times faster than max-pooling a single channel.
    height, width = masks.shape[-2:]
    padded = F.pad(masks, (radius,) * 4)
    rows = padded[..., :height, :].clone()
    for shift in range(1, 2 * radius + 1):
        torch.maximum(rows, padded[..., shift : shift + height, :], out=rows)
    grown = rows[..., :width].clone()
    for shift in range(1, 2 * radius + 1):
        torch.maximum(grown, rows[..., shift : shift + width], out=grown)
    return grown


def _bounding_boxes(masks: Tensor) -> Tensor:
    def span(hits: Tensor, dim: int) -> Tensor:
        return hits.cummax(dim).values * hits.flip(dim).cummax(dim).values.flip(dim)

    return span(masks.amax(3, keepdim=True), 2) * span(masks.amax(2, keepdim=True), 3)


def _blocks(masks: Tensor) -> Tensor:
    height, width = masks.shape[-2:]
    side = math.ceil(max(height, width) / BLOCKS)
    touched = F.max_pool2d(masks, side, ceil_mode=True)
    return touched.repeat_interleave(side, 2).repeat_interleave(side, 3)[..., :height, :width]


def _flow_inwards(weighted: Tensor, weights: Tensor) -> Tensor:
    """Colour everywhere from colour·weight in places: each level fills its gaps from a coarser."""
    known = weighted / weights.clamp_min(1e-12)
    height, width = weights.shape[-2:]
    if height == width == 1:
        return torch.where(weights > 0, known, 0.5)
    half = (height + 1) // 2, (width + 1) // 2
    coarse = _flow_inwards(*(F.adaptive_avg_pool2d(part, half) for part in (weighted, weights)))
    guess = F.interpolate(coarse, (height, width), mode="bilinear")
    return torch.lerp(guess, known, (2 * weights).clamp_max(1))


def _choose_patches(clean: Tensor) -> Tensor:
    """For each corner of the grid, the top-left cell of a nearby clean patch."""
    count, _, rows, columns = clean.shape

    def corners(height: int, width: int) -> Tensor:
        return torch.cartesian_prod(torch.arange(height), torch.arange(width))

    targets, sources = corners(rows + 1, columns + 1), corners(rows - 1, columns - 1)
    offsets = (targets[:, None] - 1 - sources[None]).abs()
    # Scenes change faster from top to bottom than from side to side.
    distance = offsets[..., 0] + 0.4 * offsets[..., 1]
    jitter = torch.rand(distance.shape, generator=torch.Generator().manual_seed(0))
    cost = (distance + 6 * jitter).to(clean.device)
    dirt = 1 - F.avg_pool2d(clean, 2, stride=1).view(count, 1, -1)
    chosen = (cost + 2 * CELLS * dirt).argmin(2)
    first_cells = (sources[:, 0] * columns + sources[:, 1]).to(clean.device)
    return first_cells[chosen].view(count, rows + 1, columns + 1)


def _quilt(detail: Tensor, clean: Tensor, side: int) -> Tensor:
    """Overlapping patches of `detail`, under windows whose squares sum to 1 to keep contrast."""
    count, channels, height, width = detail.shape
    rows, columns = clean.shape[-2:]
    cells = detail.view(count, channels, rows, side, columns, side).permute(0, 2, 4, 1, 3, 5)
    cells = cells.reshape(-1, channels, side, side)
    starts = torch.arange(count, device=detail.device).view(-1, 1, 1) * (rows * columns)
    patches = _choose_patches(clean) + starts
    turn = (torch.arange(side, device=detail.device) + 0.5) * (math.pi / 2 / side)
    halves = turn.sin(), turn.cos()
    quilt = torch.zeros_like(cells)
    for down, across in (0, 0), (0, 1), (1, 0), (1, 1):
        covering = patches[:, 1 - down :, 1 - across :][:, :rows, :columns]
        source = cells.index_select(0, (covering + down * columns + across).flatten())
        quilt.addcmul_(source, halves[down][:, None] * halves[across])
    quilt = quilt.view(count, rows, columns, channels, side, side).permute(0, 3, 1, 4, 2, 5)
    return quilt.reshape(count, channels, height, width)


def remove_and_fill(
    images: Tensor, masks: Tensor, others: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The images without their objects, and the holes that were filled.

    The result never depends on the objects' pixels. Where a quarter of the frame lies outside
    the hole, it depends on the object's outline only through its bounding box. Otherwise the
    scene inside the box lends texture too, displaced.
    """
    height, width = images.shape[-2:]
    radius = max(1, round(MARGIN * max(height, width)))
    objects = _grow((masks > 0).to(torch.uint8), radius).to(images.dtype)
    holes = _bounding_boxes(objects)
    if others is not None and others.any():
        others = _grow((others > 0).to(torch.uint8), radius).to(images.dtype)
        objects, holes = torch.maximum(objects, others), torch.maximum(holes, _blocks(others))
    roomy = holes.mean((1, 2, 3), keepdim=True) <= 1 - ENOUGH_SCENE
    scene = 1 - torch.where(roomy, holes, objects)

    side = math.ceil(max(height, width) / CELLS)
    padding = 0, max(2 * side - width, -width % side), 0, max(2 * side - height, -height % side)
    scene = F.pad(scene, padding)
    pixels = F.pad(images, padding).contiguous() * scene
    clean = F.avg_pool2d(scene, side)
    # Colour is taken at the scale of a patch, which leaves all finer structure to the texture.
    coarse = [F.avg_pool2d(part, 2, ceil_mode=True) for part in (F.avg_pool2d(pixels, side), clean)]
    colour = F.interpolate(_flow_inwards(*coarse), pixels.shape[-2:], mode="bilinear")
    fill = _quilt(pixels.addcmul_(colour, scene, value=-1), clean, side).add_(colour)
    return torch.lerp(images, fill[..., :height, :width].clamp_(0, 1), holes), holes
