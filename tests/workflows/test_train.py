import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from PIL import Image
from training.toy_data import CLASSES, SHORT, SIZE, toy_data, toy_example
from typer.testing import CliRunner

from figureground import InputError
from figureground.cli.main import app
from figureground.data.preprocess import Preprocess
from figureground.models.run_folder import load_run
from figureground.workflows.benchmark import benchmark_of
from figureground.workflows.train import train

ROOT = Path(__file__).parents[2]
BRIEF = SHORT | {"steps": 8, "validations": 2}


def toy_benchmark(data, **options):
    return benchmark_of(data, Preprocess(SIZE), val_share=0.25, seed=0, **options)


def whole(split):
    return split.batch(torch.arange(len(split)), with_masks=True)


@pytest.fixture
def table(tmp_path):
    """A CSV in which a class is seen on its own background three times out of four."""
    lines = ["path,label,mask,background,environment"]
    for row, record in enumerate(toy_data(72).records):
        example = toy_example(record)
        example.image.save(tmp_path / f"{row}.png")
        Image.fromarray(example.mask).save(tmp_path / f"{row}-mask.png")
        background = ["lava", "grass", "sea"][(record.label + (row % 4 == 0)) % 3]
        lines.append(
            f"{row}.png,{CLASSES[record.label]},{row}-mask.png,{background},e{row % 3 + row % 2}"
        )
    (tmp_path / "data.csv").write_text("\n".join(lines))
    return tmp_path / "data.csv"


