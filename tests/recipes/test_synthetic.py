import pytest
import torch

from figureground.recipes import RecipeSettings, as_data, build_recipe


def inputs(name, device="cpu", **settings):
    benchmark = build_recipe("synthetic", RecipeSettings(**settings))
    split = benchmark.splits[name].to(torch.device(device))
    batch = split.batch(torch.arange(len(split)), with_masks=True)
    return (batch.images[:, 0] - benchmark.mean) / benchmark.std, batch


@pytest.mark.parametrize(
    ("name", "noise", "matching"),
    [("train", 0.8, 0.85), ("background_invariance", 0, 0.5), ("object_disambiguation", 1.5, 1)],
)
def test_blocks_follow_their_distributions(name, noise, matching, device):
    x, batch = inputs(name, device, p_co=[0.7], noise=0.8)
    assert x.shape == (1000, 10, 10)
    assert x.device.type == device.type
    assert (batch.labels == batch.backgrounds).float().mean().item() == pytest.approx(
        matching, abs=0.05
    )
    for residual, spread in (
        (x[:, 0] - (0.2 + 0.6 * batch.labels[:, None]), (0.04 + noise**2) ** 0.5),
        (x[:, 1] - (0.2 + 0.6 * batch.backgrounds[:, None]), 0.2),
        (x[:, 2:] - 0.5, 0.2),
    ):
        assert residual.mean().item() == pytest.approx(0, abs=0.04 * spread)
        assert residual.std().item() == pytest.approx(spread, rel=0.03)


def test_it_is_an_unquantised_grey_picture_whose_object_is_the_causal_block():
    _, batch = inputs("val")
    assert torch.equal(batch.images, batch.images[:, :1].expand(-1, 3, -1, -1))
    assert len(batch.images.unique()) > 10_000
    assert batch.masks.sum((0, 1, 3)).tolist() == [10_000] + [0] * 9


@pytest.mark.parametrize("p_co", [0.3, 0.5, 0.9])
def test_p_co_can_mean_the_share_that_matches(p_co):
    _, batch = inputs("train", p_co=[p_co], p_co_means="matching", train_size=20_000)
    assert (batch.labels == batch.backgrounds).float().mean() == pytest.approx(p_co, abs=0.012)


def test_the_shifted_tests_are_the_same_for_every_training_setting():
    for name in "background_invariance", "object_disambiguation":
        assert torch.equal(inputs(name)[0], inputs(name, p_co=[0.5], noise=1.6)[0])


def test_as_data_zeroes_the_causal_block_in_the_scene():
    example = as_data(build_recipe("synthetic"))[0]
    assert {example.scene.getpixel((x, 0)) for x in range(10)} == {(115, 115, 115)}
    assert example.scene.crop((0, 1, 10, 10)) == example.image.crop((0, 1, 10, 10))
