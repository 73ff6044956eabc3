import numpy as np
import pytest
import torch
from imaging.diagvib_reference import colour, pictures_of
from skimage.color import rgb2lab

from figureground.imaging.diagvib import Layout, Renderer, hsl_bytes
from figureground.imaging.diagvib_textures import texture_bank
from figureground.imaging.paste import to_bytes
from figureground.imaging.recolour import from_lab, recolour, to_lab


def anywhere(count, size, margin):
    """Noisy silhouettes at any scale, some cut off and some wholly outside."""
    generator = torch.Generator().manual_seed(size + margin)

    def draw(low, high, *shape):
        return torch.randint(low, high, (count, *shape), generator=generator)

    silhouettes = torch.nn.functional.pad(draw(0, 3, *[40 - 2 * margin] * 2), (margin,) * 4) > 0
    windows = torch.cat([draw(0, 5, 1), draw(0, 24, 2)], 1)
    colours, corners = draw(0, 256, 2, 3).byte(), draw(-size // 2 - 20, size + 4, 2)
    return silhouettes, Layout(
        draw(0, count), colours, windows, draw(14, 59), corners, draw(0, 256)
    )


@pytest.mark.parametrize("size, margin", [(128, 6), (64, 0), (24, 6)])
@pytest.mark.parametrize("textured", [True, False])
def test_images_and_masks_match_pillow_wherever_the_object_lies(size, margin, textured, device):
    silhouettes, layout = anywhere(120, size, margin)
    textures = texture_bank(64) if textured else None
    renderer = Renderer.of(silhouettes, textures, size, layout.sides).to(device)
    ours = to_bytes(renderer(layout, with_masks=True)).cpu()

    white_on_black = layout._replace(colours=layout.colours * 0 + 255, grounds=layout.grounds * 0)
    draw = pictures_of(silhouettes, textures, size)
    images, masks = (np.stack(list(draw(each))).astype(int) for each in (layout, white_on_black))
    gaps = ours.permute(0, 2, 3, 1).numpy() - np.concatenate([images, masks[..., :1]], 3)
    assert masks.any() and np.abs(gaps).max() <= 2  # Pillow rounds after each of its steps
    assert torch.equal(to_bytes(renderer(layout)).cpu(), ours[:, :3])
    assert torch.equal(to_bytes(renderer(layout.take(slice(7, 8)))).cpu(), ours[7:8, :3])


def test_flat_fills_and_grounds_are_exact_even_under_autocast():
    silhouettes, layout = anywhere(30, 64, 0)
    layout = layout._replace(corners=layout.corners * 0 + 3)
    with torch.autocast("cpu"):
        images = to_bytes(Renderer.of(silhouettes | True, None, 64, layout.sides)(layout))
    for image, colours, side, ground in zip(
        images, layout.colours, layout.sides, layout.grounds, strict=True
    ):
        expected = torch.full_like(image, ground)
        expected[:, 3 : 3 + side, 3 : 3 + side] = colours[1, :, None, None]
        assert torch.equal(image, expected)


def test_colours_are_truncated_hsl():
    assert hsl_bytes(torch.tensor([30.0, 210]).double(), torch.tensor([0.5, 0.25])).tolist() == [
        [255, 127, 0],
        [0, 63, 127],
    ]
    values = np.random.default_rng(0).uniform((-15, 0), (345, 1), (300, 2))
    expected = [list(colour(*pair)) for pair in values]
    assert hsl_bytes(*torch.from_numpy(values).T).tolist() == expected


def test_textures_have_flat_histograms_and_the_originals_contrast_when_shrunk():
    assert all((texture.flatten().bincount() == 256).all() for texture in texture_bank())
    assert texture_bank(64).float().std((1, 2)).tolist() == pytest.approx(
        [67, 37, 27, 47, 66], abs=4
    )


def test_cielab_matches_scikit_image_and_inverts(device):
    images = torch.rand(2, 3, 16, 16, generator=torch.Generator().manual_seed(0)) ** 2
    lab = to_lab(images.to(device))
    assert np.allclose(lab.cpu(), rgb2lab(images.numpy(), channel_axis=1), atol=0.02)
    assert torch.allclose(from_lab(lab).cpu(), images, atol=1e-4)


def test_recolouring_moves_the_median_and_keeps_shading_and_background(device):
    noise = torch.rand(1, 3, 15, 15, generator=torch.Generator().manual_seed(0))
    images = (torch.tensor([0.6, 0.3, 0.3]).view(1, 3, 1, 1) + 0.1 * noise).to(device)
    masks = torch.nn.functional.pad(torch.ones(1, 1, 9, 9, device=device), (3,) * 4)
    before = to_lab(images)[0, :, 4:11, 4:11].flatten(1)
    median, goal = before.median(1).values, torch.tensor([60.0, -20, 15], device=device)
    changed = recolour(images, masks, median[None], goal[None])
    after = to_lab(changed)[0, :, 4:11, 4:11].flatten(1)
    assert torch.allclose(after.median(1).values, goal, atol=0.01)
    assert (after.std(1) / before.std(1)).tolist() == pytest.approx([1, 0.25, 0.25], abs=0.001)
    assert torch.equal(changed[..., :2], images[..., :2])
