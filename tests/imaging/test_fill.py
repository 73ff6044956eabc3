import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from planted import SIZE, outline

from figureground.imaging.fill import remove_and_fill
from figureground.imaging.paste import paste, to_bytes, to_float


def noise(*shape, seed=0):
    return torch.rand(shape, generator=torch.Generator().manual_seed(seed))


def outlines():
    return torch.stack([torch.tensor(outline(label)) for label in range(4)])[:, None].float()


def test_outlines_with_one_box_leave_one_picture(device):
    masks, scene = outlines().to(device), noise(1, 3, SIZE, SIZE).to(device).expand(4, -1, -1, -1)
    filled, _ = remove_and_fill(paste(torch.ones_like(scene), masks, scene), masks)
    assert all(torch.equal(filled[0], other) for other in filled[1:])


@given(st.integers(8, 70), st.integers(8, 70), st.floats(0.02, 1))
def test_object_pixels_never_matter_and_the_rest_is_kept(height, width, extent):
    masks = torch.zeros(1, 1, height, width)
    masks[..., : int(extent * height) + 1, : int(extent * width) + 1] = 1
    masks = masks.triu()
    scene = noise(1, 3, height, width)
    first, holes = remove_and_fill(paste(noise(*scene.shape, seed=1), masks, scene), masks)
    second, _ = remove_and_fill(paste(torch.zeros_like(scene), masks, scene), masks)
    assert torch.equal(to_bytes(first), to_bytes(second))
    assert (holes >= masks).all()
    assert torch.equal(first * (1 - holes), scene * (1 - holes))
    assert first.min() >= 0 and first.max() <= 1


def test_a_flat_scene_is_restored_exactly():
    scene = to_float(torch.tensor([40, 130, 201], dtype=torch.uint8)).view(1, 3, 1, 1)
    scene = scene.expand(4, 3, SIZE, SIZE)
    filled, _ = remove_and_fill(paste(noise(4, 3, SIZE, SIZE), outlines(), scene), outlines())
    assert torch.equal(to_bytes(filled), to_bytes(scene))


@pytest.mark.parametrize("size", [32, 64, 224])
def test_the_fill_has_the_scenes_colour_and_texture(size):
    scene = 0.3 + 0.2 * noise(2, 3, size, size)
    masks = torch.zeros(2, 1, size, size)
    middle = (..., slice(size // 3, -size // 3), slice(size // 3, -size // 3))
    masks[middle] = 1
    hole = remove_and_fill(scene * (1 - masks), masks)[0][middle]
    assert float(hole.mean()) == pytest.approx(0.4, abs=0.01)
    assert float(hole.std()) == pytest.approx(float(scene.std()), rel=0.2)


def test_other_objects_go_too():
    others = torch.zeros(4, 1, SIZE, SIZE)
    others[..., 1:4, 2:5] = 1
    images = torch.maximum(outlines(), others).expand(-1, 3, -1, -1)
    assert remove_and_fill(images, outlines(), others)[0].max() == 0


def test_neighbours_in_a_batch_do_not_matter(device):
    images, masks = noise(4, 3, SIZE, SIZE).to(device), outlines().to(device)
    masks[1] = masks[1].roll(6, 2)
    together = remove_and_fill(images, masks)[0]
    assert torch.equal(together[1:2], remove_and_fill(images[1:2], masks[1:2])[0])
    assert torch.allclose(together.cpu(), remove_and_fill(images.cpu(), masks.cpu())[0], atol=1e-5)


def test_pasting_an_image_on_itself_changes_nothing():
    images = noise(2, 3, 16, 16)
    assert torch.equal(paste(images, noise(2, 1, 16, 16, seed=1), images), images)
