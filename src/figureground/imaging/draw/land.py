"""Scenes with ground under them."""

from figureground.imaging.draw.canvas import Scene
from figureground.imaging.draw.scenery import cloud, daylight, peaks, pines, specks, sun
from figureground.imaging.draw.shapes import Plane, only, overlap, repeated, stripes, union


def city(scene: Scene) -> None:
    dice, y = scene.dice, scene.plane.y
    kerb = dice(0.2, 0.33)
    haze = dice.colour((10, 50), (0.08, 0.25), (0.96, 1))
    scene.fill(scene.gradient(haze, dice.colour((195, 240), (0.15, 0.35), (0.85, 0.98)), 0.4))
    stone = dice.colour((205, 255), (0.2, 0.38), (0.5, 0.66))
    _, far = scene.columns(8)
    scene.below(far(0.55, 0.95), stone.lerp(haze, 0.6))
    plane, each = scene.columns(5)
    roof, wide = each(0.42, 0.85), each(0.078, 0.1)
    blocks = plane.box(0, 0, wide, roof)
    walls = stone.lerp(each.colour((-20, 40), (0.2, 0.55), (0.5, 0.95)), each(0, 0.8))
    scene.paint(blocks, walls)
    scene.paint(overlap(blocks, wide - 0.022 - plane.x), stone * 0.4, 0.25)
    panes = overlap(
        stripes(plane.x, wide * 0.52, each(0.45, 0.7)),
        stripes(y - roof, each(0.06, 0.085), 0.5),
        plane.box(0, 0, wide * 0.78, roof - 0.035),
    )
    scene.paint(panes, each.colour((40, 55), (0.05, 0.45), (0.95, 1)), each(0.5, 0.9))
    scene.below(kerb + 0.04, haze.lerp(stone, 0.35))
    scene.below(kerb, dice.colour((215, 250), (0.12, 0.25), (0.28, 0.42)))
    marks = overlap(stripes(scene.plane.x + dice(), dice(0.2, 0.3)), (y - kerb / 2).abs() - 0.008)
    scene.paint(marks, haze)


def forest(scene: Scene) -> None:
    dice = scene.dice
    mist = dice.colour((65, 130), (0.2, 0.4), (0.85, 0.96))
    shadow = dice.colour((135, 175), (0.65, 0.85), (0.22, 0.36))
    scene.fill(scene.gradient(mist.lerp(shadow, 0.25), mist))
    floor = dice(0.2, 0.32)
    for count, ground, depth in (6, 0.28, 0.3), (4, 0.08, 0.55):
        trees = pines(scene, count, floor + ground, (0.36, 0.62))
        hill = scene.plane.y - floor - ground - 0.03 - 0.015 * scene.wave(1)
        scene.paint(union(trees, hill), mist.lerp(shadow, depth))
    moss = dice.colour((85, 125), (0.6, 0.75), (0.42, 0.6))
    scene.below(floor + 0.03 * scene.wave(1), scene.gradient(shadow, moss, -0.1, floor))
    plane, each = scene.columns(3)
    wide = each(0.014, 0.034) + 0.02 * (1 - plane.y) ** 6
    across = plane.x - each(-0.08, 0.08) - each(-0.04, 0.04) * plane.y
    trunks = only(each.chance(0.8), overlap(across.abs() - wide, floor * each(0.3, 0.8) - plane.y))
    scene.paint(trunks, each.colour((12, 30), (0.45, 0.6), (0.25, 0.42)))
    for height, colour in (0.84, moss.lerp(shadow, 0.4)), (0.93, shadow):
        leaves = height + dice(-0.04, 0.05) + 0.04 * scene.wave(1) - 0.06 * scene.wave(2.2).abs()
        scene.paint(leaves - scene.plane.y, colour)


