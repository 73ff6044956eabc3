import json

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch import nn
from torchvision import transforms as v1
from torchvision.models import ResNet18_Weights
from torchvision.transforms import v2
from torchvision.transforms.functional import to_tensor

from figureground.core.errors import InputError
from figureground.data.preprocess import Preprocess
from figureground.models.labels import match_labels
from figureground.models.layers import find_layers
from figureground.models.networks import Architecture
from figureground.models.run_folder import RunRecord, load_run, write_run
from figureground.workflows.load_model import load_model

NOISE = np.random.default_rng(0).integers(0, 256, (301, 301, 3), dtype=np.uint8)
SHAPES = [(192, 301), (277, 190), (64, 64), *((50, width) for width in range(71, 79))]
PHOTOS = [Image.fromarray(NOISE[:height, :width]) for height, width in SHAPES]
NORMAL = {"mean": (0.4, 0.5, 0.6), "std": (0.2, 0.3, 0.4)}
MODEL_FILE = """
from torch import nn
def build():
    layers = nn.Conv2d(3, 4, 3), nn.Dropout(), nn.AdaptiveMaxPool2d(2), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(16, 3))
def broken():
    return 1 / 0
def text():
    return "resnet"
"""


def tiny():
    namespace = {}
    exec(MODEL_FILE, namespace)
    return namespace["build"]()


@torch.no_grad()
def ours(classifier, photos=PHOTOS):
    return classifier(torch.stack([to_tensor(classifier.preprocess.image(x)) for x in photos]))


@torch.no_grad()
def theirs(network, transform, photos=PHOTOS):
    return network.eval()(torch.stack([transform(photo) for photo in photos]))


def timm_transform(network, **overrides):
    return timm.data.create_transform(**timm.data.resolve_data_config(overrides, model=network))


def close(found, expected, tolerance=1e-4):
    torch.testing.assert_close(found, expected, atol=tolerance * expected.abs().max(), rtol=0)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.py").write_text(MODEL_FILE)
    return tmp_path


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.mark.parametrize(
    ("name", "size"), [("test_resnet.r160_in1k", None), ("test_resnet", 96), ("test_vit", 96)]
)
def test_a_fine_tuned_timm_checkpoint_gives_timms_logits(here, offline, name, size):
    network = timm.create_model(name, num_classes=7, **({"img_size": 96} if "vit" in name else {}))
    torch.save({"state_dict": network.state_dict()}, "tuned.pt")
    classifier = load_model(f"timm:{name}", weights=here / "tuned.pt", size=size)
    close(ours(classifier), theirs(network, timm_transform(network, img_size=size)))
    assert (len(classifier.classes), classifier.named) == (7, False)
    assert classifier.name == f"timm:{name} (tuned.pt)"
    assert not any(module.training for module in classifier.modules())


def test_every_timm_config_is_framed_as_timm_frames_it():
    configs = [timm.get_pretrained_cfg(name) for name in timm.list_pretrained()]
    kinds = {(c.input_size[1], c.crop_pct, c.crop_mode) for c in configs if c.crop_pct <= 1}
    for size, crop, mode in kinds:
        resize = timm.data.create_transform(size, crop_pct=crop, crop_mode=mode).transforms[0]
        side = resize.size if isinstance(resize.size, int) else resize.size[0]
        assert Preprocess(size, crop).resized(50, 50) == (side, side)


def test_a_live_timm_model_brings_its_config_and_keeps_its_mode():
    network = timm.create_model("test_resnet")
    classifier = load_model(network)
    logits = ours(classifier)
    assert network.training and not classifier.training
    close(logits, theirs(network, timm_transform(network)))
    assert classifier.classes[130] == "flamingo"
    network.fc = nn.Linear(network.fc.in_features, 4)
    assert not load_model(network).named


