import copy
import json
import shutil
import sys
from dataclasses import replace

import planted
import pytest
import torch
from PIL import ImageOps
from safetensors.torch import load_file, save_file
from torch import nn

import figureground
from figureground import InputError
from figureground.cli.main import main
from figureground.repair import heads

QUICK = {"size": planted.SIZE, "views": 512, "images": False}
MARKUP = '<img src=x onerror="document.title=1">'
UNCLEAR = "object_disambiguation"
IMAGES = torch.rand(6, 3, planted.SIZE, planted.SIZE, generator=torch.Generator().manual_seed(0))


@pytest.fixture(scope="module", autouse=True)
def few_steps():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(heads, "LEAST_STEPS", 100)
        yield


def biased(outputs=4):
    """Its features tell the objects' colours, but its head listens to the scenes' alone."""
    colours = torch.cat([torch.tensor(planted.OBJECT_COLOURS), torch.tensor(planted.SCENE_COLOURS)])
    offsets, near = nn.Conv2d(3, 48, 1), nn.Conv2d(48, 8, 1, groups=8)
    head = nn.Linear(8, outputs)
    with torch.no_grad():
        signs = torch.cat([torch.eye(3), -torch.eye(3)])
        offsets.weight.copy_(signs.repeat(8, 1).view(48, 3, 1, 1))
        offsets.bias.copy_(-(colours / 255 @ signs.T).flatten())
        near.weight.fill_(-4), near.bias.fill_(1), head.weight.zero_()
        head.bias.copy_(torch.arange(outputs) / 10)
        head.weight[:4, 4:] = 12 * torch.eye(4)
    parts = offsets, nn.ReLU(), near, nn.BatchNorm2d(8), nn.ReLU()
    return nn.Sequential(*parts, nn.AdaptiveAvgPool2d(1), nn.Flatten(), head)


def with_splits(**options):
    def record(index):
        return {"split": "test" if index >= 120 else None}

    return planted.planted_data(200, record=record, **options)


def labelled():
    def scene(index, label):
        return index // 4 % 4 if index % 5 == 0 else label

    def record(index):
        return {"background": f"scene {scene(index, index % 4)}"}

    data = planted.planted_data(400, scene=scene, record=record)
    return replace(data, classes=[MARKUP, "a" * 90, "disc", "=1+1"])


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    data = labelled()
    options = QUICK | {"classes": data.classes, "images": True, "device": "cpu"}
    return figureground.fix(biased(), data, out=tmp_path_factory.mktemp("fixed"), **options)


def test_a_model_that_reads_the_scene_is_repaired(tmp_path, device):
    model = biased().train()
    state, seeded = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    result = figureground.fix(model, with_splits(), out=tmp_path, device=device, **QUICK)
    assert result.before.verdict == "relies_on_background"
    assert result.after.accuracy["background_invariance"].value > 0.95
    assert result.summary.outcome == "better" and result.summary.images == 80
    assert result.summary.lead_over_controls["refit"].low > 0
    assert list(result.summary.controls) == ["refit"] and "may have seen" not in result.html()

    assert model.training and all(weight.requires_grad for weight in model.parameters())
    assert torch.equal(seeded, torch.get_rng_state())
    saved = load_file(tmp_path / "model.safetensors")
    for name, value in state.items():
        assert torch.equal(model.state_dict()[name], value)
        assert torch.equal(saved[f"backbone.network.{name}"], value)


def test_a_sound_model_is_told_that_it_needs_no_repair(tmp_path):
    result = figureground.fix(planted.object_reader(), with_splits(), out=tmp_path, **QUICK)
    assert result.summary.outcome == "no_better" and "Keep the original" in result.html()
    assert result.summary.after.change["background_invariance"].value == 0


