import json
import sys
from dataclasses import replace

import numpy as np
import planted
import pytest
import torch
from markupsafe import escape
from PIL import Image
from torch import nn

import figureground
from figureground import InputError
from figureground.cli.main import main
from figureground.imaging.colour import turn_hue
from figureground.repair import finetune, heads
from figureground.training import checkpoint, loop
from figureground.workflows import automatic_masks

QUICK = {"size": planted.SIZE, "views": 512, "images": False, "ignore": "colour"}
IMAGES = torch.rand(6, 3, planted.SIZE, planted.SIZE, generator=torch.Generator().manual_seed(0))
TURNED = turn_hue(IMAGES, torch.linspace(60, 300, 6))
GREY = 3


@pytest.fixture(scope="module", autouse=True)
def few_steps_and_no_mask_maker():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(heads, "LEAST_STEPS", 100)
        patch.delattr(automatic_masks, "outliner")
        yield


class Senses(nn.Module):
    """How much of each class's colour there is, then how well each outline fits."""

    def __init__(self):
        super().__init__()
        self.colours = planted.object_reader()
        templates = np.stack([planted.outline(label) for label in range(4)])
        self.register_buffer("templates", torch.tensor(templates).float().flatten(1))

    def forward(self, images):
        apart = (images - images[..., :4, :].mean((2, 3), keepdim=True)).abs().amax(1).flatten(1)
        fits = nn.functional.normalize(apart) @ nn.functional.normalize(self.templates).T
        return torch.cat([self.colours(images), fits], 1)


def colour_reader(outputs=4):
    head = nn.Linear(8, outputs)
    with torch.no_grad():
        head.weight.zero_(), head.bias.zero_()
        head.weight[:4, :4] = 4 * torch.eye(4)
        head.weight[4:, :4] = 1
    return nn.Sequential(Senses(), head)


def data(masks=True, scene=lambda index, label: GREY):
    def record(index):
        return {"split": "test" if index >= 80 else None}

    mask = None if masks else lambda index, truth: None
    return replace(
        planted.planted_data(128, scene=scene, record=record, mask=mask), has_masks=masks
    )


@pytest.fixture(scope="module")
def cured(tmp_path_factory):
    options = QUICK | {"images": True, "device": "cpu"}
    return figureground.fix(
        colour_reader(), data(False), out=tmp_path_factory.mktemp("a"), **options
    )


def test_a_colour_shortcut_is_cured_without_masks(cured):
    found = cured.summary
    assert found.outcome == "better" and found.whole_frames and not found.warnings
    assert found.before.figures["original"].value == 1
    assert found.before.figures["colour"].value > 0.6
    assert found.after.figures["recoloured"].value > 0.95
    assert found.controls["no_hue"].figures["recoloured"].value < 0.5
    page = cured.html()
    assert "sometimes the true cue" in page and "What the repair reads" in page
    assert "cannot tell what the model relies on" not in page
    assert "The dial" not in page and page.index("Recoloured") < page.index("Untouched images")


def test_the_cure_holds_for_colours_that_no_turn_of_hue_gives(cured):
    colours = torch.tensor([[20, 20, 30], [240, 220, 230], [60, 0, 90], [150, 200, 255]]) / 255
    outlines = torch.tensor(np.stack([planted.outline(label) for label in range(4)]))[:, None]
    for colour in colours:
        images = torch.where(outlines, colour.view(3, 1, 1), 90 / 255)
        assert cured.model(images).argmax(1).tolist() == [0, 1, 2, 3]


def test_the_view_travels_with_the_model(cured, tmp_path):
    loaded = figureground.load_model(cured.folder)
    assert loaded.context is None and torch.equal(loaded(IMAGES), cured.model(IMAGES))
    torch.testing.assert_close(loaded(TURNED), loaded(IMAGES), atol=1e-3, rtol=1e-3)
    figureground.export(cured, tmp_path / "model.onnx")
    figureground.export(cured, tmp_path / "model.pt2")
    onnx = figureground.load_model(tmp_path / "model.onnx")
    for exported in onnx, torch.export.load(tmp_path / "model.pt2").module():
        torch.testing.assert_close(exported(TURNED), loaded(IMAGES), atol=1e-3, rtol=1e-3)
    with pytest.raises(InputError, match="no dial"):
        figureground.load_model(cured.folder, context=0.5)