def test_the_command_trains_on_a_csv_and_records_everything(table, tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text('method = "vrex"\nsteps = 999\npenalty = 2.5\nsize = 8\nbatch_size = 14\n')
    flags = ["--config", config, "--steps", 8, "--set", "decay=cosine", "--set", "warm-up=0.25"]
    result = CliRunner().invoke(app, map(str, ["train", table, "--out", tmp_path / "run", *flags]))
    assert result.exit_code == 0, result.exception
    assert re.search(r"val +\d+\.\d%", result.stdout)

    text = (tmp_path / "run" / "run.json").read_text()
    record = json.loads(text)
    assert str(tmp_path) not in text
    assert (record["format"], record["method"], record["seed"]) == (1, "vrex", 0)
    assert record["settings"]["method"] == {"penalty": 2.5, "warm_up": 0.25}
    assert (record["settings"]["steps"], record["settings"]["decay"]) == (8, "cosine")
    assert (record["data"]["environments"], record["settings"]["batch_size"]) == (4, 12)
    assert record["usual_backgrounds"] == {"red": "lava", "green": "grass", "blue": "sea"}
    assert record["versions"]["torch"].startswith(torch.__version__.split("+")[0])


def test_the_same_job_is_returned_and_any_other_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = train(toy_data(), **BRIEF)
    written = (first.folder / "run.json").stat().st_mtime_ns
    assert train(toy_data(), **BRIEF) == first
    others = [
        (toy_data(), BRIEF | {"lr": 0.05}),
        (toy_data(123), BRIEF),
        (toy_data(background=lambda row: str(row % 5)), BRIEF),
    ]
    for data, options in others:
        with pytest.raises(InputError, match="never overwritten"):
            train(data, out=first, **options)
    assert train(toy_data(), seed=1, **BRIEF).folder == Path("runs/toy-erm-quick-2")
    assert (first.folder / "run.json").stat().st_mtime_ns == written
    assert os.fspath(first) == str(Path("runs/toy-erm-quick"))


def test_an_edited_method_is_another_job(tmp_path):
    source, file = (ROOT / "examples" / "custom_method.py").read_text(), tmp_path / "mine.py"
    options = BRIEF | {"method": f"{file}:SpectralDecoupling", "out": tmp_path / "run"}
    file.write_text(source)
    assert train(toy_data(), **options).record.method == "SpectralDecoupling"
    file.write_text(source.replace("square", "abs"))
    with pytest.raises(InputError, match="never overwritten"):
        train(toy_data(), **options)


def test_the_docs_show_the_tested_example_in_under_thirty_lines():
    source = (ROOT / "examples" / "custom_method.py").read_text()
    assert source.split("\n", 2)[2] in (ROOT / "docs" / "training.md").read_text()
    assert len(source.splitlines()) < 30


def test_names_stay_text_in_a_notebook(tmp_path):
    html = train(replace(toy_data(), name="<i>x"), out=tmp_path, **BRIEF)._repr_html_()
    assert "&lt;i&gt;x" in html
    assert "<i>" not in html


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (toy_data(environment=lambda row: None), {"method": "irm"}, "`environment` column"),
        (toy_data(), {"method": "fish", "batch_size": 3}, "--batch-size 4"),
        (replace(toy_data(), has_masks=False), {"method": "augment"}, "--masks"),
        (toy_data(label=lambda row: 0), {}, "fewer than two classes"),
        (toy_data(3), {}, "too few"),
        (toy_data(group=lambda row: "g", split=lambda row: ["train", "val"][row % 2]), {}, "'g'"),
        (toy_data(), {"method": "sgd"}, "no method 'sgd'.*groupdro"),
        (toy_data(), {"method": "missing.py:Mine"}, "missing.py:Mine failed"),
        (toy_data(), {"method": dict}, "not a subclass"),
        (toy_data(), {"model": "vgg"}, "no network 'vgg'"),
        (toy_data(), {"mix": 0.5}, "'mix' is a setting of 'augment'"),
        (toy_data(), {"method": "augment", "mix": 2}, "mix = 2"),
        (toy_data(), {"steps": 0}, "steps = 0"),
        (toy_data(), {"lr": float("nan")}, "lr = nan"),
        (toy_data(), {"learning_rate": 1}, "no setting 'learning_rate'.*'lr'"),
        (toy_data(), {"scenes": "places"}, "--scenes has no use"),
        (toy_data(), {"config": "missing.toml"}, "missing.toml"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(data, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train(data, out=tmp_path / "run", **BRIEF | options)
    assert not any(tmp_path.iterdir())


def test_a_settings_file_cannot_run_code(tmp_path):
    (tmp_path / "settings.toml").write_text('method = "theirs.py:Method"')
    with pytest.raises(InputError, match="names code"):
        train(toy_data(), config=tmp_path / "settings.toml")


def test_validation_is_held_out_by_group_and_never_from_the_test():
    data = toy_data(
        group=lambda row: str(row // 6), split=lambda row: "test" if row >= 96 else None
    )
    splits = toy_benchmark(data).splits
    groups = {name: set((split.frames // 6).tolist()) for name, split in splits.items()}
    assert groups["test"] == {16, 17, 18, 19}
    assert len(groups["val"]) == 4
    assert groups["train"] == set(range(16)) - groups["val"]


def test_a_background_stands_for_its_commonest_class_in_training():
    # Sea is mostly class 2 in training, though class 0 outnumbers it in the test.
    seen = [(2, "sea")] * 3 + [(0, "sea"), (1, None), (0, "lava")] + [(0, "sea")] * 6
    data = toy_data(
        len(seen),
        label=lambda row: seen[row][0],
        background=lambda row: seen[row][1],
        split=lambda row: "train" if row < 6 else "val",
    )
    assert whole(toy_benchmark(data).splits["train"]).backgrounds.tolist() == [2, 2, 2, 2, 1, 0]


def test_images_without_a_mask_are_kept_from_methods_that_need_one():
    def read(record):
        return (
            replace(toy_example(record), mask=None) if record.name == "4" else toy_example(record)
        )

    data = replace(toy_data(12, split=lambda row: "train" if row < 9 else "val"), read=read)
    benchmark = toy_benchmark(data, masked_only=True)
    assert [each.file for each in benchmark.skipped] == ["4"]
    assert whole(benchmark.splits["train"]).masks.sum((1, 2, 3)).tolist() == [16] * 8


def test_data_too_large_for_memory_gives_the_same_weights(tmp_path, monkeypatch):
    resident = train(toy_data(), method="augment", out=tmp_path / "resident", **BRIEF)
    monkeypatch.setattr("figureground.data.pixels.MAX_BYTES_IN_MEMORY", 0)
    assert (
        train(toy_data(), method="augment", out=tmp_path / "disk", **BRIEF).record
        == resident.record
    )


def test_the_perceptron_learns_the_synthetic_recipe(tmp_path, device):
    scores = train("synthetic", model="mlp", out=tmp_path, device=device).results["accuracy"]
    assert scores["test"] > 0.9
    assert scores["background_invariance"] < 0.8 < scores["object_disambiguation"]


@pytest.mark.parametrize(
    "options",
    [
        {"model": "wrn-16-2", "steps": 8},
        {"model": "swin-t", "pretrained": False, "steps": 2, "batch_size": 3, "lr": 1e-5},
        pytest.param({"model": "timm:resnet18.a1_in1k", "size": 32}, marks=pytest.mark.hub),
    ],
    ids=lambda options: options["model"],
)
def test_large_networks_train_briefly_and_load_back(options, tmp_path, device, monkeypatch):
    data = toy_data(15, split=lambda row: "train" if row < 12 else "val")
    run = train(data, out=tmp_path, **BRIEF | {"device": device, "precision": "auto"} | options)
    monkeypatch.setattr("timm.models._builder.load_pretrained", None)  # loading may not download
    model = load_run(run)
    benchmark = benchmark_of(data, model.preprocess, val_share=0.1, seed=0)
    batch = whole(benchmark.splits["val"])
    right = model(batch.images).argmax(1) == batch.labels
    assert right.double().mean().item() == pytest.approx(run.results["accuracy"]["val"])
