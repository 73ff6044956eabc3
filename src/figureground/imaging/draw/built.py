"""Things that are built."""

import torch

from figureground.imaging.draw.canvas import Figure
from figureground.imaging.draw.shapes import Plane, only, overlap, repeated, stripes, union


def sailboat(figure: Figure) -> None:
    plane, dice = figure.plane, figure.dice
    mast, top, deck = dice(-0.05, 0.2), dice(0.8, 1.0), dice(-0.52, -0.42)
    bow, stern, keel = dice(0.82, 1.0), dice(-0.95, -0.75), deck - dice(0.3, 0.42)
    foot, belly = deck + 0.17, dice(0.05, 0.3)
    figure.part(plane.box(mast, (top + deck) / 2, 0.03, (top - deck) / 2), figure.dark)
    height = ((plane.y - foot) / (top - foot)).clamp(0, 1)
    across = plane.x - mast
    profile = (1 - height) * (1 + 2.5 * belly * height)
    sail = overlap(
        (-across - profile * (mast - stern - 0.08)) * 0.8,
        across + 0.04,
        foot - plane.y,
        plane.y - top,
    )
    figure.part(sail, figure.either(figure.light, figure.accent, 0.6))
    bands = stripes(plane.y + across * dice(-0.4, 0.4) + dice(), dice(0.35, 0.8), dice(0.25, 0.5))
    figure.paint(overlap(sail, bands), figure.main, dice.chance(0.7))
    figure.shade(sail, -across - profile * 0.18)
    jib = plane.polygon(
        (mast + 0.07, foot), (bow - 0.08, foot), (mast + 0.07, top - dice(0.1, 0.4))
    )
    figure.part(only(dice.chance(0.9), jib), figure.either(figure.accent, figure.light))
    flag = plane.polygon((mast, top - 0.14), (mast + 0.3, top - 0.04), (mast, top + 0.06))
    figure.part(only(dice.chance(0.6), overlap(flag, across - 0.28)), figure.main)
    bowl = plane.ellipse((bow + stern) / 2, deck + 0.1, (bow - stern) / 2, dice(0.55, 0.8))
    hull = overlap(bowl, plane.y - deck - 0.08 * plane.x.square(), keel - plane.y)
    figure.part(hull, figure.main)
    figure.shade(hull, plane.y - keel - 0.1)
    figure.paint(overlap(hull, deck - 0.06 - plane.y + 0.08 * plane.x.square()), figure.light)
    ports = Plane(repeated(plane.x, 0.3), plane.y).circle(0, deck - 0.18, 0.055)
    figure.paint(overlap(ports, plane.x.abs() - 0.45), figure.light, dice.chance(0.6))


def aeroplane(figure: Figure) -> None:
    plane, dice = figure.plane, figure.dice
    girth, sweep, span = dice(0.16, 0.25), dice(0.1, 0.45), dice(0.6, 0.85)
    root, fin = dice(0.25, 0.42), dice(0.45, 0.65)
    wings = figure.either(figure.main, figure.accent)
    body = figure.either(figure.light, figure.main, 0.4)
    far = plane.polygon(
        (root, 0), (-sweep * 0.6, span * 0.8), (-sweep * 0.6 - 0.2, span * 0.8), (-0.2, 0)
    )
    figure.part(far, figure.deep(wings))
    tail = plane.polygon((-0.92, 0.05), (-0.48, 0.05), (-0.84, fin), (-1.02, fin))
    figure.part(tail, figure.accent)
    hull = union(
        plane.line((-0.1, 0), (-0.88, 0.08), girth, 0.08),
        plane.line((-0.1, 0), (0.55, 0), girth),
        plane.ellipse(0.55, -0.01, dice(0.35, 0.48), girth - 0.01),
    )
    figure.part(hull, body)
    figure.paint(overlap(hull, plane.y + girth * 0.35), figure.accent, dice.chance(0.6))
    figure.shade(hull, plane.y + girth * 0.55)
    windows = Plane(repeated(plane.x, dice(0.17, 0.24)), plane.y).circle(0, girth * 0.3, 0.048)
    figure.paint(overlap(windows, plane.x.abs() - 0.48), figure.dark, 0.8)
    figure.paint(
        overlap(hull, plane.box(0.85, girth * 0.62, 0.22, girth * 0.45, 0.06)), figure.dark, 0.8
    )
    near = plane.polygon((-0.2, -0.06), (-sweep - 0.24, -span), (-sweep, -span), (root, -0.06))
    engine = plane.at((root - sweep) / 2, -span * 0.52)
    jet = only(dice.chance(0.6), engine.box(0.06, 0, 0.17, 0.085, 0.06))
    figure.part(jet, figure.light)
    figure.part(near, wings)
    figure.paint(overlap(near, plane.y + span - 0.14), figure.light, dice.chance(0.5))
    figure.part(plane.line((-0.74, 0.06), (-0.96, -0.16), 0.085, 0.04), wings)


