import pytest
import timm
import torch
import torchvision
from torch import nn

from figureground.core.errors import InputError
from figureground.data.preprocess import Preprocess
from figureground.models.classifier import Classifier, evaluating
from figureground.models.layers import find_layers
from figureground.models.taps import Taps


def from_timm(name, **options):
    return lambda: timm.create_model(name, num_classes=5, **options)


def from_transformers(kind, **options):
    def build():
        transformers = pytest.importorskip("transformers")
        config = getattr(transformers, f"{kind}Config")(num_labels=5, **options)
        return getattr(transformers, f"{kind}ForImageClassification")(config)

    return build


def plain():
    layers = [nn.Conv2d(3, 4, 3, 2), nn.ReLU(inplace=True), nn.Conv2d(4, 6, 3, 2), nn.ReLU()]
    layers += [nn.Conv2d(6, 5, 3, 2), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    return nn.Sequential(*layers, nn.Linear(5, 5))


def wrap(network):
    return Classifier(network.eval(), name="net", preprocess=Preprocess(64))


def tapped(classifier, layers, count=3):
    with torch.inference_mode():
        return Taps(classifier, layers)(classifier.trial_images(count))


VIT = {"hidden_size": 32, "num_hidden_layers": 6, "num_attention_heads": 2, "image_size": 64}
NETWORKS = {
    "resnet": (from_timm("resnet18"), [(64, 16, 16), (256, 4, 4), (512,)]),
    "vit": (
        from_timm("vit_tiny_patch16_224", img_size=64, depth=6),
        [(192, 4, 4), (192, 4, 4), (192,)],
    ),
    "swin": (
        from_timm("swin_tiny_patch4_window7_224", img_size=64, embed_dim=24),
        [(48, 8, 8), (96, 4, 4), (192,)],
    ),
    "cait": (from_timm("cait_xxs24_224", img_size=64, depth=6), [(192, 4, 4), (192, 4, 4), (192,)]),
    "convnext": (from_timm("convnext_atto"), [(80, 8, 8), (160, 4, 4), (320,)]),
    "mobilenet": (from_timm("mobilenetv3_small_050"), [(16, 8, 8), (24, 4, 4), (1024,)]),
    "torchvision densenet": (
        lambda: torchvision.models.DenseNet(4, (2, 2, 8), 8, num_classes=5),
        [(16, 8, 8), (8, 4, 4), (40,)],
    ),
    "torchvision vit": (
        lambda: torchvision.models.VisionTransformer(64, 16, 6, 2, 32, 64, num_classes=5),
        [(32, 4, 4), (32, 4, 4), (32,)],
    ),
    "hf vit": (from_transformers("ViT", **VIT), [(32, 4, 4), (32, 4, 4), (32,)]),
    "hf resnet": (
        from_transformers("ResNet", embedding_size=8, hidden_sizes=[8, 16, 32, 64]),
        [(16, 8, 8), (32, 4, 4), (64,)],
    ),
    "sequential": (plain, [(4, 31, 31), (6, 15, 15), (5,)]),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_three_layers_are_found_and_the_last_feeds_the_head(name, device):
    build, shapes = NETWORKS[name]
    classifier = wrap(build())
    head = [module for module in classifier.modules() if isinstance(module, nn.Linear)][-1]
    nn.init.normal_(head.weight)
    with evaluating(classifier, device):
        layers = find_layers(classifier)
        logits, features = tapped(classifier, layers)
        torch.testing.assert_close(head(features[layers[-1]]), logits)
    assert [features[layer].shape for layer in layers] == [(3, *shape) for shape in shapes]
    assert not any(m._forward_hooks or m._forward_pre_hooks for m in classifier.modules())


@pytest.mark.parametrize(
    ("name", "layer", "options"),
    [
        ("vit_tiny_patch16_224", "blocks.0", {"depth": 2, "reg_tokens": 4}),
        # 16 channels on a 16 × 16 grid: the shape alone cannot tell the layout.
        ("swin_tiny_patch4_window7_224", "layers.0", {"embed_dim": 16, "num_heads": [2] * 4}),
    ],
)
def test_tokens_and_trailing_channels_become_timms_own_maps(name, layer, options):
    classifier = wrap(from_timm(name, img_size=64, **options)())
    (expected,) = classifier.network.forward_intermediates(
        classifier.trial_images(3), indices=[0], intermediates_only=True
    )
    torch.testing.assert_close(tapped(classifier, [layer])[1][layer], expected)


def test_features_are_copied_only_when_a_later_step_overwrites_them():
    classifier, addresses = wrap(plain()), []
    classifier.network[2].register_forward_hook(lambda *call: addresses.append(call[2].data_ptr()))
    _, features = tapped(classifier, ["0", "2"])
    torch.testing.assert_close(features["0"], classifier.network[0](classifier.trial_images(3)))
    assert features["0"].min() < 0
    assert features["2"].data_ptr() == addresses[-1]


def test_a_shared_module_is_not_chosen_and_gives_its_last_call():
    network = plain()
    network[3] = network[5] = network[1]
    classifier = wrap(network)
    assert find_layers(classifier) == ["0", "2", "8:input"]
    _, features = tapped(classifier, ["1"])
    torch.testing.assert_close(features["1"], network[:6](classifier.trial_images(3)))


def test_sequence_first_tokens_are_read_at_any_batch_size():
    class Rows(nn.Module):
        def __init__(self):
            super().__init__()
            self.mix, self.head = nn.Linear(64 * 64, 7), nn.Linear(7, 5)

        def forward(self, x):
            return self.head(self.mix(x.flatten(2).transpose(0, 1)).mean(0))

    classifier = wrap(Rows())
    expected = classifier.network.mix(classifier.trial_images(3).flatten(2))
    torch.testing.assert_close(tapped(classifier, ["mix"])[1]["mix"], expected.mT[..., None])


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_shallow_and_opaque_models_have_fewer_layers():
    mlp = nn.Sequential(nn.Flatten(), nn.Linear(3 * 64 * 64, 8), nn.ReLU(), nn.Linear(8, 5))
    assert find_layers(wrap(mlp)) == ["3:input"]
    assert find_layers(wrap(mlp[:2])) == []
    assert find_layers(wrap(torch.jit.script(plain()))) == []


def test_named_layers_override_and_are_checked():
    classifier = wrap(from_timm("test_resnet")())
    classifier.network.spare = nn.Linear(1, 1)
    classifier.default_layers = ["layer2"]
    assert find_layers(classifier) == ["layer2"]
    assert find_layers(classifier, ["layer4", "fc:input"]) == ["layer4", "fc:input"]
    with pytest.raises(InputError, match=r"no layer 'layer5'.*'layer4'"):
        find_layers(classifier, ["layer5"])
    with pytest.raises(InputError, match="never runs"):
        find_layers(classifier, ["spare"])
