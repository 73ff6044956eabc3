import pytest
import torch

from figureground import InputError
from figureground.models.networks import OWN_NETWORKS, Architecture, default_preprocess


def tap_shapes(network, images):
    shapes = []
    for name in network.taps:
        network.get_submodule(name).register_forward_hook(
            lambda _, __, output: shapes.append(tuple(output.shape[1:]))
        )
    network(images)
    return shapes


@pytest.mark.parametrize(("name", "count"), [("wrn-16-2", 692_810), ("wrn-28-2", 1_469_642)])
def test_wide_resnets_have_the_published_sizes_and_taps(name, count):
    network = Architecture(name=name, outputs=10, size=64).build()
    assert sum(weight.numel() for weight in network.parameters()) == count
    assert tap_shapes(network, torch.rand(2, 3, 64, 64)) == [(32, 64, 64), (64, 32, 32), (128,)]


def test_the_perceptron_reads_a_grey_picture_as_its_hundred_inputs():
    network = Architecture(name="mlp", outputs=2, size=10, grey=True).build()
    matrices = [tuple(weight.shape) for weight in network.parameters() if weight.ndim == 2]
    assert matrices == [(5, 100), (5, 5), (5, 5), (2, 5)]
    assert tap_shapes(network, torch.rand(2, 3, 10, 10)) == [(5,)] * 3


@pytest.mark.parametrize("name", OWN_NETWORKS)
@pytest.mark.parametrize("size", [8, 33, 100])
def test_any_size_works_and_the_last_tap_feeds_the_head(name, size, device):
    network = Architecture(name=name, outputs=4, size=size).build().to(device)
    last = []
    network.get_submodule(network.taps[-1]).register_forward_hook(
        lambda *call: last.append(call[2])
    )
    logits = network(torch.rand(2, 3, size, size, device=device))
    assert logits.shape == (2, 4)
    torch.testing.assert_close(network.head(last[0]), logits)


def test_timm_networks_bring_their_own_preprocessing():
    vit = Architecture(name="timm:vit_tiny_patch16_224", outputs=2, size=64)
    swin = Architecture(name="swin-t", outputs=2, size=64)
    assert vit.with_own_normalisation().mean == (0.5, 0.5, 0.5)
    assert swin.with_own_normalisation().std == (0.229, 0.224, 0.225)
    preprocess = default_preprocess("swin-t", None)
    assert (preprocess.size, preprocess.crop, preprocess.interpolation) == (224, 0.9, "bicubic")


@pytest.mark.parametrize("name", ["resnet18", "timm:nothing", "timm:resnet18.x", "timm:hf-hub:a/b"])
def test_an_unknown_name_is_refused(name):
    with pytest.raises(InputError, match="timm:"):
        Architecture(name=name, outputs=2, size=64).build()
