"""What `corrupt` promises for every kind, size and device."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from figureground.core.errors import InputError
from figureground.imaging.corruptions import KINDS, SEVERITIES, corrupt
from figureground.imaging.corruptions.constants import constants
from figureground.imaging.paste import to_bytes, to_float


def all_cells(height, width, repeats=1, severities=SEVERITIES):
    """Smooth random images with some grain, and each cell's kind, severity and seed."""
    generator = torch.Generator().manual_seed(0)
    cells = torch.cartesian_prod(torch.arange(len(KINDS)), torch.tensor(severities))
    kinds, levels = cells.repeat(repeats, 1).T
    coarse = torch.rand(len(kinds), 3, 5, 5, generator=generator)
    images = F.interpolate(coarse, (height, width), mode="bilinear") * 0.9
    images += torch.rand(images.shape, generator=generator) * 0.1
    seeds = torch.randint(2**63 - 1, kinds.shape, generator=generator)
    return to_float(to_bytes(images)), kinds, levels, seeds


def one_cell(images, kind, severity):
    rows = torch.arange(len(images))
    return corrupt(images, rows * 0 + KINDS.index(kind), rows * 0 + severity, rows)


@pytest.mark.parametrize(
    "size", [(8, 8), (9, 13), (8, 300), (300, 8), (33, 32), (100, 161), (225, 224)], ids=str
)
def test_any_size_gives_changed_8_bit_images_and_leaves_the_input(size, device):
    images, *cells = all_cells(*size)
    images = images.to(device)
    before = images.clone()
    result = corrupt(images, *cells)
    assert (result.shape, result.dtype, result.device) == (
        images.shape,
        images.dtype,
        images.device,
    )
    assert torch.equal(result, to_float(to_bytes(result)))
    assert torch.equal(images, before)
    unchanged = (to_bytes(result) == to_bytes(images)).flatten(1).all(1).cpu()
    # At 8 px the mildest zoom adds less than half a pixel.
    assert [KINDS[kind] for kind in cells[0][unchanged]] == ["zoom_blur"] * (size == (8, 8))


def test_large_images_keep_their_picture(device):
    images, *cells = all_cells(520, 640, severities=(1,))
    result = corrupt(images.to(device), *cells).cpu()
    for kind, before, after in zip(KINDS, images, result, strict=True):
        assert np.corrcoef(before.flatten(), after.flatten())[0, 1] > 0.4, kind


@pytest.mark.parametrize(("size", "repeats"), [((32, 32), 7), ((45, 67), 5), ((224, 224), 2)])
def test_an_image_is_the_same_alone_and_in_any_batch_or_order(size, repeats, device):
    images, *cells = all_cells(*size, repeats)
    batch = (images.to(device), *cells)
    together = corrupt(*batch)
    alone = torch.cat([corrupt(*(x[row : row + 1] for x in batch)) for row in range(len(images))])
    order = torch.randperm(len(images), generator=torch.Generator().manual_seed(1))
    for other in (alone, corrupt(*(x[order] for x in batch))[order.argsort()]):
        differing = (other != together).flatten(1).any(1).cpu()
        assert {KINDS[kind] for kind in cells[0][differing]} == set()


def test_layout_precision_and_autocast_do_not_change_the_result(device):
    images, *cells = all_cells(40, 56, 2)
    images = images.to(device)
    expected = to_bytes(corrupt(images, *cells))
    for variant in (images.to(memory_format=torch.channels_last), images.double(), images.half()):
        result = corrupt(variant, *cells)
        assert (result.dtype, result.stride()) == (variant.dtype, variant.stride())
        assert torch.equal(to_bytes(result), expected)
    with torch.autocast(device.type):
        assert torch.equal(to_bytes(corrupt(images, *cells)), expected)


@pytest.mark.gpu
@pytest.mark.parametrize("side", [64, 224])
def test_a_gpu_draws_what_the_cpu_draws(side):
    images, *cells = all_cells(side, side)
    on_gpu = to_bytes(corrupt(images.cuda(), *cells)).cpu()
    gaps = (on_gpu.float() - to_bytes(corrupt(images, *cells))).abs().mean((1, 2, 3))
    assert {KINDS[kind] for kind in cells[0][gaps > 0.05]} == set()


def test_seeds_change_the_random_kinds_only():
    images, kinds, severities, seeds = all_cells(48, 48)
    first, second = (corrupt(images, kinds, severities, s) for s in (seeds, seeds ^ (1 << 62)))
    unmoved = {KINDS[kind] for kind in kinds[(first == second).flatten(1).all(1)]}
    fixed = {"defocus_blur", "zoom_blur", "brightness", "contrast", "pixelate", "jpeg_compression"}
    assert unmoved == fixed


@pytest.mark.parametrize("side", [32, 100])
@pytest.mark.parametrize("level", [0, 77, 255])
def test_flat_images_stay_flat_when_pixels_are_only_mixed(side, level, device):
    flat = torch.full((1, 3, side, side), level / 255, device=device)
    for kind in ("glass_blur", "motion_blur", "zoom_blur", "elastic_transform", "pixelate"):
        for severity in SEVERITIES:
            assert (to_bytes(one_cell(flat, kind, severity)) == level).all(), (kind, severity)


def test_black_images_give_numbers():
    images, *cells = all_cells(16, 16)
    assert corrupt(images * 0, *cells).isfinite().all()


@pytest.mark.parametrize(("side", "sigma"), [(16, 0.04), (64, 0.04), (144, 0.06), (400, 0.08)])
def test_strength_runs_linearly_from_64_to_224_px(side, sigma):
    noisy = one_cell(torch.full((16, 3, side, side), 0.5), "gaussian_noise", 1)
    assert noisy.std().item() == pytest.approx(sigma, rel=0.02)
    assert constants("pixelate", 5, side)["share"] == pytest.approx(0.75 - 6.25 * sigma)


def test_an_empty_batch_gives_an_empty_batch():
    assert corrupt(*(x[:0] for x in all_cells(8, 8))).shape == (0, 3, 8, 8)


@pytest.mark.parametrize(
    ("position", "spoil", "message"),
    [
        (0, to_bytes, "float N×3×H×W"),
        (0, lambda images: images[:, :1], "float N×3×H×W"),
        (0, lambda images: images[..., :7], "at least 8 px"),
        (1, lambda kinds: kinds - 1, "kinds"),
        (1, lambda kinds: kinds + 1, "kinds"),
        (2, lambda severities: severities - 1, "severities"),
        (2, lambda severities: severities.float(), "severities"),
        (3, lambda seeds: -seeds, "seeds"),
        (3, lambda seeds: seeds[1:], "seeds"),
    ],
)
def test_bad_arguments_are_named(position, spoil, message):
    arguments = list(all_cells(8, 8))
    arguments[position] = spoil(arguments[position])
    with pytest.raises(InputError, match=message):
        corrupt(*arguments)
