"""Things that grow."""

from figureground.imaging.draw.canvas import Figure
from figureground.imaging.draw.shapes import Plane, only, overlap, repeated, stripes, union


def fish(figure: Figure) -> None:
    plane, dice = figure.plane, figure.dice
    tall, long, fan = dice(0.32, 0.58), dice(0.66, 0.76), dice(0.35, 0.58)
    middle = 1 - long
    joint = middle - long
    fins = figure.either(figure.accent, figure.deep(figure.main, 0.2), 0.7)
    halves = Plane(plane.x, plane.y.abs())
    tail = overlap(
        plane.ellipse(-1.02, 0, 1.2 + joint, fan),
        -plane.ellipse(-1.3, 0, dice(0.35, 0.55), fan * 1.1),
        -1 - plane.x,
    )
    figure.part(tail, fins)
    figure.shade(tail, plane.y)
    dorsal = plane.at(middle - 0.12, tall * 0.85, -0.45).ellipse(
        0, 0, dice(0.3, 0.46), dice(0.18, 0.3)
    )
    lower = plane.at(middle - 0.15, -tall * 0.92, 0.7).ellipse(0, 0, dice(0.2, 0.3), 0.13)
    figure.part(union(dorsal, lower), fins)
    radius = (long**2 + tall**2) / (2 * tall)
    lens = overlap(halves.circle(middle, tall - radius, radius), (plane.x - middle).abs() - long)
    body = figure.part(lens.lerp(plane.ellipse(middle, 0, long, tall), dice(0.3, 1)), figure.main)
    figure.paint(
        overlap(body, plane.y + tall * 0.3 - 0.2 * plane.x.square()), figure.light, dice(0, 0.7)
    )
    gill = middle + long * 0.38
    curved = plane.x - 0.5 * plane.y.square()
    bars = stripes(curved + dice(), dice(0.3, 0.5), dice(0.3, 0.45))
    grid = plane.at(0, 0, 0.8)
    spots = Plane(repeated(grid.x, 0.24), repeated(grid.y, 0.24)).circle(0, 0, 0.06)
    pattern = overlap(body, figure.either(bars, spots, 0.65), curved - gill + 0.08)
    figure.paint(pattern, figure.either(figure.light, figure.accent), dice.chance(0.85))
    figure.shade(body, (curved - gill + 0.04).abs() - 0.025)
    figure.paint(plane.at(gill - 0.22, -tall * 0.25, 0.5).ellipse(0, 0, 0.18, 0.09), fins)
    eye = middle + long * 0.64
    figure.paint(plane.circle(eye, tall * 0.2, dice(0.1, 0.135)), figure.white)
    figure.paint(plane.circle(eye + 0.02, tall * 0.2, 0.065), figure.dark)


def butterfly(figure: Figure) -> None:
    dice = figure.dice
    plane = figure.plane.mirrored()
    lower = plane.at(dice(0.33, 0.42), dice(-0.42, -0.34), dice(-1.1, -0.7))
    upper = plane.at(dice(0.48, 0.54), dice(0.28, 0.38), dice(0.5, 0.9))
    rim, rim_colour = dice(0.05, 0.12), figure.either(figure.dark, figure.deep(figure.main, 0.4))
    trail = lower.line((0.3, 0), (0.66, -0.08), 0.1, 0.045)
    figure.part(only(dice.chance(0.35), trail), rim_colour)
    for wing, long, wide, colour in (
        (lower, dice(0.38, 0.48), dice(0.27, 0.36), figure.either(figure.main, figure.accent)),
        (upper, dice(0.54, 0.62), dice(0.33, 0.43), figure.main),
    ):
        flared = Plane(wing.x, wing.y / (1 + wing.x.clamp(-0.7, 0.7) * dice(0.2, 0.7)))
        shape = figure.part(flared.ellipse(0, 0, long, wide), rim_colour)
        figure.paint(shape + rim, colour)
        figure.paint(overlap(shape + rim, plane.circle(0, 0, dice(0.35, 0.55))), figure.light, 0.4)
        spot = wing.circle(long * dice(0.2, 0.4), 0, wide * dice(0.3, 0.45))
        figure.paint(spot, figure.light)
        figure.paint(spot + 0.06, figure.accent, dice.chance(0.7))
    tip = dice(0.14, 0.28), dice(0.72, 0.88)
    feelers = union(plane.line((0.02, 0.4), tip, 0.012), plane.circle(*tip, 0.04))
    figure.part(feelers, figure.dark)
    body = union(plane.ellipse(0, -0.1, dice(0.075, 0.11), 0.46), plane.circle(0, 0.38, 0.11))
    figure.part(body, figure.deep(figure.accent, 0.75))


