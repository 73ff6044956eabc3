import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import planted
import pytest
import torch
from PIL import Image
from torch import nn

import figureground
from figureground import InputError, Preprocess
from figureground.models.dial import Dial
from figureground.models.networks import Architecture
from figureground.models.run_folder import RunRecord, write_run

ROOT = Path(__file__).parents[2]
SUFFIXES = ["onnx", "pt2"]
CLASSES = ["square", "disc", "diamond", "cross", "crème"]
WITHOUT_US = "import sys; sys.modules['figureground'] = None\n"
BATCHES = {
    "onnx": "session.run(None, {'images': images})[0]",
    "pt2": "model(torch.from_numpy(images)).detach().numpy()",
}


@pytest.fixture(params=SUFFIXES)
def suffix(request):
    if request.param == "onnx":
        pytest.importorskip("onnxscript")
        pytest.importorskip("onnxruntime")
    return request.param


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    torch.manual_seed(0)
    architecture = Architecture(name="quick", outputs=5, size=32).with_own_normalisation()
    network = architecture.build().eval()
    for weight in network.parameters():
        nn.init.normal_(weight, std=0.2)
    framing = Preprocess(32, crop=0.87, fit="shorter", interpolation="bicubic")
    record = RunRecord(
        method="erm", seed=0, classes=CLASSES, network=architecture, preprocess=framing
    )
    folder = tmp_path_factory.mktemp("run")
    write_run(folder, record, network.state_dict(), log="")
    return folder


def python(folder, *words):
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_the_command_writes_one_file_that_runs_as_documented(run, tmp_path, suffix):
    done = python(tmp_path, "-m", "figureground", "export", run, "--out", f"model.{suffix}")
    assert done.stdout == f"Exported: model.{suffix}\n" and len(done.stderr.splitlines()) == 1
    (file,) = tmp_path.iterdir()
    for private in str(ROOT), str(run.parent), sys.prefix, "site-packages", '.py"', ".py:":
        assert private.encode() not in file.read_bytes()

    rng = np.random.default_rng(0)
    Image.fromarray(rng.integers(0, 256, (61, 90, 3), np.uint8)).save(tmp_path / "photo.jpg")
    np.save(tmp_path / "images.npy", images := rng.random((33, 3, 32, 32), np.float32))
    prepare, *recipes = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/export.md").read_text(), re.S
    )
    saving = (
        "images = np.load('images.npy')\n"
        f"np.savez('found', photo=logits.tolist(), batch={BATCHES[suffix]}, names=about['classes'])"
    )
    python(tmp_path, "-c", WITHOUT_US + prepare + recipes[SUFFIXES.index(suffix)] + saving)

    found, model = np.load(tmp_path / "found.npz"), figureground.load_model(run)
    framed = np.array(model.preprocess.image(Image.open(tmp_path / "photo.jpg")))
    photo = torch.from_numpy(framed).permute(2, 0, 1)[None] / 255
    assert found["names"].tolist() == CLASSES
    for name, shown in ("photo", photo), ("batch", torch.from_numpy(images)):
        np.testing.assert_allclose(found[name], model(shown).detach(), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("suffix", ["onnx"], indirect=True)
def test_an_exported_file_is_audited_with_no_options(run, tmp_path, suffix):
    file = figureground.export(run, tmp_path / "new/model.onnx")
    original, exported = both = figureground.audit([run, file], planted.planted_data(24))
    assert both.summary.models[1].same_edits and exported.notes == []
    assert exported.settings["label_outputs"] == original.settings["label_outputs"]
    for condition, confidence in original.outcomes.confidence.items():
        np.testing.assert_allclose(exported.outcomes.confidence[condition], confidence, atol=1e-5)
    with pytest.raises(InputError, match="normalises its input itself"):
        figureground.load_model(file, mean=0.5)
    with pytest.raises(InputError, match="ONNX already"):
        figureground.export(file, tmp_path / "again.pt2")


class Fused(nn.Module):
    def __init__(self):
        super().__init__()
        self.objects, self.scenes, self.dial = planted.small_cnn(), nn.Linear(3, 4), Dial(4)

    def forward(self, images):
        return self.dial(self.objects(images), 9 * self.scenes(images.mean((2, 3))))


def test_a_live_model_is_exported_at_its_dial_and_handed_back(tmp_path, suffix, device):
    live, options = Fused().train().to(device), {"size": 16, "mean": 0.4, "std": 0.2}
    file = figureground.export(live, tmp_path / f"m.{suffix}", context=0.9, **options)
    assert live.training and live.dial.context == 0.5 and live.dial.prior.device.type == device.type
    exported = (
        figureground.load_model(file) if suffix == "onnx" else torch.export.load(file).module()
    )
    images = torch.rand(3, 3, 16, 16)
    turned, unturned = (
        figureground.load_model(live.cpu(), context=p, **options)(images) for p in (0.9, 0.5)
    )
    torch.testing.assert_close(exported(images), turned, rtol=1e-4, atol=1e-5)
    assert not torch.allclose(turned, unturned, atol=0.01)


def test_only_the_same_export_is_replaced(tmp_path, suffix):
    model, file = planted.small_cnn(), tmp_path / f"m.{suffix}"
    file.write_text("mine")
    with pytest.raises(InputError, match="never overwritten"):
        figureground.export(model, file, size=16)
    assert file.read_text() == "mine"
    file.unlink()
    figureground.export(model, file, size=16)
    content = figureground.export(model, file, size=16).read_bytes()
    nn.init.zeros_(model[-1].bias)
    with pytest.raises(InputError, match="never overwritten"):
        figureground.export(model, file, size=16)
    assert file.read_bytes() == content


class Gives(nn.Module):
    def __init__(self, scores):
        super().__init__()
        self.scores = scores

    def forward(self, images):
        return self.scores(9 * images.mean((2, 3)))


@pytest.mark.parametrize(
    ("scores", "name", "cause"),
    [
        (lambda x: x + torch.rand_like(x), "m.pt2", "away from the model's"),
        (lambda x: x if x.shape[0] > 1 else -x, "m.pt2", "away from the model's|any batch size"),
        (lambda x: x if x.sum() > 0 else -x, "m.pt2", "could not be exported"),
        (lambda x: x, "m.pt", "ends in .onnx or .pt2"),
    ],
)
def test_refusals_leave_nothing_behind(tmp_path, capfd, scores, name, cause):
    with pytest.raises(InputError, match=cause):
        figureground.export(Gives(scores), tmp_path / "new" / name, size=16)
    assert list(tmp_path.iterdir()) == [] and capfd.readouterr() == ("", "")


def test_probabilities_become_logits_and_unnamed_classes_stay_unnamed(tmp_path):
    file = figureground.export(Gives(lambda x: x.softmax(1)), tmp_path / "m.pt2", size=16)
    extra, images = {"figureground.json": ""}, torch.rand(1, 3, 16, 16)
    logits = torch.export.load(file, extra_files=extra).module()(images)
    torch.testing.assert_close(logits, (9 * images.mean((2, 3))).log_softmax(1))
    assert json.loads(extra["figureground.json"])["classes"] is None