def test_the_test_images_change_nothing_that_is_saved(tmp_path):
    data = with_splits()

    def spoiled(record):
        example = data.read(record)
        if record.split != "test":
            return example
        return replace(example, image=ImageOps.invert(example.image), mask=example.mask.T[::-1])

    sources = {
        "own": (data, None),
        "replaced": (replace(data, read=spoiled), None),
        "apart": (data, planted.planted_data(24, scene=lambda index, label: 3 - label)),
    }
    saved, figures = set(), set()
    for name, (source, test) in sources.items():
        result = figureground.fix(biased(), source, test=test, out=tmp_path / name, **QUICK)
        files = "model.safetensors", "run.json", "log.csv"
        saved.add(tuple((result.folder / file).read_bytes() for file in files))
        figures.add(result.summary.before.model_dump_json())
    assert len(saved) == 1 and len(figures) == 3


def test_groups_stay_on_one_side(tmp_path):
    data = planted.planted_data(120, record=lambda index: {"group": str(index // 12)})
    result = figureground.fix(biased(), data, out=tmp_path / "groups", **QUICK)
    groups = [int(name) // 12 for name in result.after.files]
    assert {groups.count(group) for group in groups} == {12} and not result.summary.warnings
    assert "may have seen" in result.summary.notes[0]


def test_outputs_without_images_keep_their_probabilities(tmp_path):
    model = biased(outputs=7).eval()
    class_map = {"cross": [0, 5], "diamond": 1, "disc": 2, "square": 3}
    data = with_splits(mask=lambda index, truth: None if index % 4 == 3 else truth)
    figureground.fix(model, data, class_map=class_map, out=tmp_path, **QUICK)
    before, after = model(IMAGES).softmax(1), figureground.load_model(tmp_path)(IMAGES).softmax(1)
    torch.testing.assert_close(after[:, [3, 4, 6]], before[:, [3, 4, 6]])
    torch.testing.assert_close(after[:, 0] / after[:, 5], before[:, 0] / before[:, 5])
    assert not torch.allclose(after, before, atol=0.01)
    assert "Not repaired" in (tmp_path / "report.html").read_text()


def test_a_rival_class_that_always_wins_is_not_silenced_but_named(tmp_path):
    model = biased(outputs=5)
    model[-1].bias.data[4] = 30
    options = QUICK | {"classes": [*planted.CLASSES, "rival"]}
    result = figureground.fix(model, with_splits(), out=tmp_path, **options)
    assert result.after.accuracy["original"].value == 0 and result.summary.outcome != "better"
    assert "80 of the 80 mistakes" in result.summary.warnings[-1]
    assert "'rival'" in result.summary.warnings[-1]


def test_the_curve_is_what_an_audit_finds_at_each_setting(fixed):
    curve = {each.context: each for each in fixed.summary.curve}
    assert curve[fixed.summary.context].figures == fixed.summary.after.figures
    assert curve[fixed.summary.context].change == fixed.summary.after.change
    test = labelled().keeping(r for r in labelled().records if r.name in fixed.after.files)
    deaf = figureground.audit(fixed, test, context=0, device="cpu", images=False)
    assert curve[0].figures[UNCLEAR] == deaf.accuracy[UNCLEAR]
    assert curve[0].figures[UNCLEAR].value < curve[1].figures[UNCLEAR].value


def test_dfr_is_compared_where_backgrounds_are_labelled(fixed):
    controls = fixed.summary.controls
    assert list(controls) == ["refit", "dfr_train", "dfr_val"]
    assert fixed.summary.before.worst_group.accuracy.value == 0
    assert controls["dfr_train"].worst_group.accuracy.value > 0.9


def test_the_run_loads_exports_and_is_fixed_again(fixed, tmp_path):
    moved = shutil.copytree(fixed.folder, tmp_path / "moved")
    for file in filter(lambda path: path.is_file(), moved.rglob("*")):
        assert str(tmp_path.parent).encode() not in file.read_bytes()
    loaded = figureground.load_model(moved)
    assert loaded.classes == fixed.model.classes and loaded.context == fixed.summary.context
    assert torch.equal(loaded(IMAGES), fixed.model(IMAGES))
    turned = figureground.load_model(fixed, context=0)
    assert not torch.allclose(turned(IMAGES), loaded(IMAGES))

    figureground.export(moved, tmp_path / "model.onnx")
    exported = figureground.load_model(tmp_path / "model.onnx")
    torch.testing.assert_close(exported(IMAGES), loaded(IMAGES), atol=1e-3, rtol=1e-3)

    data, options = replace(with_splits(), classes=loaded.classes), QUICK | {"context": 0.33}
    with pytest.raises(InputError, match="never overwritten"):
        figureground.fix(moved, data, out=moved, **options)
    again = figureground.fix(moved, data, out=tmp_path / "again", **options)
    assert figureground.load_model(again).context == 0.33
    assert again.after.accuracy["background_invariance"].value > 0.95


def test_fine_tuning_trains_the_backbone_but_not_its_statistics(tmp_path, device):
    model = biased(outputs=5)
    options = QUICK | {"classes": [*planted.CLASSES, "other"], "steps": 8, "device": device}
    result = figureground.fix(model, with_splits(), finetune=True, out=tmp_path, **options)
    saved = load_file(tmp_path / "model.safetensors")
    assert not torch.equal(saved["backbone.network.0.weight"], model[0].weight)
    assert torch.equal(model[0].weight, biased()[0].weight)
    assert torch.equal(saved["backbone.network.3.running_var"], model[3].running_var)
    assert result.summary.outcome == "better" and "images of their own" in result.html()


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = biased()

    def forward(self, images):
        return self.inner(images if images.max() <= 2 else images / 255)


@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
@pytest.mark.parametrize("build", [Branching, lambda: torch.jit.script(Branching())])
def test_a_model_that_cannot_be_traced_loads_beside_its_code(tmp_path, build):
    model = build()
    result = figureground.fix(model, with_splits(), out=tmp_path, finetune=True, steps=2, **QUICK)
    assert torch.equal(next(model.parameters()), biased()[0].weight)
    assert all(weight.grad is None for weight in model.parameters())
    with pytest.raises(InputError, match="with --weights"):
        figureground.load_model(tmp_path)
    blank = build()
    nn.init.zeros_(next(blank.parameters()))
    loaded = figureground.load_model(blank, weights=tmp_path)
    assert torch.equal(loaded(IMAGES), result.model(IMAGES)) and not next(blank.parameters()).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "model.onnx"}, "cannot be repaired"),
        ({"steps": 10}, "only with --finetune"),
        ({"context": 2}, "context = 2"),
        ({"test_masks": "masks"}, "belongs to --test"),
        ({"data": planted.planted_data(4)}, "too few images"),
        ({"data": with_splits(mask=lambda index, truth: truth & False)}, "usable masks"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(tmp_path, options, message):
    options = {"model": biased(), "data": with_splits(), "out": tmp_path / "out"} | options
    with pytest.raises(InputError, match=message):
        figureground.fix(**QUICK, **options)
    assert not any(tmp_path.iterdir())


def test_the_command_on_a_function_whose_file_is_then_deleted(tmp_path, monkeypatch, capsys):
    planted.write_folders(planted.planted_data(80), tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.py").write_text("from planted import small_cnn as build")
    save_file(planted.small_cnn().state_dict(), "net.safetensors")
    checkpoint = (tmp_path / "net.safetensors").read_bytes()
    words = "fix net.py:build images --masks masks --weights net.safetensors --size 32 --views 256"
    monkeypatch.setattr(sys, "argv", ["figureground", *words.split(), "--out", "run"])
    with pytest.raises(SystemExit) as stopped:
        main()
    printed, summary = capsys.readouterr().out, json.loads((tmp_path / "run/fix.json").read_text())
    assert stopped.value.code == 0 and f"({summary['outcome']})" in printed
    assert f"{summary['after']['figures']['background_invariance']['value']:.1%}" in printed
    assert "probably misread" in printed
    assert (tmp_path / "net.safetensors").read_bytes() == checkpoint
    (tmp_path / "net.py").unlink()
    found = figureground.audit("run", "images", masks="masks", images=False)
    assert found.classes == planted.CLASSES and len(found.factorization) == 3


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 844)])
def test_the_page_and_its_dial_in_a_browser(fixed, require, width, height):
    from playwright.sync_api import sync_playwright

    program = require(shutil.which("chromium"), "chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": width, "height": height}, offline=True)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(fixed.report.as_uri())
        assert page.inner_text("h1").startswith("The repair helps") and page.title() != "1"
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert "Worst class" in page.inner_text("#cost") and "DFR" in page.inner_text("#controls")

        def shown():
            cell = f"#dial [data-figure={UNCLEAR}]:visible td:nth-child(3)"
            knob = page.locator(".knob:visible").get_attribute("cy")
            return float(page.locator(cell).get_attribute("data-value")), float(knob)

        def measured(standing):
            return pytest.approx(standing.figures[UNCLEAR].value, abs=1e-4)

        assert shown()[0] == measured(fixed.summary.after)
        page.press("#context", "Home")
        ignoring = shown()
        page.press("#context", "End")
        trusting = shown()
        assert ignoring[0] == measured(fixed.summary.curve[0])
        assert trusting[0] == measured(fixed.summary.curve[-1])
        assert trusting[1] < ignoring[1] and not errors