def car(figure: Figure) -> None:
    plane, dice = figure.plane, figure.dice
    belt, floor, roof = dice(0.0, 0.12), -0.36, dice(0.42, 0.62)
    back, front = dice(-0.92, -0.5), dice(0.4, 0.62)
    wheel, axle = dice(0.2, 0.28), dice(0.52, 0.62)
    luggage = plane.box((back + front) / 2 - 0.05, roof + 0.1, dice(0.18, 0.3), 0.12, 0.05)
    figure.part(only(dice.chance(0.3), luggage), figure.accent)
    angular = plane.polygon(
        (back + 0.06, -0.1),
        (front, -0.1),
        (front - dice(0.25, 0.38), roof - 0.06),
        (back + dice(0.08, 0.3), roof - 0.06),
    )
    dome = plane.ellipse((back + front) / 2, -0.05, (front - back) / 2 + 0.05, roof + 0.05)
    cabin = overlap(figure.either(angular - 0.06, dome, 0.6), -0.1 - plane.y)
    figure.part(cabin, figure.either(figure.main, figure.light, 0.7))
    pillar = (plane.x - (back + front) / 2 + 0.03).abs() - 0.035
    panes = overlap(cabin + 0.075, belt + 0.02 - plane.y, -pillar)
    figure.paint(panes, figure.either(figure.glass, figure.deep(figure.glass, 0.7), 0.7))
    figure.shine(overlap(panes, stripes(plane.x - plane.y * 0.6, 0.5, 0.2)))
    bonnet = Plane(
        plane.x, plane.y + (plane.x - 0.4).clamp(min=0).square() * (plane.y - floor) * dice(0, 1.2)
    )
    body = bonnet.box(0, (belt + floor) / 2, 1, (belt - floor) / 2, dice(0.09, 0.18))
    figure.part(body, figure.main)
    figure.paint(
        overlap(body, (plane.y - belt + 0.16).abs() - 0.04), figure.light, dice.chance(0.4)
    )
    figure.shade(body, plane.y - floor - 0.11)
    ends = plane.mirrored()
    figure.paint(overlap(body, ends.ellipse(0.97, belt - 0.19, 0.13, 0.075)), figure.light)
    hubs = ends.circle(axle, floor, 0)
    figure.shade(body, hubs - wheel - 0.06)
    figure.part(hubs - wheel, figure.dark)
    figure.paint(hubs - wheel * dice(0.45, 0.6), figure.light)
    figure.paint(hubs - wheel * 0.22, figure.accent)


def house(figure: Figure) -> None:
    plane, dice = figure.plane, figure.dice
    wide, eaves, ridge, ground = dice(0.58, 0.8), dice(0.0, 0.25), dice(0.7, 0.95), -0.8
    halves, flat = plane.mirrored(), dice.chance(0.4) * dice(0.25, 0.45)
    walls = figure.either(figure.main, figure.light, 0.7)
    chimney = plane.box(wide * 0.58, ridge - 0.22, 0.1, 0.27)
    figure.part(only(dice.chance(0.8), chimney), figure.deep(figure.main))
    front = figure.part(plane.box(0, (eaves + ground) / 2, wide, (eaves - ground) / 2), walls)
    figure.paint(overlap(front, stripes(plane.y, 0.16, 0.2)), figure.dark, dice.chance(0.5) * 0.14)
    figure.shade(front, eaves - 0.1 - plane.y)
    reach = wide + dice(0.14, 0.22)
    roof = halves.polygon((-1, eaves), (reach, eaves), (flat, ridge), (-1, ridge))
    figure.part(roof, figure.accent)
    figure.shade(roof, -plane.x + flat * 2)
    gabled = (flat == 0).float()
    figure.paint(overlap(roof + 0.13, ground - plane.y), walls, gabled * dice.chance(0.6))
    attic = only(dice.chance(0.7), plane.circle(0, eaves + (ridge - eaves) * 0.42, 0.11))
    centred = dice.chance(0.5)
    side = (1 - centred) * wide * 0.45
    door = overlap(plane.box(-side, ground, 0.16, dice(0.48, 0.6), dice(0.04, 0.16)), front)
    figure.paint(door, figure.deep(figure.accent, 0.45))
    middle = Plane(torch.lerp(plane.x, halves.x, centred), plane.y).at(
        wide * (0.4 + 0.2 * centred), (eaves + ground) / 2 + 0.03
    )
    window = middle.box(0, 0, wide * (0.27 - 0.09 * centred), dice(0.14, 0.2))
    glazing = union(window, attic)
    figure.paint(glazing - 0.04, figure.deep(walls, 0.7))
    figure.paint(glazing, figure.either(figure.glass, dice.colour((42, 52), (0.4, 0.7), (1, 1))))
    figure.paint(overlap(window, union(middle.x.abs(), middle.y.abs()) - 0.016), figure.dark, 0.7)
    figure.part(plane.box(0, ground - 0.03, wide + 0.07, 0.05), figure.deep(figure.light, 0.4))