def test_where_colour_is_the_true_cue_the_original_is_kept(tmp_path):
    discs = data()

    def read(record):
        truth, colour = planted.outline(2), planted.OBJECT_COLOURS[record.label]
        ground = np.random.default_rng(int(record.name)).integers(82, 99, (*truth.shape, 3))
        pixels = np.where(truth[..., None], colour, ground).astype(np.uint8)
        return replace(discs.read(record), image=Image.fromarray(pixels), mask=truth)

    result = figureground.fix(colour_reader(), replace(discs, read=read), out=tmp_path, **QUICK)
    assert result.summary.after.change["original"].high < -0.5
    assert result.summary.outcome == "worse" and "Keep the original" in result.html()


def test_colour_and_background_together(tmp_path, device):
    options = QUICK | {"ignore": ["background", "Color"], "device": device}
    both = data(scene=lambda index, label: label)
    result = figureground.fix(colour_reader(), both, out=tmp_path, **options)
    assert result.summary.ignore == ["background", "colour"] and result.model.context is not None
    assert result.before.reliance["colour"].value > 0.6
    assert result.after.accuracy["recoloured"].value > 0.9
    assert result.after.accuracy["background_invariance"].value > 0.9
    assert "The dial" in result.html() and "Without hue" in result.html()
    assert str(escape(result.before.why)) in result.html()


def test_other_outputs_still_see_colour_and_keep_their_probabilities(tmp_path):
    model, classes = colour_reader(outputs=5), [*planted.CLASSES, "other"]
    result = figureground.fix(model, data(), classes=classes, out=tmp_path, **QUICK)
    images = torch.tensor(np.asarray(data()[0].image)).permute(2, 0, 1)[None] / 255
    images = torch.cat([images, turn_hue(images, torch.tensor([170.0]))])
    before, after = model(images).softmax(1), result.model(images)
    assert before[0, 4] < before[1, 4] / 2
    torch.testing.assert_close(after.softmax(1)[:, 4], before[:, 4])
    among = after[:, :4].softmax(1)
    torch.testing.assert_close(among[0], among[1], atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"ignore": "texture"}, "background, colour or both"), ({"context": 0.5}, "weighs the scene")],
)
def test_options_that_cannot_apply_are_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        figureground.fix(colour_reader(), data(), out=tmp_path / "out", **QUICK | options)


def test_the_command_on_plain_folders(tmp_path, monkeypatch, capsys):
    planted.write_folders(data()[:60], tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.py").write_text("from planted import object_reader as build")
    words = "fix net.py:build images --ignore color --size 32 --views 64 --out run"
    monkeypatch.setattr(sys, "argv", ["figureground", *words.split()])
    with pytest.raises(SystemExit) as stopped:
        main()
    printed = capsys.readouterr().out
    assert stopped.value.code == 0 and printed.index("Recoloured") < printed.index("Untouched")
    assert json.loads((tmp_path / "run/fix.json").read_text())["ignore"] == ["colour"]


def test_fine_tuning_goes_on_after_a_kill(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "MIN_SECONDS_APART", 0)
    monkeypatch.setattr(checkpoint, "SHARE_OF_TIME", 1e9)
    monkeypatch.setattr(loop, "LOG_EVERY", 2)
    monkeypatch.setattr(finetune, "VALIDATION_VIEWS", 16)
    steps, loss, last = [], finetune.FineTuning.loss, None

    def watched(method, *arguments):
        if method.step == last:
            raise KeyboardInterrupt
        steps.append(method.step)
        return loss(method, *arguments)

    def run(name, **changes):
        options = QUICK | {"finetune": True, "steps": 6, "views": 64, "device": "cpu"} | changes
        figureground.fix(planted.small_cnn(), data(False), out=tmp_path / name, **options)
        return (tmp_path / name / "model.safetensors").read_bytes()

    monkeypatch.setattr(finetune.FineTuning, "loss", watched)
    whole, last = run("whole"), 5
    with pytest.raises(KeyboardInterrupt):
        run("killed")
    steps, last = [], None
    assert run("killed") == whole and steps == [4, 5]
    assert not (tmp_path / "killed/unfinished").exists()
    with pytest.raises(InputError, match="--lr"):
        run("diverged", lr=1e30)
    assert not (tmp_path / "diverged").exists()
