import colorsys

import pytest
import torch
from torchvision.transforms.v2.functional import adjust_hue

from figureground.imaging.colour import TONE_DRAWS, one_hue, retone, turn_hue


def random_images(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("degrees", [0, 17.5, 60, 120, 180, 299, 360, -45, 1000])
def test_agrees_with_colorsys_on_greys_ties_and_other_colours(degrees, device):
    steps = torch.tensor([0, 1 / 255, 0.5, 1])
    colours = torch.cat([torch.cartesian_prod(steps, steps, steps), random_images(200, 3)])
    expected = [
        colorsys.hsv_to_rgb((hue + degrees / 360) % 1, saturation, value)
        for hue, saturation, value in (colorsys.rgb_to_hsv(*rgb) for rgb in colours.tolist())
    ]
    turned = turn_hue(colours.T[None, :, None].to(device), torch.tensor([degrees]))
    torch.testing.assert_close(turned[0, :, 0].T.cpu(), torch.tensor(expected))


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_each_image_gets_its_own_turn_as_in_torchvision(layout, device):
    images = random_images(4, 3, 9, 14).to(device, memory_format=layout)
    before, degrees = images.clone(), torch.tensor([-170.0, -60, 33, 180])
    expected = [adjust_hue(x, turn / 360) for x, turn in zip(images, degrees.tolist(), strict=True)]
    torch.testing.assert_close(turn_hue(images, degrees), torch.stack(expected))
    assert torch.equal(images, before)


def test_greys_are_untouched_and_values_stay_in_range(device):
    images, degrees = random_images(8, 3, 16, 16).to(device), torch.linspace(60, 300, 8)
    greys = images[:, :1].expand(-1, 3, -1, -1)
    assert torch.equal(turn_hue(greys, degrees), greys)
    turned = turn_hue((images * 2).clamp(0.5, 1.5) - 0.5, degrees)
    assert (turned.min(), turned.max()) == (0, 1)


def test_one_hue_keeps_lightness_and_saturation_and_nothing_else(device):
    images = torch.rand(3, 3, 4, 4, generator=torch.Generator().manual_seed(0)).to(device)
    plain = one_hue(images)
    torch.testing.assert_close(one_hue(turn_hue(images, torch.tensor([70, 180, 290]))), plain)
    pixels = (each.movedim(1, 3).reshape(-1, 3).tolist() for each in (images, plain))
    for before, after in zip(*pixels, strict=True):
        _, lightness, saturation = colorsys.rgb_to_hls(*before)
        assert colorsys.hls_to_rgb(1 / 12, lightness, saturation) == pytest.approx(after, abs=1e-5)


def test_a_retoned_object_forgets_its_lightness_and_leaves_its_scene(device):
    masks = torch.zeros(2, 1, 4, 4, device=device)
    masks[..., :2] = 1
    dark_and_light = torch.tensor([0.1, 0.8], device=device).view(2, 1, 1, 1)
    images = torch.where(masks > 0, dark_and_light, 0.4).expand(2, 3, 4, 4)
    same, unlike = torch.full((2, TONE_DRAWS), 0.7), torch.eye(2, TONE_DRAWS)
    toned = retone(images, masks, same)
    torch.testing.assert_close(toned[0], toned[1], atol=1e-3, rtol=0)
    assert torch.equal(toned[..., 2:], images[..., 2:])
    first, second = retone(images, masks, unlike)[:, 1, 0, 0]
    assert first > second + 0.5