def test_size_and_crop_options_act_on_a_copy():
    first = load_model(timm.create_model("resnet10t", num_classes=2))
    assert first.preprocess == Preprocess(176, 0.875, "shorter", "bicubic")
    assert load_model(first, size=64).preprocess == Preprocess(64, 0.875, "shorter", "bicubic")
    second = load_model(first, crop=1, classes=["a", "b"], mean=0.1)
    assert second.preprocess == Preprocess(176, 1, "both", "bicubic")
    assert (first.named, second.named, first.size) == (False, True, 176)
    assert not torch.equal(first.mean, second.mean) and torch.equal(first.std, second.std)
    assert load_model(tiny(), size=32, crop=0.8).preprocess == Preprocess(32, 0.8, "shorter")


@pytest.mark.parametrize("model", ["net.py:build", "net:build"])
def test_a_function_with_weights_and_a_classes_file(here, model):
    network = tiny()
    torch.save(network.state_dict(), "w.pth")
    (here / "classes.txt").write_bytes("\ufeffcat\r\nsea lion \r\nému\r\n\r\n".encode())
    classifier = load_model(model, weights="w.pth", classes="classes.txt", size=32, **NORMAL)
    transform = v1.Compose([v1.Resize((32, 32)), v1.ToTensor(), v1.Normalize(**NORMAL)])
    close(ours(classifier), theirs(network, transform))
    assert (classifier.classes, classifier.notes) == (["cat", "sea lion", "ému"], [])


def test_a_run_folder_describes_itself(here):
    architecture = Architecture(name="quick", outputs=2, size=16).with_own_normalisation()
    record = RunRecord(
        method="erm", seed=0, classes=["b", "a"], network=architecture, preprocess=Preprocess(16)
    )
    write_run(here, record, architecture.build().state_dict(), log="")
    classifier = load_model(here)
    assert (classifier.classes, classifier.size, classifier.notes) == (["b", "a"], 16, [])
    assert len(find_layers(classifier)) == 3
    close(ours(classifier), ours(load_run(here)), 0)
    with pytest.raises(InputError, match="--mean does not apply to a run folder"):
        load_model(here, mean=0.5)


def test_assumptions_are_stated(here):
    classifier = load_model(f"{here}/net.py:build")
    assert (classifier.name, classifier.preprocess) == ("net.py:build", Preprocess(224))
    assert ["--size" in note for note in classifier.notes] == [True, False]
    assert load_model(classifier, size=32, **NORMAL).notes == []


@pytest.mark.parametrize(
    "transform",
    [
        v1.Compose([v1.Resize(37), v1.CenterCrop(32), v1.ToTensor(), v1.Normalize(**NORMAL)]),
        v1.Compose([v1.Resize((32, 32), v1.InterpolationMode.BICUBIC), v1.ToTensor()]),
        v2.Compose(
            [v2.Resize((40, 40)), v2.CenterCrop(32), v2.ToImage(), v2.ToDtype(torch.float32, True)]
        ),
        ResNet18_Weights.DEFAULT.transforms(),
    ],
)
def test_torchvision_pipelines_are_followed(transform):
    network = timm.create_model("test_resnet")  # Whose own config must then be set aside.
    close(ours(load_model(network, preprocess=transform)), theirs(network, transform))


@pytest.mark.parametrize(
    "steps",
    [
        [v1.RandomResizedCrop(32)],
        [v1.Resize(32)],
        [v1.Resize((32, 48))],
        [v1.CenterCrop(32), v1.Resize((16, 16))],
        [v1.Resize(16), v1.CenterCrop(32)],
        [v2.ToImage(), v2.ToDtype(torch.float32)],
        [lambda image: image],
    ],
)
def test_other_pipelines_are_refused(steps):
    with pytest.raises(InputError, match="preprocess= cannot be used"):
        load_model(tiny(), preprocess=v1.Compose(steps))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("batch", [1, 3, None])
