import pytest
import torch
import torch.nn.functional as F

from figureground.imaging.draw import USUAL_SCENES, draw_objects, draw_scenes
from figureground.imaging.draw.shapes import Plane


def objects(name, count, size=64, seed=0, device="cpu"):
    return map(torch.cat, zip(*draw_objects(name, count, size, seed, device), strict=True))


def scenes(name, count, size=64, seed=0, device="cpu"):
    return torch.cat(list(draw_scenes(name, count, size, seed, device)))


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        (lambda plane: plane.circle(0.1, 0, 0.5), torch.pi / 4),
        (lambda plane: plane.at(0, 0.1, 0.7).ellipse(0, 0, 0.8, 0.25), torch.pi * 0.2),
        (lambda plane: plane.box(0, 0, 0.5, 0.3), 0.6),
        (lambda plane: plane.box(0, 0, 0.5, 0.3, 0.2), 0.6 - (4 - torch.pi) * 0.04),
        (lambda plane: plane.line((0, 0), (0.3, 0.4), 0.2), 0.2 + torch.pi * 0.04),
        (lambda plane: plane.polygon((-0.5, 0), (0.5, 0), (0.2, 0.8)), 0.4),
    ],
)
def test_shapes_have_their_closed_form_areas(shape, area):
    axis = (torch.arange(400) + 0.5) / 200 - 1
    inside = shape(Plane(axis[None], axis[:, None])) < 0
    assert inside.float().mean() * 4 == pytest.approx(area, rel=0.01)


@pytest.mark.parametrize("name", USUAL_SCENES)
def test_objects_are_whole_varied_and_soft_edged(name):
    images, masks = objects(name, 128)
    assert images.min() >= 0
    assert images.max() <= 1
    solid = masks[:, 0] >= 0.5
    spans = torch.maximum(solid.any(1).float().mean(1), solid.any(2).float().mean(1))
    assert 0.4 < spans.quantile(0.1) < spans.median() < 0.65
    border = solid.clone()
    border[:, 1:-1, 1:-1] = False
    assert border.sum() < 0.001 * solid.sum()
    assert ((masks > 0.1) & (masks < 0.9)).flatten(1).any(1).all()
    overlap = (solid[1:] & solid[:-1]).sum((1, 2)) / (solid[1:] | solid[:-1]).sum((1, 2))
    assert overlap.mean() < 0.6
    backdrops = images[:, :, 0, 0]
    assert backdrops.std(0).min() > 0.1


def test_hue_tells_nothing_of_an_objects_kind():
    for name in USUAL_SCENES:
        images, masks = objects(name, 256, size=24)
        colours = (images * masks).sum((2, 3)) / masks.sum((2, 3))
        strongest = torch.bincount(colours.argmax(1), minlength=3) / 256
        assert strongest.min() > 0.1, name
        assert strongest.max() < 0.6, name


def test_scenes_vary_yet_a_nearest_mean_tells_them_apart():
    drawn = torch.stack([scenes(name, 40, size=16) for name in USUAL_SCENES.values()]).flatten(2)
    assert drawn.std(1).mean(1).min() > 0.03
    nearest = torch.cdist(drawn[:, 20:], drawn[:, :20].mean(1)).argmin(2)
    assert (nearest == torch.arange(10)[:, None]).float().mean() > 0.95


@pytest.mark.parametrize(("name", "scene"), USUAL_SCENES.items())
def test_a_picture_depends_on_its_seed_and_not_on_count_size_or_device(name, scene, device):
    def picture(count, **options):
        images, masks = objects(name, count, **options)
        return torch.lerp(scenes(scene, count, **options), images, masks)[:3].cpu()

    few = picture(3)
    assert (few - picture(70, device=device)).abs().mean() < 1e-4
    assert (few - F.avg_pool2d(picture(3, size=192), 3)).abs().mean() < 0.012
    assert (few - picture(3, seed=1)).abs().mean() > 0.03
