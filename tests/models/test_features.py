"""The frozen backbone, and the cache of its features."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from planted_pairs import PlantedSplit, planted_split, planted_target
from torch import nn
from torchvision.transforms import v2

from figureground.core.errors import InputError
from figureground.models.features import FeatureReader
from figureground.models.networks.backbone import Backbone, Sight
from figureground.models.networks.frozen import FrozenArchitecture
from figureground.models.networks.views import VIEWS
from figureground.models.tensor_cache import cached

CPU = torch.device("cpu")
TARGET = planted_target(train=planted_split(10, 0), val=planted_split(10, 1))


def backbone(name, size=32):
    torch.manual_seed(0)
    built = Backbone(name, size, 0.875, pretrained=False)
    for norm in (part for part in built.modules() if isinstance(part, nn.BatchNorm2d)):
        norm.running_mean.normal_(std=0.1)
        norm.weight.uniform_(0.5, 1.5)
    return built


def network(seed=0, **changes):
    torch.manual_seed(seed)
    fields = {"name": "timm:test_resnet", "outputs": 4, "size": 8}
    fields |= {"attributes": tuple("abcd"), "heads": "plain", "input_size": 16, "crop": 1}
    return FrozenArchitecture(**fields | {"sights": (Sight(),)} | changes).build().eval()


@pytest.mark.parametrize("side", [16, 100])
def test_the_backbone_sees_what_torchvision_would_show_it(side):
    built, images = backbone("test_resnet", 56), torch.rand(2, 3, side, side)
    levels = built.mean.flatten().tolist(), built.std.flatten().tolist()
    framed = v2.Compose([v2.Resize(64), v2.CenterCrop(56), v2.Normalize(*levels)])(images)
    torch.testing.assert_close(built(images, Sight()), built.body(framed))


@pytest.mark.parametrize("name", ["test_resnet", "test_efficientnet", "test_vit"])
@pytest.mark.parametrize("final", [True, False])
def test_acceleration_folds_the_norms_and_keeps_the_features(name, final, device):
    built, sight = backbone(name), Sight(layers=(0, 1), grid=2, final=final)
    fast, images = built.accelerated(sight, device, bf16=False), torch.rand(3, 3, 20, 20)
    expected = built(images, sight)
    torch.testing.assert_close(fast(images.to(device), sight).cpu(), expected, atol=1e-3, rtol=1e-2)
    assert not final or not any(isinstance(part, nn.BatchNorm2d) for part in fast.modules())
    rough = built.accelerated(sight, device, bf16=True)(images.to(device), sight).cpu()
    assert rough.dtype == torch.bfloat16 and (rough - expected).norm() < 0.05 * expected.norm()


def test_a_norm_with_a_shortcut_around_it_is_not_folded():
    built, images = backbone("test_resnet"), torch.rand(2, 3, 32, 32)

    class Bypassed(nn.Sequential):
        def forward(self, maps):
            return self[0](maps) + maps

    built.body.bn1 = Bypassed(built.body.bn1)
    fast = built.accelerated(Sight(), CPU, bf16=False)
    torch.testing.assert_close(fast(images, Sight()), built(images, Sight()))


def test_a_layer_that_the_backbone_lacks_is_refused():
    with pytest.raises(InputError, match=r"no layers \[9\]"):
        network(sights=(Sight(layers=(9,)),))


def test_a_size_that_the_backbone_cannot_take_is_refused():
    with pytest.raises(InputError, match="input_size"):
        network(name="timm:test_vit", input_size=8)


def test_features_are_reused_until_anything_that_they_depend_on_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path))
    passes, compute = [], FeatureReader._compute
    monkeypatch.setattr(FeatureReader, "_compute", lambda *a: passes.append(1) or compute(*a))

    def computed(model, target=TARGET, bf16=False):
        before = len(passes)
        features = FeatureReader(model, CPU, bf16).target(target, "val").features
        expected = model.features(target.splits["val"].images)
        assert (features - expected).norm() < (0.05 if bf16 else 1e-4) * expected.norm()
        return len(passes) > before

    assert computed(network()) and not computed(network()) and not computed(network(outputs=9))
    assert computed(network(seed=1)) and computed(network(), bf16=True)
    for change in {"crop": 0.8}, {"input_size": 24}, {"sights": (Sight(layers=(1,)),)}:
        assert computed(network(**change)), change
    validation = TARGET.splits["val"]
    edited = validation.images.clone()
    edited[4] = 1  # a row that the sample misses
    splits = {"val": PlantedSplit(validation.factors, edited)}
    assert computed(network(), replace(TARGET, splits=splits, digest="edited"))
    monkeypatch.setitem(VIEWS, "original", lambda images, generator: 1 - images)
    assert computed(network())


def test_each_head_has_its_own_view_and_training_has_its_draws(monkeypatch):
    def dimmed(images, generator):
        if generator is not None:
            images = images * torch.rand(len(images), 1, 1, 1, generator=generator)
        return torch.stack([images / 2, images / 4])

    monkeypatch.setitem(VIEWS, "dimmed", dimmed)
    monkeypatch.setitem(VIEWS, "means", lambda images, generator: images.mean((2, 3)))
    model = network(
        heads="factors",
        sights=(Sight(view="means"), Sight(view="dimmed", draws=3)),
        factors=("shape", "hue"),
        factor_sights=(1, 0),
        association=((0, 1), (1, 0)),
    )
    reader, images = FeatureReader(model, CPU, False), TARGET.splits["val"].images
    training, features = reader.target(TARGET, "train"), reader.target(TARGET, "val").features
    assert training.labels.tolist() == TARGET.splits["train"].labels.tolist() * 3
    first, second, _ = training.features.chunk(3)
    assert torch.equal(first[:, :3], second[:, :3]) and not torch.equal(first, second)
    expected = torch.cat([model.backbone(images / share, Sight()) for share in (2, 4)], 1)
    torch.testing.assert_close(features[:, 3:], expected)
    found = model.attribute_logits(images), model(images)
    torch.testing.assert_close(found, model.heads.logits(features))


def test_of_several_askers_one_computes_and_a_damaged_entry_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path))
    made = []

    def ask(_=None):
        return cached("ones", [1], lambda _: made.append(1) or {"x": torch.ones(10**5)})["x"].sum()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == [10**5] * 4
    assert len(made) == 1
    entry = max((path for path in tmp_path.rglob("*")), key=lambda path: path.stat().st_size)
    entry.write_bytes(entry.read_bytes()[:-9] + b"\1" * 9)
    assert ask() == 10**5 and len(made) == 2
