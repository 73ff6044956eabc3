"""All 75 cells against `imagecorruptions-imaug` at 224 px and a plain reference at 64 and 32."""

from functools import cache

import numpy as np
import pytest
import torch
from imaging import corruption_reference as reference
from PIL import Image

from figureground.imaging.corruptions import KINDS, SEVERITIES, corrupt
from figureground.imaging.corruptions.draws import Draws
from figureground.imaging.paste import to_bytes, to_float

imagecorruptions = pytest.importorskip("imagecorruptions")

FIXED = ("defocus_blur", "zoom_blur", "brightness", "contrast", "pixelate")
# Images for each cell at 224 px and below it: more where a few draws shape the whole image.
RANDOM = {
    "gaussian_noise": (4, 24),
    "shot_noise": (4, 24),
    "impulse_noise": (4, 48),
    "glass_blur": (8, 24),
    "motion_blur": (48, 96),
    "snow": (16, 48),
    "frost": (64, 240),
    "fog": (48, 96),
    "elastic_transform": (8, 240),
}


@pytest.fixture(scope="module")
def photos(shared):
    paths = sorted((shared / "imagenette").glob("*/*.jpg"))[::13]

    @cache
    def load(width, height):
        return np.stack([Image.open(path).resize((width, height)) for path in paths])

    return lambda count, width, height=None: load(width, height or width)[np.arange(count) % 24]


def ours(photos, kind, severity):
    images = to_float(torch.from_numpy(photos).permute(0, 3, 1, 2))
    kinds, severities = torch.tensor([(KINDS.index(kind), severity)] * len(photos)).T
    result = corrupt(images, kinds, severities, torch.arange(len(photos)))
    return to_bytes(result).permute(0, 2, 3, 1).numpy()


def theirs(photos, kind, severity):
    if min(photos.shape[1:3]) < 224:
        rng = np.random.default_rng(severity)
        return np.stack([reference.corrupt(photo, kind, severity, rng) for photo in photos])
    np.random.seed(severity)  # noqa: NPY002 (the oracle draws from the global stream)
    own_stream = kind in ("impulse_noise", "glass_blur")
    return np.stack(
        [
            imagecorruptions.corrupt(photo, severity, kind, **({"seed": row} if own_stream else {}))
            for row, photo in enumerate(photos)
        ]
    )


def gap(first, second):
    return np.abs(first.astype(int) - second)


def statistics(clean, corrupted):
    """For each image, colour shift, size of change, percentage of edges kept, and roughness."""
    clean, corrupted = (
        torch.from_numpy(x).permute(0, 3, 1, 2).contiguous().float() for x in (clean, corrupted)
    )
    edges = clean.diff()
    columns = [
        *(corrupted - clean).mean((2, 3)).T,
        (corrupted - clean).abs_().mean((1, 2, 3)),
        100 * (corrupted.diff() * edges).mean((1, 2, 3)) / edges.square().mean((1, 2, 3)),
    ]
    for lag in (1, 4):
        columns.append((corrupted[:, :, lag:] - corrupted[:, :, :-lag]).abs_().mean((1, 2, 3)))
        columns.append((corrupted[..., lag:] - corrupted[..., :-lag]).abs_().mean((1, 2, 3)))
    return torch.stack(columns, 1).numpy()


def disagreement(found, expected, allowance):
    """The worst statistic's mean paired difference, as a multiple of what is tolerated."""
    differences = found - expected
    error = differences.std(0, ddof=1) / np.sqrt(len(differences))
    tolerated = 4 * error + allowance * np.abs(expected.mean(0)) + 0.1
    return (np.abs(differences.mean(0)) / tolerated).max()


def test_the_kinds_are_the_benchmarks_in_its_order():
    assert list(KINDS) == imagecorruptions.get_corruption_names()
    assert {*FIXED, *RANDOM, "jpeg_compression"} == set(KINDS)


@pytest.mark.parametrize("size", [(32, 32), (64, 64), (224, 224), (241, 230)], ids=str)
@pytest.mark.parametrize("kind", FIXED)
def test_fixed_kinds_agree_pixel_by_pixel(photos, kind, size):
    clean = photos(2, *size)
    for severity in SEVERITIES:
        gaps = gap(ours(clean, kind, severity), theirs(clean, kind, severity))
        assert gaps.max() <= (2 if kind == "defocus_blur" else 1), severity
        assert gaps.mean() < 0.3, severity


@pytest.mark.parametrize("size", [(32, 32), (64, 64), (37, 50), (224, 224), (301, 230)], ids=str)
def test_jpeg_agrees_with_pillow(photos, size):
    # Rounding tips a rare coefficient into the next step, so single pixels may differ widely.
    clean = photos(24, *size)
    for severity in SEVERITIES:
        found, expected = (make(clean, "jpeg_compression", severity) for make in (ours, theirs))
        gaps = gap(found, expected)
        assert gaps.mean() < 1, severity
        assert (gaps <= 2).mean() > 0.9, severity
        assert gap(clean, found).mean() == pytest.approx(gap(clean, expected).mean(), rel=0.01)


@pytest.mark.parametrize("size", [32, 64, 224])
@pytest.mark.parametrize("kind", RANDOM)
def test_random_kinds_agree_statistically_and_neighbouring_severities_do_not(photos, kind, size):
    clean = photos(RANDOM[kind][size < 224], size)
    allowance = np.full(9, 0.005)
    if kind == "frost":
        allowance[5:] = 0.05  # another texture, so roughness is only alike
        clean //= 3  # clipping at white would hide the difference between severities
    found = {s: statistics(clean, ours(clean, kind, s)) for s in SEVERITIES}
    for severity in SEVERITIES:
        expected = statistics(clean, theirs(clean, kind, severity))
        assert disagreement(found[severity], expected, allowance) < 1, severity
        for neighbour in {severity - 1, severity + 1} & set(SEVERITIES):
            assert disagreement(found[neighbour], expected, allowance) > 1, (severity, neighbour)


@pytest.mark.parametrize("severity", SEVERITIES)
def test_motion_blur_at_the_same_angle_agrees_pixel_by_pixel(photos, severity, monkeypatch):
    clean = photos(4, 240, 224)
    angles = iter(Draws(range(4), torch.device("cpu")).scalars(1, -45, 45).ravel())
    monkeypatch.setattr(np.random, "uniform", lambda low, high: next(angles))
    gaps = gap(ours(clean, "motion_blur", severity), theirs(clean, "motion_blur", severity))
    assert gaps.max() <= 1


@pytest.mark.parametrize("size", [32, 64, 128, 224])
def test_damage_grows_with_severity(photos, size):
    clean = photos(24 if size <= 64 else 6, size)
    for kind in KINDS:
        if kind == "elastic_transform" and size < 224:
            continue  # the small constants trade affine jitter for warp, and are not ordered
        # Frost's upper severities add as much light as they take, but keep ever less picture.
        results = [ours(clean, kind, severity) for severity in SEVERITIES]
        damage = [
            1 - np.corrcoef(x.ravel(), clean.ravel())[0, 1]
            if kind == "frost"
            else gap(x, clean).mean()
            for x in results
        ]
        # The published constants of these change several things at once, and dip in between.
        stride = 2 if kind in ("glass_blur", "snow", "frost", "fog") else 1
        assert (np.diff(damage[::stride]) > 0).all(), (kind, damage)
