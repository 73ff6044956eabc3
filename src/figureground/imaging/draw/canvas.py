"""Painting shapes in layers: a scene fills its frame, and a figure also keeps its outline."""

import math

import torch
from torch import Tensor

from figureground.imaging.draw.dice import Dice, Span, Value
from figureground.imaging.draw.shapes import Plane, overlap

OUTLINE = 0.008  # of the frame's width
# Every kind of object takes its colours from this one wheel, so colour tells nothing of kind.
WHEEL = (
    (232, 58, 66),
    (250, 110, 60),
    (255, 166, 48),
    (255, 214, 70),
    (126, 200, 80),
    (32, 184, 150),
    (48, 170, 228),
    (62, 110, 222),
    (140, 96, 214),
    (242, 102, 160),
)


def _from_wheel(turns: Tensor) -> Tensor:
    place = turns.flatten() * len(WHEEL)
    wheel, before = turns.new_tensor(WHEEL) / 255, place.floor().long()
    first, second = wheel[before % len(WHEEL)], wheel[(before + 1) % len(WHEEL)]
    return first.lerp(second, (place - before)[:, None])[..., None, None]


class Canvas:
    def __init__(self, plane: Plane, pixel: Value, dice: Dice, colour: Tensor) -> None:
        self.plane, self.pixel, self.dice = plane, pixel, dice
        size = plane.x.shape[-1]
        self.image = colour.expand(-1, 3, size, size).contiguous()
        self.white = torch.ones_like(colour[:1, :, :1, :1])

    def coverage(self, shape: Tensor, blur: Value = 0) -> Tensor:
        """The share of each pixel inside the shape."""
        return (shape * (-1 / (self.pixel + blur))).add_(0.5).clamp_(0, 1)

    def paint(
        self, shape: Tensor, colour: Tensor, opacity: Value | None = None, blur: Value = 0
    ) -> None:
        weight = self.coverage(shape, blur)
        self.image.lerp_(colour, weight if opacity is None else weight * opacity)


def _frame(size: int, device: torch.device) -> Plane:
    centres = (torch.arange(size, device=device) + 0.5) / size
    return Plane(centres.view(1, 1, 1, -1), 1 - centres.view(1, 1, -1, 1))


class Scene(Canvas):
    """Runs from (0, 0) at the bottom left to (1, 1)."""

    def __init__(self, size: int, dice: Dice) -> None:
        flipped = dice.chance(0.5)
        frame = _frame(size, flipped.device)
        plane = Plane((frame.x - flipped).abs(), frame.y.expand(len(flipped), -1, -1, -1))
        super().__init__(plane, 1 / size, dice, flipped * 0)

    def gradient(self, low: Tensor, high: Tensor, start: Value = 0, end: Value = 1) -> Tensor:
        return torch.lerp(low, high, ((self.plane.y - start) / (end - start)).clamp(0, 1))

    def fill(self, colour: Tensor) -> None:
        self.image.copy_(colour)

    def below(self, height: Tensor, colour: Tensor, opacity: Value | None = None) -> None:
        self.paint(self.plane.y - height, colour, opacity)

    def wave(self, cycles: float, position: Tensor | None = None) -> Tensor:
        """Smooth noise within ±1 along x, or along `position`."""
        angle = (self.plane.x if position is None else position) * (2 * math.pi * cycles)
        slow = (angle * self.dice(0.7, 1.3) + self.dice(0, 7)).sin()
        return 0.7 * slow + 0.3 * (angle * self.dice(1.7, 2.6) + self.dice(0, 7)).sin()

    def columns(self, count: int) -> tuple[Plane, Dice]:
        """About `count` upright strips, each with x from its own middle and its own dice."""
        width = self.dice(1, 1.25) / count
        position = self.plane.x / width + self.dice()
        cells = position.floor()
        plane = Plane((position - cells - 0.5) * width, self.plane.y)
        return plane, self.dice.by_cell(cells.long(), count + 1)


class Figure(Canvas):
    """An object drawn within ±1, then flipped, turned, scaled and placed at random.

    One that stands on the ground has its `foot` that far below its middle.
    """

    def __init__(
        self, size: int, dice: Dice, tilt: float, foot: float | None, reaches: Span = (0.22, 0.32)
    ) -> None:
        reach, stretch = dice(*reaches), dice(-0.1, 0.1).exp()
        room = 0.5 - reach * 1.25
        x, y = (0.5 + dice(-0.85, 0.85) * room for _ in range(2))
        if foot is not None:
            y = dice(0.06, 0.22) + foot * reach / stretch
        frame = _frame(size, reach.device).at(x, y)
        plane = Plane(frame.x * dice.sign() / reach, frame.y / reach).at(0, 0, dice(-tilt, tilt))
        plane = Plane((plane.x + plane.y * dice(-0.1, 0.1)) / stretch, plane.y * stretch)
        place = dice()
        self.main = _from_wheel(place).lerp(place.new_ones(()), dice(0, 0.15))
        self.accent = _from_wheel(place + dice.sign() * dice(0.18, 0.5))
        self.light = dice.colour((20, 60), (0.02, 0.16), (0.97, 1))
        self.light = self.light.lerp(_from_wheel(dice()), dice().square() * 0.7)
        self.glass = dice.colour((185, 215), (0.2, 0.45), (0.9, 1))
        self.dark = dice.colour((215, 275), (0.35, 0.6), (0.16, 0.26))
        self._outline = OUTLINE / reach
        super().__init__(plane, 1 / (size * reach), dice, self.dark)
        self._silhouette = torch.full_like(plane.x, 100)

    def either(self, first: Tensor, second: Tensor, probability: float = 0.5) -> Tensor:
        return torch.lerp(second, first, self.dice.chance(probability))

    def deep(self, colour: Tensor, share: float = 0.3) -> Tensor:
        return torch.lerp(colour, self.dark, share)

    def part(self, shape: Tensor, colour: Tensor) -> Tensor:
        """Paint a shape that adds to the silhouette, and hand it back."""
        torch.minimum(self._silhouette, shape, out=self._silhouette)
        self.paint(shape, colour)
        return shape

    def shade(self, *shapes: Tensor) -> None:
        self.paint(overlap(*shapes), self.dark, 0.2)

    def shine(self, shape: Tensor) -> None:
        self.paint(shape, self.white, 0.45)

    def finish(self) -> tuple[Tensor, Tensor]:
        """The figure over an unrelated backdrop, and its mask."""
        mask = self.coverage(self._silhouette - self._outline)
        first, second = (self.dice.colour((0, 360), (0, 0.6), (0.2, 0.9)) for _ in range(2))
        frame = _frame(mask.shape[-1], mask.device)
        # The soft edge keeps the outline's colour, so that no backdrop shows after pasting.
        backdrop = torch.lerp(first, second, frame.y)
        return self.image.lerp_(backdrop, 1 - mask.sign()), mask