def rocket(figure: Figure) -> None:
    dice = figure.dice
    plane = figure.plane.at(0, 0, -0.4)
    halves, wide, base = plane.mirrored(), dice(0.28, 0.42), dice(-0.55, -0.42)
    reach, burning = dice(0.3, 0.5), dice.chance(0.85)
    flame = plane.line((0, base - 0.2), (0, base - 0.15 - reach), wide * 0.5, 0.02)
    figure.part(only(burning, flame), figure.accent)
    figure.paint(only(burning, flame + 0.07), figure.light)
    spread, drop = wide + dice(0.22, 0.36), base - dice(0.1, 0.35)
    fins = halves.polygon(
        (0.1, base + 0.15), (spread, drop), (spread, base + dice(0.1, 0.25)), (0.1, base + 0.75)
    )
    trim = figure.either(figure.main, figure.accent)
    figure.part(fins, trim)
    figure.shade(fins, -plane.x)
    figure.part(plane.box(0, base - 0.02, wide * 0.58, 0.1), figure.deep(figure.light, 0.6))
    radius = (1.1**2 + wide**2) / (2 * wide)  # of the arc that runs from the waist to the tip
    hull = overlap(halves.circle(wide - radius, 0, radius), base - plane.y, plane.y - 1.08)
    figure.part(hull, figure.either(figure.light, figure.main, 0.55))
    level = plane.y - 0.5 * plane.x.square()
    figure.paint(overlap(hull, dice(0.55, 0.72) - level), figure.accent)
    figure.paint(overlap(hull, (level - base - 0.15).abs() - 0.06), trim, dice.chance(0.7))
    figure.shade(hull, -halves.circle(wide - radius - 0.12, 0, radius), -plane.x)
    height, port = dice(0.15, 0.3), wide * dice(0.36, 0.48)
    ports = union(
        plane.circle(0, height, port),
        only(dice.chance(0.4), plane.circle(0, height - 0.36, port * 0.55)),
    )
    figure.paint(ports - 0.045, figure.deep(trim, 0.5))
    figure.paint(ports, figure.glass)
    figure.shine(plane.circle(-port * 0.3, height + port * 0.3, port * 0.4))


def balloon(figure: Figure) -> None:
    plane, dice = figure.plane, figure.dice
    halves, radius, neck = plane.mirrored(), dice(0.62, 0.78), dice(-0.58, -0.48)
    middle, basket = 1.02 - radius, dice(0.14, 0.21)
    ropes = halves.line((0.19, neck), (basket - 0.03, -0.82), 0.014)
    figure.part(ropes, figure.dark)
    crate = figure.part(plane.box(0, -0.9, basket, 0.12, 0.06), figure.deep(figure.accent, 0.25))
    figure.shade(crate, -0.85 - plane.y)
    # A cone from the neck, meeting the ball about where it touches it.
    cone = halves.polygon(
        (-1, neck), (0.2, neck), (radius * 0.76, middle - radius * 0.64), (-1, middle)
    )
    bag = union(plane.circle(0, middle, radius), cone)
    figure.part(bag, figure.main)
    # The bag's half-width at each height, so that its panels curve with it.
    round_part = (radius**2 - (plane.y - middle).square()).clamp(min=0).sqrt()
    rise = ((plane.y - neck) / (middle - radius * 0.64 - neck)).clamp(0, 1)
    cone_part = (0.2 + rise * (radius * 0.76 - 0.2)) * (plane.y < middle)
    half = torch.maximum(round_part, cone_part).clamp(min=0.05)
    around = plane.x / half
    panels = stripes(around + 0.25 * around**3, dice(0.55, 1.0)) * half * 0.8
    level = plane.y - 0.25 * plane.x.square() + repeated(around, 0.5).abs() * dice.chance(0.5) * 0.5
    bands = stripes(level + dice(), dice(0.4, 0.7))
    second = figure.either(figure.light, figure.accent)
    figure.paint(overlap(bag, figure.either(panels, bands, 0.65)), second)
    figure.paint(overlap(bag, plane.y - neck - 0.12), figure.deep(figure.accent))
    figure.shade(bag, -plane.circle(-0.22, middle + 0.05, radius * 1.12))
    figure.shine(plane.at(-radius * 0.48, middle + radius * 0.45, -0.7).ellipse(0, 0, 0.08, 0.19))