def test_onnx_with_a_fixed_or_variable_batch(here, batch):
    pytest.importorskip("onnxruntime")
    pytest.importorskip("onnx")
    network = nn.Sequential(tiny(), nn.Softmax(1)).eval()
    example, axes = torch.rand(batch or 2, 3, 24, 24), None if batch else {"x": {0: "n"}}
    torch.onnx.export(
        network, example, "n.onnx", input_names=["x"], dynamic_axes=axes, dynamo=False
    )
    classifier = load_model(here / "n.onnx", **NORMAL)
    close(ours(classifier), ours(load_model(network, size=24, **NORMAL)))
    assert find_layers(classifier) == []
    with pytest.raises(InputError, match="24 pixels only"):
        load_model("n.onnx", size=32)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("resnet18", {}, "timm:resnet18"),
        ("google/vit-base-patch16-224", {}, "hf:google/vit-base-patch16-224"),
        ("huggingface:a/b", {}, "Write hf:a/b"),
        ("timm:timm/resnet18", {}, "Write timm:resnet18"),
        ("timm:resnet18.a1_1k", {}, "Did you mean 'resnet18.a1_in1k'"),
        ("timm:resnet26t", {}, "network connection.*--weights"),
        ("best.pth", {}, "timm:NAME --weights best.pth"),
        ("net.py", {}, "net.py:FUNCTION"),
        ("net.py:biuld", {}, "no function 'biuld'. It defines 'build'"),
        ("net.py:broken", {}, r"net.py, line 7 \(ZeroDivisionError"),
        ("net.py:text", {}, "returned str"),
        ("absent.py:build", {}, "does not exist"),
        ("absent.module:build", {}, "No module named 'absent'"),
        ("absent.onnx", {}, "does not exist"),
        (".", {}, "neither run.json nor config.json"),
        ("", {}, "Give timm:NAME"),
        ({}, {}, "not dict"),
        ("net.py:build", {"classes": "absent.txt"}, "classes file absent.txt"),
        ("net.py:build", {"crop": 224}, "--crop"),
        ("net.py:build", {"preprocess": Preprocess(32), "size": 16}, "already sets the size"),
        ("hf:a/b", {"weights": "w.pt"}, "--weights does not apply"),
        ("n.onnx", {"weights": "w.pt"}, "--weights does not apply"),
        (nn.Identity(), {"weights": "w.pt"}, "--weights does not apply"),
    ],
)
def test_mistakes_are_explained(here, offline, model, options, message):
    with pytest.raises(InputError, match=message):
        load_model(model, **options)


