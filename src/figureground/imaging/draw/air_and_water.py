"""Scenes of sky and sea."""

from figureground.imaging.draw.canvas import Scene
from figureground.imaging.draw.scenery import cloud, daylight, glints, peaks, specks, sun
from figureground.imaging.draw.shapes import only, overlap, repeated, stripes, union


def sea(scene: Scene) -> None:
    dice, plane = scene.dice, scene.plane
    horizon = dice(0.48, 0.7)
    haze = daylight(scene, horizon)
    sun(
        scene,
        dice(0.78, 0.92),
        (0.045, 0.075),
        dice.colour((45, 55), (0.25, 0.5), (1, 1)),
        dice.chance(0.6),
    )
    cloud(scene, (0.72, 0.88), (0.07, 0.13), scene.white)
    island = plane.ellipse(dice(0, 1), horizon - 0.03, dice(0.12, 0.28), dice(0.07, 0.12))
    scene.paint(island, dice.colour((130, 175), (0.3, 0.5), (0.55, 0.7)), dice.chance(0.5))
    shallow = dice.colour((183, 200), (0.6, 0.8), (0.82, 0.94))
    deep = dice.colour((205, 222), (0.8, 0.92), (0.58, 0.76))
    scene.below(horizon, scene.gradient(shallow.lerp(deep, 0.4), shallow, horizon * 0.5, horizon))
    scene.paint(overlap(glints(scene, 0.06), plane.y - horizon + 0.02), haze, 0.5)
    for level, depth in (0.6, 0.45), (0.38, 0.72), (0.16, 1.0):
        period = dice(0.16, 0.26) * (0.6 + depth * 0.6)
        scallops = repeated(plane.x + dice(), period).square() / period * 0.55
        crest = horizon * level + scallops + 0.012 * scene.wave(1)
        scene.below(crest + 0.011, haze, 0.6)
        scene.below(crest, shallow.lerp(deep, depth))


def sky(scene: Scene) -> None:
    dice = scene.dice
    low = dice.colour((188, 205), (0.2, 0.38), (0.98, 1))
    scene.fill(scene.gradient(low, dice.colour((203, 222), (0.55, 0.78), (0.88, 1))))
    sun(
        scene,
        dice(0.68, 0.92),
        (0.05, 0.09),
        dice.colour((45, 55), (0.15, 0.45), (1, 1)),
        dice.chance(0.5),
    )
    cloud(scene, (0.5, 0.9), (0.06, 0.11), scene.white, 0.5)
    cloud(scene, (0.62, 0.86), (0.12, 0.2), scene.white)
    cloud(scene, (0.28, 0.55), (0.12, 0.22), scene.white, 0.85)
    bank = dice(-0.08, 0.14)
    for lift, colour in (0.08, low.lerp(scene.white, 0.55)), (0.0, scene.white):
        rows = [scene.columns(count) for count in (3, 4)]
        puffs = (
            plane.circle(0, bank + lift + each(-0.08, 0.0), each(0.09, 0.125))
            for plane, each in rows
        )
        scene.paint(union(*puffs, scene.plane.y - bank - lift + 0.02), colour)


def underwater(scene: Scene) -> None:
    dice, plane = scene.dice, scene.plane
    bright = dice.colour((168, 188), (0.55, 0.75), (0.78, 0.92))
    deep = dice.colour((195, 218), (0.85, 0.95), (0.36, 0.55))
    scene.fill(scene.gradient(deep, bright, 0.05))
    rays = stripes((plane.x - dice(-0.2, 0.7)) / (1.8 - plane.y), dice(0.14, 0.24), 0.4)
    scene.paint(rays, scene.white, plane.y.square() * dice(0.12, 0.28), blur=0.03)
    scene.below(dice(0.2, 0.34) + 0.07 * scene.wave(1.3), deep * 0.8, 0.6)
    for count, height, hue, opacity in (
        (6, (0.25, 0.6), (165, 190), 0.45),
        (5, (0.18, 0.45), (115, 165), 1.0),
    ):
        strip, each = scene.columns(count)
        top = each(*height)
        sway = strip.x - each(-0.03, 0.03) - 0.016 * (plane.y * dice(18, 28) + each(0, 7)).sin()
        weed = overlap(sway.abs() - ((top - plane.y) * 0.12).clamp(max=0.018), plane.y - top)
        scene.paint(
            only(each.chance(0.7), weed), each.colour(hue, (0.6, 0.8), (0.55, 0.75)), opacity
        )
    strip, each = scene.columns(4)
    bed = dice(0.06, 0.14)
    foot = strip.at(each(-0.04, 0.04), bed).mirrored()
    tall = each(0.08, 0.15)
    coral = union(
        foot.box(0, 0, 0.013, tall, 0.013), foot.line((0, 0), (0.048, tall * 0.65), 0.012)
    )
    scene.paint(only(each.chance(0.55), coral), each.colour((-45, 25), (0.45, 0.65), (0.9, 1)))
    sand = dice.colour((40, 52), (0.3, 0.45), (0.85, 0.95))
    scene.below(bed + 0.025 * scene.wave(1), sand.lerp(deep, 0.3))
    bubbles = specks(scene, 7, (0.35, 0.98), (0.008, 0.026))
    scene.paint(bubbles, scene.white, 0.15)
    scene.paint(bubbles.abs() - 0.003, scene.white, 0.45)