def mushroom(figure: Figure) -> None:
    plane, dice = figure.plane, figure.dice
    wide, brim, girth = dice(0.72, 1.0), dice(-0.05, 0.25), dice(0.16, 0.28)
    tall = dice(0.65, 1.0) * (0.95 - brim)
    gills = plane.ellipse(0, brim, wide * 0.94, dice(0.13, 0.2))
    figure.part(gills, figure.deep(figure.light, 0.35))
    bent = Plane(plane.x - dice(-0.25, 0.25) * (plane.y - brim).square(), plane.y)
    stem = overlap(bent.line((0, brim), (0, -0.68), girth, girth * dice(1.1, 1.5)), -0.92 - plane.y)
    figure.part(stem, figure.light.lerp(figure.accent, dice(0, 0.35)))
    figure.shade(stem, union(girth * 0.4 - bent.x, brim - 0.2 - plane.y))
    ring = bent.box(0, brim - 0.36, girth * 1.3 + 0.05, 0.06, 0.06)
    figure.part(only(dice.chance(0.4), ring), figure.light)
    # Widening the dome towards its foot turns it into a bell.
    rise = ((plane.y - brim) / tall).clamp(0, 1)
    dome = Plane(plane.x * (1 + rise * dice(-0.05, 0.45)), plane.y).ellipse(0, brim, wide, tall)
    cap = figure.part(overlap(dome, brim + 0.04 - 0.1 * plane.x.square() - plane.y), figure.main)
    spots = union(
        *(
            plane.circle(
                (x + dice(-0.08, 0.08)) * wide,
                brim + (y + dice(-0.08, 0.08)) * tall,
                dice(0.07, 0.15),
            )
            for x, y in ((-0.62, 0.3), (-0.28, 0.72), (-0.05, 0.3), (0.28, 0.7), (0.58, 0.28))
        )
    )
    figure.paint(overlap(cap, spots), figure.light, dice.chance(0.8))
    figure.shade(cap, -plane.ellipse(-0.2, brim + tall * 0.5, wide * 0.95, tall * 0.75))


def cactus(figure: Figure) -> None:
    plane, dice = figure.plane, figure.dice
    girth, top = dice(0.19, 0.27), dice(0.85, 0.98)
    for side, present in (1, 1.0), (-1, 0.88):
        thick, reach, elbow = girth * dice(0.65, 0.8), dice(0.52, 0.7), dice(-0.35, 0.1)
        hand = elbow + dice(0.4, 0.6)
        half = Plane(plane.x * side, plane.y)
        # An arm follows one rounded corner of a large box.
        path = half.box(reach - 2, elbow + 2, 2, 2, 0.3)
        arm = union(
            overlap(path.abs() - thick, plane.y - hand, -half.x), half.circle(reach, hand, thick)
        )
        arm = figure.part(only(dice.chance(present), arm), figure.main)
        figure.shade(arm, thick * 0.25 - path)
    trunk = overlap(plane.line((0, -1), (0, top - girth), girth), -0.95 - plane.y)
    figure.part(trunk, figure.main)
    figure.shade(trunk, girth * 0.45 - plane.x)
    ribs = overlap(stripes(plane.x + girth * 0.45, girth * 0.9, 0.2), trunk + 0.07)
    figure.shine(overlap(ribs, stripes(plane.y, 0.22, dice(0.5, 1.3))))
    bloom = plane.at(girth * dice(-0.5, 0.5), top - 0.02)
    petals = union(bloom.mirrored().circle(0.1, 0, 0.08), bloom.circle(0, 0.07, 0.08))
    figure.part(only(dice.chance(0.5), petals), figure.accent)
    potted, wide = dice.chance(0.35), girth + 0.2
    pot = plane.polygon((0.08 - wide, -1), (wide - 0.08, -1), (wide, -0.62), (-wide, -0.62))
    pot = figure.part(
        only(potted, union(pot, plane.box(0, -0.65, wide + 0.04, 0.06))), figure.accent
    )
    figure.shade(pot, plane.y + 0.71)