def test_a_class_map_outlives_the_repair(tmp_path):
    model = biased()
    with torch.no_grad():
        model[-1].weight.copy_(model[-1].weight.flip(0))
    mapping = {name: 3 - label for label, name in enumerate(planted.CLASSES)}
    result = figureground.fix(model, with_splits(), class_map=mapping, out=tmp_path, **QUICK)
    assert figureground.load_model(tmp_path).classes == planted.CLASSES[::-1]
    again = figureground.audit(tmp_path, with_splits())
    assert again.accuracy["original"].value == result.after.accuracy["original"].value > 0.9


def test_numbers_are_not_taken_for_names_and_shared_groups_are_named(tmp_path):
    data = planted.planted_data(160, record=lambda index: {"group": f"video {index % 80 // 2}"})
    test, training = data[80:], replace(data[:80], classes=["0", "1", "2", "3"], numbered=True)
    result = figureground.fix(biased(), training, test=test, out=tmp_path, **QUICK)
    assert result.after.classes == planted.CLASSES
    assert any("'video 0'" in warning for warning in result.summary.warnings)


@pytest.mark.parametrize("names_reused", [False, True])
def test_one_mask_folder_serves_the_test_images_unless_their_names_are_taken(
    tmp_path, monkeypatch, capsys, names_reused
):
    def stop(*_):
        raise TimeoutError

    monkeypatch.setattr("figureground.workflows.automatic_masks.make_masks", stop)
    planted.write_folders(planted.planted_data(64), tmp_path)
    for file in sorted((tmp_path / "images").glob("*/*.png")):
        if (number := int(file.stem)) >= 48:
            moved = tmp_path / "val" / file.parent.name / f"{number - 48 * names_reused}.png"
            moved.parent.mkdir(parents=True, exist_ok=True)
            file.rename(moved)
    options = QUICK | {"masks": tmp_path / "masks", "test": tmp_path / "val", "views": 64}
    if names_reused:
        with pytest.raises(TimeoutError):
            figureground.fix(biased(), tmp_path / "images", out=tmp_path / "out", **options)
        assert "--test-masks DIR" in capsys.readouterr().err
    else:
        result = figureground.fix(biased(), tmp_path / "images", out=tmp_path / "out", **options)
        assert result.before.images == 16 and not result.before.edits.mask_faults
        assert result.before.accuracy["background_only"].value == 1
