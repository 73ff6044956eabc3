"""Fifty families of silhouettes: five bodies, each with ten kinds of limb."""

import itertools
import math
from collections.abc import Callable

import torch
from torch import Tensor

from figureground.core.seeds import random_stream
from figureground.imaging.draw.dice import Dice, Value
from figureground.imaging.draw.shapes import Plane, overlap, union

ROLLS = 96
REACH = 1.5  # half the frame, in the units of the shapes
UP = math.pi / 2

Part = Callable[[Plane, Dice], Tensor]

_BODIES: dict[str, Part] = {
    "ball": lambda plane, dice: plane.ellipse(0, 0, dice(0.4, 0.56), dice(0.38, 0.54)),
    "bar": lambda plane, dice: plane.box(0, 0, dice(0.65, 0.95), dice(0.14, 0.27), 0.1),
    "ring": lambda plane, dice: plane.circle(0, 0, dice(0.38, 0.52)).abs() - dice(0.09, 0.15),
    "wedge": lambda plane, dice: plane.polygon(
        (dice(-0.85, -0.55), -0.4), (dice(0.55, 0.85), -0.4), (dice(-0.25, 0.25), dice(0.55, 0.8))
    ),
    "tower": lambda plane, dice: plane.box(0, 0, dice(0.18, 0.32), dice(0.6, 0.85)),
}


def _limb(plane: Plane, dice: Dice, angle: Value, length: float, bend: float, tip: float) -> Tensor:
    """Two jointed strokes from near the middle. `tip` is the radius at the end."""
    first = dice(-0.15, 0.15) + angle
    second = first + bend + dice(-0.3, 0.3)
    near, far = dice(0.65, 0.8), dice(0.6, 1.25) * (length - 0.7)
    joint = near * first.cos(), near * first.sin()
    end = joint[0] + far * second.cos(), joint[1] + far * second.sin()
    width = dice(0.08, 0.13)
    root = plane.line((0.3 * first.cos(), 0.3 * first.sin()), joint, width)
    return union(root, plane.line(joint, end, width, 0.07), plane.circle(*end, tip))


def _limbs(*angles: float, length: float = 1.1, bend: float = 0, tip: float = 0) -> Part:
    return lambda plane, dice: union(
        *(_limb(plane, dice, angle, length, bend, tip) for angle in angles)
    )


def _wings(plane: Plane, dice: Dice) -> Tensor:
    wing = plane.mirrored().at(0.1, 0.1, dice(0.45, 0.95))
    return wing.ellipse(0.6, 0, dice(0.5, 0.68), dice(0.17, 0.3))


def _stand(plane: Plane, dice: Dice) -> Tensor:
    foot = dice(-1.25, -1)
    return union(
        plane.line((0, -0.15), (0, foot), dice(0.08, 0.14)),
        plane.box(0, foot, dice(0.4, 0.7), dice(0.08, 0.14)),
    )


def _handle(plane: Plane, dice: Dice) -> Tensor:
    loop = plane.circle(dice(-0.1, 0.1), dice(0.5, 0.65), dice(0.5, 0.65)).abs() - dice(0.07, 0.11)
    return overlap(loop, -0.1 - plane.y)


_LIMBS: dict[str, Part] = {
    "legs": _limbs(-UP - 0.5, -UP + 0.5, length=1.2),
    "horns": _limbs(UP - 0.6, UP + 0.6, length=1.15),
    "head": _limbs(0.9, length=1.05, tip=0.3),
    "tail": _limbs(0.3, length=1.45, bend=1.4),
    "rays": _limbs(*(UP + math.tau * turn / 7 for turn in range(7)), length=1.0),
    "knobs": _limbs(UP, UP + 2.1, UP - 2.1, length=1.0, tip=0.23),
    "hooks": _limbs(0.8, 0.8 + UP, 0.8 + 2 * UP, 0.8 + 3 * UP, length=1.2, bend=1.3),
    "wings": _wings,
    "stand": _stand,
    "handle": _handle,
}
# In an order whose every beginning mixes bodies and limbs.
FAMILIES = {
    f"{body} with {limbs}": (body, limbs)
    for shift in range(len(_BODIES))
    for limbs, body in zip(
        _LIMBS, itertools.islice(itertools.cycle(_BODIES), shift, None), strict=False
    )
}


def draw_family(name: str, count: int, size: int) -> Tensor:
    """Soft masks, N×1×size×size, each mirrored, turned, stretched and bent in its own way."""
    table = random_stream(0, "family", name).random((count, ROLLS), dtype="float32")
    dice, pixel = Dice.reading(torch.from_numpy(table)), 2 * REACH / size
    centres = (torch.arange(size) + 0.5) * pixel - REACH
    plane = Plane(centres * dice.sign(), -centres[:, None]).at(0, 0, dice(-0.35, 0.35))
    stretch = dice(-0.15, 0.15).exp()
    plane = Plane(
        plane.x / stretch + dice(0, 0.12) * (plane.y * 2.5 + dice(0, 7)).sin(),
        plane.y * stretch + dice(0, 0.12) * (plane.x * 2.5 + dice(0, 7)).sin(),
    )
    body, limbs = FAMILIES[name]
    shape = union(_BODIES[body](plane, dice), _LIMBS[limbs](plane, dice))
    return (0.5 - shape / pixel).clamp_(0, 1)
