"""Shapes as signed distances: negative inside, so a union is a minimum."""

from dataclasses import dataclass
from functools import reduce

import torch
from torch import Tensor

from figureground.imaging.draw.dice import Value

Point = tuple[Value, Value]


def union(*shapes: Tensor) -> Tensor:
    return reduce(torch.minimum, shapes)


def overlap(*shapes: Tensor) -> Tensor:
    return reduce(torch.maximum, shapes)


def only(present: Tensor, shape: Tensor) -> Tensor:
    """The shape, in the pictures where `present` is 1."""
    return shape + (1 - present) * 100


def repeated(position: Tensor, period: Value) -> Tensor:
    """The offset from the nearest multiple of `period`."""
    turns = position / period
    return (turns - turns.round()) * period


def stripes(position: Tensor, period: Value, share: Value = 0.5) -> Tensor:
    return repeated(position, period).abs_() - period * share / 2


def _length(x: Tensor, y: Tensor) -> Tensor:
    return torch.addcmul(x * x, y, y).sqrt_()


@dataclass(frozen=True)
class Plane:
    """Each pixel's position, y upwards. Where x and y only broadcast, shapes cost less."""

    x: Tensor
    y: Tensor

    def at(self, x: Value, y: Value, turn: Value | None = None) -> "Plane":
        """The plane with its origin at (x, y), turned anticlockwise by `turn` radians."""
        across, up = self.x - x, self.y - y
        if turn is None:
            return Plane(across, up)
        angle = torch.as_tensor(turn, device=across.device)
        cos, sin = angle.cos(), angle.sin()
        return Plane(torch.addcmul(across * cos, up, sin), torch.addcmul(up * cos, across, -sin))

    def mirrored(self) -> "Plane":
        """Whatever is drawn right of the y axis also appears left of it."""
        return Plane(self.x.abs(), self.y)

    def circle(self, x: Value, y: Value, radius: Value) -> Tensor:
        return _length(self.x - x, self.y - y).sub_(radius)

    def ellipse(self, x: Value, y: Value, wide: Value, tall: Value) -> Tensor:
        across, up = (self.x - x) / wide, (self.y - y) / tall
        level = _length(across, up).add_(1e-6)
        slope = _length(across.div_(wide), up.div_(tall)).add_(1e-6)
        return (level - 1).mul_(level).div_(slope)

    def box(
        self, x: Value, y: Value, wide: Value, tall: Value, corner: Value | None = None
    ) -> Tensor:
        """`wide` and `tall` are measured from the centre."""
        across, up = (self.x - x).abs_() - wide, (self.y - y).abs_() - tall
        if corner is None:
            return torch.maximum(across, up)
        outside = _length((across + corner).clamp_(min=0), (up + corner).clamp_(min=0))
        return outside.sub_(corner)

    def line(self, start: Point, end: Point, radius: Value, taper: Value | None = None) -> Tensor:
        """A stroke with round ends, whose radius changes to `taper` at its end."""
        run, rise = end[0] - start[0], end[1] - start[1]
        squared = run * run + rise * rise
        across, up = self.x - start[0], self.y - start[1]
        along = (across * (run / squared) + up * (rise / squared)).clamp_(0, 1)
        distance = _length(across - along * run, up - along * rise).sub_(radius)
        return distance if taper is None else distance.sub_(along.mul_(taper - radius))

    def polygon(self, *corners: Point) -> Tensor:
        """A convex polygon, with its corners listed anticlockwise."""
        sides = []
        for (x0, y0), (x1, y1) in zip(corners, (*corners[1:], corners[0]), strict=True):
            length = ((x1 - x0) ** 2 + (y1 - y0) ** 2) ** 0.5
            right, up = (y1 - y0) / length, (x0 - x1) / length
            sides.append((self.x * right - (x0 * right + y0 * up)) + self.y * up)
        return overlap(*sides)
