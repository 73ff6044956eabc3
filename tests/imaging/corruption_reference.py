"""Tiny-ImageNet-C's corruptions, written plainly for one square 8-bit image at a time."""

import importlib.resources
import io
from functools import cache

import numpy as np
from PIL import Image
from scipy import ndimage


def blur(v, sigma):
    return ndimage.gaussian_filter(v, (sigma, sigma, 0), mode="nearest")


def zoom(v, factor):
    side = len(v)
    crop = int(np.ceil(side / factor))
    top = (side - crop) // 2
    planes = v[top : top + crop, top : top + crop].transpose(2, 0, 1)
    large = np.dstack([ndimage.zoom(plane, factor, order=1, mode="nearest") for plane in planes])
    trim = (len(large) - side) // 2
    return large[trim : trim + side, trim : trim + side]


def streak(v, degrees, radius, sigma):
    weights = np.exp(-(np.arange(2 * radius + 1) ** 2) / (2 * sigma**2))
    at, angle, total = np.arange(len(v)), np.deg2rad(degrees), 0
    for step, weight in enumerate(weights / weights.sum()):
        rows = np.clip(at + round(step * np.sin(angle)), 0, len(v) - 1)
        columns = np.clip(at + round(step * np.cos(angle)), 0, len(v) - 1)
        total = total + weight * v[rows][:, columns]
    return total


def gaussian_noise(v, rng, sigma):
    return v + rng.normal(0, sigma, v.shape)


def shot_noise(v, rng, photons):
    return rng.poisson(v * photons) / photons


def impulse_noise(v, rng, share):
    return np.where(rng.random(v.shape) < share, rng.integers(0, 2, v.shape), v)


def defocus_blur(v, rng, radius, sigma):
    y, x = np.mgrid[-5:6, -5:6]
    disk = ndimage.gaussian_filter((x**2 + y**2 <= radius**2).astype(float), sigma, radius=1)
    return ndimage.convolve(v, disk[..., None] / disk.sum(), mode="mirror")


def glass_blur(v, rng, sigma, reach, passes):
    pixels = np.floor(blur(v, sigma) * 255 + 1e-6).tolist()
    places = range(len(v) - reach, reach, -1)
    for offsets in rng.integers(-reach, reach, (passes, len(v) + 1, len(v) + 1, 2)).tolist():
        for y in places:
            for x in places:
                down, across = offsets[y][x]
                pixels[y][x] = pixels[y + down][x + across]
    return blur(np.array(pixels) / 255, sigma)


def motion_blur(v, rng, radius, sigma):
    return streak(v, rng.uniform(-45, 45), radius, sigma)


def zoom_blur(v, rng, largest):
    return np.mean([v] + [zoom(v, f) for f in np.arange(1, largest + 0.005, 0.01)], axis=0)


def snow(v, rng, mean, spread, factor, threshold, radius, sigma, kept):
    layer = zoom(rng.normal(mean, spread, (*v.shape[:2], 1)), factor)
    layer = np.floor(np.where(layer < threshold, 0, layer).clip(0, 1) * 255)
    layer = np.round(streak(layer, rng.uniform(-135, -45), radius, sigma)) / 255
    grey = v @ np.array([[0.299], [0.587], [0.114]])
    return kept * v + (1 - kept) * np.maximum(v, 1.5 * grey + 0.5) + layer + layer[::-1, ::-1]


@cache
def frost_photograph(number):
    folder = importlib.resources.files("imagecorruptions") / "frost"
    photograph = Image.open(sorted(folder.iterdir())[number]).convert("RGB")
    return np.array(photograph.resize([round(0.3 * side) for side in photograph.size])) / 255


def frost(v, rng, kept, added):
    photograph = frost_photograph(rng.integers(5))
    top, left = rng.integers(np.array(photograph.shape[:2]) - len(v))
    return kept * v + added * photograph[top : top + len(v), left : left + len(v)]


def fog(v, rng, thickness, decay):
    side = len(v)
    field = np.zeros((side, side))
    for level in range(int(np.log2(side))):
        half, amplitude = side >> (level + 1), (100 / decay**level) ** 2
        y, x = np.mgrid[0 : side : 2 * half, 0 : side : 2 * half]
        corners = [(-half, -half), (-half, half), (half, -half), (half, half)]
        sides = [(-half, 0), (half, 0), (0, -half), (0, half)]
        for row, column, parents in (
            (y + half, x + half, corners),
            (y, x + half, sides),
            (y + half, x, sides),
        ):
            total = sum(field[(row + dy) % side, (column + dx) % side] for dy, dx in parents)
            field[row, column] = total / 4 + rng.uniform(-amplitude, amplitude, y.shape)
    plasma = (field - field.min()) / np.ptp(field)
    return (v + thickness * plasma[..., None]) * v.max() / (v.max() + thickness)