class TestHuggingFace:
    @pytest.fixture
    def hf(self, here):
        return pytest.importorskip("transformers")

    def resnet(self, hf, **options):
        config = hf.ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1], **options)
        return hf.ResNetForImageClassification(config).eval()

    def vit_config(self, hf):
        return hf.ViTConfig(
            hidden_size=16, num_hidden_layers=1, num_attention_heads=2, image_size=32
        )

    @pytest.mark.parametrize(
        ("kind", "options"),
        [
            ("ViT", {"size": 32, "do_normalize": False, "do_rescale": False}),
            ("ConvNext", {"size": {"shortest_edge": 224}, "crop_pct": 0.875}),
            ("ConvNext", {"size": {"shortest_edge": 384}}),
            ("DeiT", {}),
            ("Bit", {}),
            ("Levit", {}),
            ("PoolFormer", {}),
            ("MobileViT", {"size": {"shortest_edge": 288}}),
            ("EfficientNet", {}),
        ],
    )
    def test_a_folder_gives_the_logits_of_its_own_processor(self, hf, here, kind, options):
        network = self.resnet(hf, id2label={0: "cat", 1: "dog", 2: "owl"})
        processor = getattr(hf, f"{kind}ImageProcessor")(**options)
        network.save_pretrained("saved")
        processor.save_pretrained("saved")
        classifier, given = load_model(here / "saved"), []
        classifier.network.resnet.register_forward_pre_hook(lambda _, x: given.append(x[0]))
        pixels = processor(PHOTOS, return_tensors="pt")["pixel_values"].float()
        close(ours(classifier), network(pixels).logits.detach(), 0.01)
        assert (given[0] - pixels).abs().mean() < 0.01 * pixels.std()
        assert (classifier.name, classifier.classes) == ("saved", ["cat", "dog", "owl"])

    def test_without_a_processor_the_user_must_say(self, hf):
        hf.ViTForImageClassification(self.vit_config(hf)).save_pretrained("saved")
        with pytest.raises(InputError, match="--size, --mean and --std"):
            load_model("saved")
        classifier = load_model("saved", size=48, **NORMAL)
        assert ours(classifier).shape == (len(PHOTOS), 2)
        assert not classifier.named

    def test_a_processor_that_pads_is_refused(self, hf):
        self.resnet(hf).save_pretrained("saved")
        hf.BitImageProcessor(size={"shortest_edge": 32}, crop_size=48).save_pretrained("saved")
        with pytest.raises(InputError, match="more than resize and crop"):
            load_model("saved")

    def test_a_missing_head_is_an_error(self, hf):
        hf.ViTModel(self.vit_config(hf)).save_pretrained("saved")
        with pytest.raises(InputError, match=r"no weights for 'classifier\.bias'"):
            load_model("saved")

    def test_a_models_own_code_never_runs(self, hf, here):
        classes = {"AutoConfig": "own.Config", "AutoModelForImageClassification": "own.Model"}
        (here / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
        (here / "own.py").write_text(f"open({str(here / 'ran')!r}, 'w')")
        with pytest.raises(InputError, match="never run"):
            load_model(here)
        assert not (here / "ran").exists()

    def test_no_network_gets_a_remedy(self, hf, offline):
        with pytest.raises(InputError, match="network connection"):
            load_model("hf:microsoft/resnet-34")

    def test_a_live_model_finds_its_processor(self, hf):
        self.resnet(hf).save_pretrained("saved")
        hf.BitImageProcessor().save_pretrained("saved")
        live = hf.AutoModelForImageClassification.from_pretrained("saved")
        close(ours(load_model(live)), ours(load_model("saved")))


@pytest.fixture
def animals(shared):
    folders = sorted((shared / "photos" / "images").iterdir())
    return [Image.open(min(folder.iterdir())) for folder in folders[::2]]


@pytest.mark.hub
def test_a_published_timm_model_gives_timms_logits(animals):
    classifier = load_model("timm:resnet18.a1_in1k")
    network = timm.create_model("resnet18.a1_in1k", pretrained=True)
    close(ours(classifier, animals), theirs(network, timm_transform(network), animals))


@pytest.mark.hub
@pytest.mark.parametrize("name", ["microsoft/resnet-50", "google/vit-base-patch16-224"])
def test_a_published_hugging_face_model_gives_its_pipelines_scores(animals, name):
    pipeline = pytest.importorskip("transformers").pipeline("image-classification", name, device=-1)
    classifier = load_model(f"hf:{name}")
    scores, outputs = ours(classifier, animals).softmax(1).max(1)
    best = [found[0] for found in pipeline(animals)]
    assert [classifier.classes[output] for output in outputs] == [x["label"] for x in best]
    close(scores, torch.tensor([x["score"] for x in best]), 0.01)
    assert match_labels(["n02007558"], classifier).outputs == [[130]]


def test_a_fine_tuned_timm_model_says_that_its_size_was_assumed(tmp_path):
    def says(model, **options):
        return any("--size" in note for note in load_model(model, **options).notes)

    tuned, stock = (timm.create_model("test_resnet", num_classes=count) for count in (3, 1000))
    torch.save(stock.state_dict(), weights := tmp_path / "best.pt")
    assert says(tuned) and says("timm:test_resnet", weights=weights)
    assert not says(stock) and not says(tuned, size=32)
    assert not says(load_model("timm:test_resnet", weights=weights), size=32)
    assert not says(timm.create_model("test_vit", num_classes=3))  # its weights fix its size
