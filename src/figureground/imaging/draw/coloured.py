"""Fruit, solids and garments in given colours: stand-ins for three sets of photographs."""

import torch
from torch import Tensor

from figureground.imaging.draw.canvas import Figure
from figureground.imaging.draw.dice import Dice
from figureground.imaging.draw.shapes import overlap, repeated, stripes, union


class Specimen(Figure):
    """A large, central figure of one colour, which varies a little."""

    def __init__(self, size: int, dice: Dice, colour: Tensor, tilt: float, reach: float) -> None:
        super().__init__(size, dice, tilt, None, (0.8 * reach, reach))
        self.main = (colour * dice(0.85, 1.1) + dice.colour((0, 360), (1, 1), (0, 0.07))).clamp(
            0, 1
        )
        self.dark = self.main * 0.35
        self.image.copy_(self.dark)

    def rounded(self, shape: Tensor) -> Tensor:
        """Paint a part that darkens towards its edge and shines on one side."""
        self.part(shape, self.dark.lerp(self.main, (0.55 - 1.2 * shape).clamp(0, 1)))
        gleam = self.plane.circle(self.dice(-0.4, -0.1), self.dice(0.1, 0.4), 0.08)
        self.paint(overlap(gleam, shape + 0.2), self.white, self.dice(0.1, 0.6), blur=0.35)
        return shape


def apple(figure: Specimen) -> None:
    plane, dice = figure.plane, figure.dice
    figure.part(plane.line((0, 0.6), (dice(0, 0.25), dice(0.95, 1.1)), 0.04), figure.dark)
    body = figure.rounded(plane.mirrored().ellipse(dice(0.22, 0.32), 0, 0.7, dice(0.8, 0.9)))
    streaks = stripes(plane.x / (1.5 - plane.y**2).clamp(min=0.2), dice(0.1, 0.16), 0.3)
    figure.paint(overlap(body, streaks), figure.dark, 0.12, blur=0.05)


def banana(figure: Specimen) -> None:
    plane, dice = figure.plane, figure.dice
    radius = dice(1.1, 1.6)
    arc = plane.circle(0, radius - 0.3, radius)
    body = overlap(arc.abs() - dice(0.24, 0.32) * (1 - plane.x**4), plane.y - 0.8)
    figure.rounded(body)
    figure.shade(body, arc.abs() - 0.015)


def blueberry(figure: Specimen) -> None:
    plane, dice = figure.plane, figure.dice
    figure.rounded(plane.ellipse(0, 0, 1, dice(0.82, 0.98)))
    crown = plane.circle(dice(-0.3, 0.3), dice(0.2, 0.5), dice(0.16, 0.26))
    figure.paint(crown.abs() - 0.05, figure.dark, 0.8)


def pepper(figure: Specimen) -> None:
    plane, dice = figure.plane, figure.dice
    figure.part(plane.line((0, 0.6), (dice(0, 0.3), 1.05), 0.1, 0.07), figure.dark)
    figure.rounded(plane.mirrored().line((0.42, 0.4), (dice(0.25, 0.4), -0.6), 0.42, 0.3))
    figure.rounded(plane.line((dice(-0.1, 0.1), 0.35), (0, dice(-0.75, -0.6)), 0.4, 0.28))


def raspberry(figure: Specimen) -> None:
    plane, dice = figure.plane, figure.dice
    period = dice(0.28, 0.38)
    stagger = (plane.y / period).round() * period / 2
    beads = torch.hypot(repeated(plane.x + stagger, period), repeated(plane.y, period)) / period
    body = plane.line((0, 0.2), (0, dice(-0.45, -0.3)), dice(0.75, 0.85), 0.62) + beads * 0.2
    figure.part(body, figure.main.lerp(figure.dark, (2 * beads).square().clamp(0, 1)))


def sphere(figure: Specimen) -> None:
    figure.rounded(figure.plane.circle(0, 0, 0.9))


def cube(figure: Specimen) -> None:
    plane, edge = figure.plane, figure.dice(-0.5, 0.5)
    top, left, right = (edge, 0.25), (-0.9, 0.55), (0.9, 0.55)
    figure.part(plane.polygon(left, (-0.9, -0.55), (edge, -0.9), top), figure.deep(figure.main))
    figure.part(
        plane.polygon(top, (edge, -0.9), (0.9, -0.55), right), figure.deep(figure.main, 0.6)
    )
    figure.part(plane.polygon(left, top, right, (-edge, 0.85)), figure.main)


def cylinder(figure: Specimen) -> None:
    plane, dice = figure.plane, figure.dice
    side = union(plane.box(0, 0, 0.7, 0.6), plane.ellipse(0, -0.6, 0.7, 0.3))
    figure.part(side, figure.main.lerp(figure.dark, (plane.x - dice(-0.4, 0.4)).abs().clamp(0, 1)))
    figure.part(plane.ellipse(0, 0.6, 0.7, 0.3), figure.main)


def _cloth(figure: Specimen, *shapes: Tensor) -> None:
    plane, dice = figure.plane, figure.dice
    cloth = figure.part(union(*shapes), figure.main)
    folds = stripes(plane.x + 0.08 * (plane.y * 3 + dice(0, 7)).sin(), dice(0.25, 0.5), 0.25)
    figure.paint(overlap(cloth, folds), figure.dark, dice(0.1, 0.35), blur=0.08)


def t_shirt(figure: Specimen) -> None:
    half, dice = figure.plane.mirrored(), figure.dice
    body = overlap(
        half.box(0, -0.05, dice(0.42, 0.58), 0.85), -half.circle(0, 0.85, dice(0.2, 0.3))
    )
    _cloth(figure, body, half.line((0.5, 0.6), (dice(0.7, 0.9), dice(0.1, 0.4)), 0.19))


def skirt(figure: Specimen) -> None:
    waist, hem, length = figure.dice(0.3, 0.5), figure.dice(0.6, 1), figure.dice(0.55, 0.9)
    corners = (-hem, -length), (hem, -length), (waist, length), (-waist, length)
    _cloth(figure, figure.plane.polygon(*corners))


def jeans(figure: Specimen) -> None:
    half, dice = figure.plane.mirrored(), figure.dice
    leg = half.line((0.22, 0.6), (dice(0.22, 0.5), -0.9), 0.22, dice(0.11, 0.18))
    _cloth(figure, leg, half.box(0, 0.72, 0.42, 0.25))


def shoe(figure: Specimen) -> None:
    plane, dice = figure.plane, figure.dice
    foot = plane.line((-0.55, -0.1), (0.8, -0.28), dice(0.3, 0.42), dice(0.12, 0.22))
    _cloth(figure, foot, plane.box(-0.6, 0, 0.3, dice(0.35, 0.6), 0.08))


def dress(figure: Specimen) -> None:
    half, dice = figure.plane.mirrored(), figure.dice
    hem = dice(0.4, 0.8)
    below = half.polygon((-hem, -1), (hem, -1), (0.2, 0.25), (-0.2, 0.25))
    _cloth(figure, below, half.line((0.05, 0.25), (dice(0.2, 0.3), 0.9), 0.2, 0.07))


FRUIT = apple, banana, blueberry, pepper, raspberry
SOLIDS = sphere, cube, cylinder
GARMENTS = t_shirt, skirt, jeans, shoe, dress