def night(scene: Scene) -> None:
    dice, plane = scene.dice, scene.plane
    glow = dice.colour((235, 290), (0.55, 0.72), (0.42, 0.6))
    dark = dice.colour((222, 255), (0.7, 0.85), (0.12, 0.24))
    scene.fill(scene.gradient(glow, dark, -0.1, 0.85))
    band = (plane.y - dice(0.4, 0.7) - (plane.x - 0.5) * dice(0.3, 1) + 0.05 * scene.wave(1)).abs()
    scene.paint(
        band - 0.08, dice.colour((180, 320), (0.4, 0.6), (0.8, 1)), dice(0.05, 0.28), blur=0.3
    )
    starlight = dice.colour((40, 55), (0.1, 0.35), (1, 1))
    stars = union(*(specks(scene, count, (0.1, 1), (0.001, 0.007)) for count in (13, 17)))
    scene.paint(stars, starlight, 0.85)
    strip, each = scene.columns(4)
    star = strip.at(each(-0.08, 0.08), each(0.3, 0.95))
    across, up = star.x.abs(), star.y.abs()
    sparkle = union(across + up * 0.25, up + across * 0.25) - each(0.003, 0.008)
    scene.paint(sparkle, starlight)
    moon, radius = plane.at(dice(0.12, 0.88), dice(0.68, 0.88)), dice(0.06, 0.11)
    disc = moon.circle(0, 0, radius)
    scene.paint(disc - radius * 0.5, starlight, 0.16, blur=radius * 3)
    bite = only(dice.chance(0.6), moon.circle(radius * dice(0.4, 0.7), radius * 0.25, radius * 0.9))
    scene.paint(overlap(disc, -bite), starlight)
    ground = dice(0.0, 0.18)
    scene.below(ground + 0.05 + 0.04 * scene.wave(1.2), glow.lerp(dark, 0.6))
    scene.below(ground + 0.04 * scene.wave(0.8) - 0.02, dark * 0.7)


def sunset(scene: Scene) -> None:
    dice, plane = scene.dice, scene.plane
    horizon = dice(0.22, 0.4)
    gold = dice.colour((36, 50), (0.55, 0.75), (1, 1))
    rose = dice.colour((-15, 14), (0.52, 0.68), (0.95, 1))
    dusk = dice.colour((265, 315), (0.5, 0.65), (0.5, 0.7))
    scene.fill(scene.gradient(scene.gradient(gold, rose, horizon, 0.65), dusk, 0.6, 1.1))
    sun(scene, horizon + dice(0.05, 0.2), (0.09, 0.16), gold.lerp(scene.white, 0.65))
    for height in (0.5, 0.65), (0.65, 0.8), (0.8, 0.93):
        streak, long = plane.at(dice(0, 1), dice(*height)), dice(0.1, 0.22)
        wisps = union(
            streak.box(0, 0, long, 0.014, 0.014), streak.box(0.08, 0.024, long * 0.6, 0.013, 0.013)
        )
        scene.paint(wisps, gold.lerp(rose, dice(0, 0.6)).lerp(scene.white, 0.3), 0.6)
    strip, each = scene.columns(5)
    bird = strip.at(each(-0.05, 0.05), each(0.6, 0.9)).mirrored()
    wings = overlap(bird.circle(0.018, -0.014, 0.022).abs() - 0.003, -bird.y)
    scene.paint(only(each.chance(0.3), wings), dusk * 0.45)
    ridge, _ = peaks(scene, (-0.04, 0), (0.05, 0.12), 3)
    scene.paint((plane.y - horizon - ridge) * 0.85, rose.lerp(dusk, 0.4))
    for level, colour in (0.7, rose.lerp(dusk, 0.85) * 0.85), (0.35, dusk * 0.5):
        scene.below(horizon * level + 0.045 * scene.wave(0.9), colour)