def brightness(v, rng, added):
    from skimage.color import hsv2rgb, rgb2hsv

    return hsv2rgb(np.minimum(rgb2hsv(v) + np.array([0, 0, added]), 1))


def contrast(v, rng, kept):
    return v.mean((0, 1)) + kept * (v - v.mean((0, 1)))


def elastic_transform(v, rng, *pixels_at_64):
    import cv2

    side = len(v)
    strength, sigma, jitter = np.array(pixels_at_64) * side / 64
    low, high = {64: (11, 53), 32: (6, 26)}[side]
    points = np.float32([(high, high), (high, low), (low, low)])
    moved = np.float32(points + rng.uniform(-jitter, jitter, (3, 2)))
    matrix = cv2.getAffineTransform(points, moved)
    v = cv2.warpAffine(v, matrix, (side, side), borderMode=cv2.BORDER_REFLECT_101)
    field = ndimage.gaussian_filter(
        rng.uniform(-1, 1, (2, side, side)), (0, sigma, sigma), truncate=3
    )
    at = np.mgrid[:side, :side] + strength * field
    return np.dstack(
        [ndimage.map_coordinates(v[..., c], at, order=1, mode="reflect") for c in range(3)]
    )


def picture(v):
    return Image.fromarray(np.round(v * 255).astype(np.uint8))


def pixelate(v, rng, side_at_64):
    small = picture(v).resize([side_at_64 * len(v) // 64] * 2, Image.Resampling.BOX)
    return np.array(small.resize(v.shape[:2], Image.Resampling.BOX)) / 255


def jpeg_compression(v, rng, quality):
    encoded = io.BytesIO()
    picture(v).save(encoded, "JPEG", quality=quality)
    return np.array(Image.open(encoded)) / 255


SETTINGS = {
    gaussian_noise: [0.04, 0.08, 0.12, 0.15, 0.18],
    shot_noise: [250, 100, 50, 30, 15],
    impulse_noise: [0.01, 0.02, 0.05, 0.08, 0.14],
    defocus_blur: [(0.5, 0.6), (1, 0.1), (1.5, 0.1), (2.5, 0.01), (3, 0.1)],
    glass_blur: [(0.1, 1, 1), (0.5, 1, 1), (0.6, 1, 2), (0.7, 2, 1), (0.9, 2, 2)],
    motion_blur: [(10, 1), (10, 1.5), (10, 2), (10, 2.5), (12, 3)],
    zoom_blur: [1.06, 1.11, 1.15, 1.2, 1.25],
    snow: [
        (0.1, 0.2, 1, 0.6, 8, 3, 0.8),
        (0.1, 0.2, 1, 0.5, 10, 4, 0.8),
        (0.15, 0.3, 1.75, 0.55, 10, 4, 0.7),
        (0.25, 0.3, 2.25, 0.6, 12, 6, 0.65),
        (0.3, 0.3, 1.25, 0.65, 14, 12, 0.6),
    ],
    frost: [(1, 0.3), (0.9, 0.4), (0.8, 0.45), (0.75, 0.5), (0.7, 0.55)],
    fog: [(0.4, 3), (0.7, 3), (1, 2.5), (1.5, 2), (2, 1.75)],
    brightness: [0.1, 0.2, 0.3, 0.4, 0.5],
    contrast: [0.4, 0.3, 0.2, 0.1, 0.05],
    elastic_transform: [
        (0, 0, 5.12),
        (3.2, 19.2, 3.84),
        (6.4, 5.12, 3.84),
        (6.4, 1.92, 1.92),
        (10.24, 1.92, 1.28),
    ],
    pixelate: [57, 51, 44, 38, 32],
    jpeg_compression: [65, 58, 50, 40, 25],
}
BY_NAME = {operation.__name__: operation for operation in SETTINGS}


def corrupt(photo, kind, severity, rng):
    setting = SETTINGS[BY_NAME[kind]][severity - 1]
    v = BY_NAME[kind](photo / 255, rng, *(setting if isinstance(setting, tuple) else [setting]))
    return (v.clip(0, 1) * 255 + 1e-6).astype(np.uint8)
