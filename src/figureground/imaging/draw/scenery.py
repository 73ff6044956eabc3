"""Pieces that several scenes share."""

import torch
from torch import Tensor

from figureground.imaging.draw.canvas import Scene
from figureground.imaging.draw.dice import Span, Value
from figureground.imaging.draw.shapes import Plane, only, overlap, repeated, union


def daylight(scene: Scene, horizon: Value) -> Tensor:
    """Fill the sky, and return the colour of its haze."""
    haze = scene.dice.colour((170, 205), (0.08, 0.25), (0.96, 1))
    zenith = scene.dice.colour((192, 215), (0.35, 0.65), (0.88, 1))
    scene.fill(scene.gradient(haze, zenith, horizon))
    return haze


def sun(scene: Scene, height: Tensor, radius: Span, colour: Tensor, shown: Value = 1.0) -> Tensor:
    """Paint a disc with its glow, and return its x."""
    x, size = scene.dice(0.12, 0.88), scene.dice(*radius)
    disc = scene.plane.circle(x, height, size)
    scene.paint(disc - size * 0.6, colour, shown * 0.45, blur=size * 3)
    scene.paint(disc, colour, shown)
    return x


def cloud(scene: Scene, height: Span, size: Span, colour: Tensor, opacity: Value = 0.92) -> None:
    dice = scene.dice
    plane, unit = scene.plane.at(dice(0, 1), dice(*height)), dice(*size)
    puffs = union(
        plane.box(0, unit * 0.24, unit * 1.15, unit * 0.24, unit * 0.24),
        plane.circle(unit * dice(-0.35, -0.15), unit * 0.56, unit * dice(0.42, 0.55)),
        plane.circle(unit * dice(0.35, 0.55), unit * 0.44, unit * dice(0.3, 0.42)),
    )
    scene.paint(puffs, colour, opacity)


def specks(scene: Scene, count: int, height: Span, radius: Span) -> Tensor:
    """About `count` small discs, scattered."""
    plane, dice = scene.columns(count)
    slack = max(0.5 / count - radius[1], 0)
    return plane.circle(dice(-slack, slack), dice(*height), dice(*radius))


def pines(scene: Scene, count: int, ground: Value, height: Span, share: float = 1) -> Tensor:
    plane, dice = scene.columns(count)
    tall = dice(*height)
    depth = ground + tall - plane.y  # below the tip
    tiers = (depth / tall * 4) % 1
    width = (depth / tall * 0.72 + tiers * 0.28 * (depth > 0)) * (0.52 / count)
    crown = overlap((plane.x.abs() - width) * 0.8, -depth, depth - tall * 0.99)
    return only(dice.chance(share), crown)


def peaks(scene: Scene, base: Span, height: Span, count: int) -> tuple[Tensor, Tensor]:
    """A range's height along x, and each pixel's offset from the nearest summit."""
    dice = scene.dice
    period = dice(0.85, 1.3) / count
    offset = repeated(scene.plane.x + dice(), period)
    summit = (1 - 2 * offset.abs() / period) * dice(*height) * (1 + 0.35 * scene.wave(0.8))
    return dice(*base) + summit + 0.006 * scene.wave(6), offset


def glints(scene: Scene, spacing: float) -> Tensor:
    """Short level dashes, as on water."""
    plane = scene.plane
    row = torch.round(plane.y / spacing)
    shift = scene.wave(0.37, row)
    dashes = Plane(repeated(plane.x + shift, scene.dice(0.3, 0.5)), repeated(plane.y, spacing))
    return dashes.box(0, 0, 0.055 + 0.03 * shift, 0.005)