def meadow(scene: Scene) -> None:
    dice = scene.dice
    horizon = dice(0.55, 0.76)
    haze = daylight(scene, horizon)
    cloud(scene, (0.78, 0.9), (0.08, 0.14), scene.white)
    grass = dice.colour((72, 105), (0.55, 0.72), (0.76, 0.9))
    lush = dice.colour((105, 135), (0.6, 0.75), (0.56, 0.7))
    scene.below(horizon + 0.05 * scene.wave(0.8), lush.lerp(haze, 0.45))
    scene.below(horizon * 0.85 + 0.06 * scene.wave(0.6), grass)
    scene.below(horizon * 0.55 + 0.05 * scene.wave(0.6), scene.gradient(lush, grass, -0.1, 0.7))
    scene.paint(specks(scene, 11, (0.25, 0.44), (0.006, 0.011)), scene.white, 0.85)
    blades = repeated(scene.plane.x + 0.15 * scene.plane.y + dice(), 0.045).abs()
    scene.paint((scene.plane.y - 0.1 - 0.04 * scene.wave(3)) * 0.3 + blades, lush * 0.85)
    for count, height, size in (7, (0.16, 0.34), 0.013), (5, (0.05, 0.2), 0.02):
        plane, each = scene.columns(count)
        head = plane.at(each(-0.025, 0.025), each(*height))
        scene.paint(head.box(0, -0.06, 0.004, 0.06), lush * 0.75)
        petals = Plane(head.x.abs(), head.y.abs()).circle(size * 0.8, size * 0.8, size)
        scene.paint(petals, each.colour((-70, 55), (0, 0.65), (1, 1)))
        scene.paint(head.circle(0, 0, size * 0.7), dice.colour((38, 50), (0.8, 0.9), (1, 1)))


def desert(scene: Scene) -> None:
    dice, y = scene.dice, scene.plane.y
    horizon = dice(0.42, 0.62)
    haze = dice.colour((35, 50), (0.22, 0.4), (1, 1))
    scene.fill(
        scene.gradient(haze, dice.colour((165, 200), (0.12, 0.4), (0.88, 0.98)), horizon, 1.15)
    )
    sun(scene, dice(0.75, 0.9), (0.05, 0.09), haze.lerp(scene.white, 0.8))
    rock = dice.colour((8, 22), (0.5, 0.66), (0.76, 0.9))
    plane, each = scene.columns(2)
    top = horizon + each(0.08, 0.24)
    flank = (
        plane.x.abs()
        - each(0.04, 0.12)
        - (top - y) * 0.15
        - (horizon + 0.07 - y).clamp(min=0) * 0.7
    )
    mesas = only(each.chance(0.75), overlap(flank, y - top))
    scene.paint(mesas, scene.gradient(rock.lerp(haze, 0.45), rock, horizon, horizon + 0.2))
    scene.paint(overlap(mesas, 0.02 - plane.x), rock * 0.6, 0.25)
    sand = dice.colour((33, 44), (0.45, 0.62), (0.96, 1))
    for level, warmth in (1, 0.0), (0.68, 0.25), (0.34, 0.5):
        crest = horizon * level + (0.02 + 0.09 * warmth) * scene.wave(0.7)
        lit, shaded = sand.lerp(rock, warmth * 0.7), sand.lerp(rock, warmth + 0.3)
        scene.below(crest, scene.gradient(shaded, lit, horizon * level - 0.3, horizon * level))
    scene.paint(specks(scene, 6, (0.02, 0.3), (0.004, 0.012)), rock * 0.7, 0.7)


def mountains(scene: Scene) -> None:
    dice, y = scene.dice, scene.plane.y
    haze = daylight(scene, 0.5)
    rock = dice.colour((210, 245), (0.25, 0.42), (0.56, 0.74))
    snow = dice.colour((195, 230), (0.02, 0.07), (0.98, 1))
    for base, height, count, mist in (
        ((0.52, 0.62), (0.16, 0.26), 3, 0.5),
        ((0.3, 0.42), (0.28, 0.42), 2, 0),
    ):
        ridge, offset = peaks(scene, base, height, count)
        range_ = (y - ridge) * 0.65
        scene.paint(range_, rock.lerp(haze, mist))
        line = base[1] + height[0] * 0.35 + 0.035 * scene.wave(6)
        scene.paint(overlap(range_, (line - y) * 0.7), snow)
        lee = overlap(range_, 0.02 * scene.wave(3, y) * (ridge - y).clamp(0, 0.2) * 5 - offset)
        scene.paint(lee, rock * 0.75, 0.3 - mist * 0.25)
    drift = dice(0.24, 0.36)
    scene.below(drift + 0.03 * scene.wave(0.8), snow.lerp(rock, 0.2))
    needles = dice.colour((170, 205), (0.5, 0.7), (0.3, 0.45))
    scene.paint(pines(scene, 9, drift - 0.09, (0.12, 0.22), 0.55), needles)
    scene.below(
        drift - 0.1 + 0.04 * scene.wave(0.7), scene.gradient(snow.lerp(rock, 0.15), snow, 0, 0.2)
    )
    scene.paint(specks(scene, 14, (0.2, 1), (0.003, 0.008)), snow, dice.chance(0.6))
