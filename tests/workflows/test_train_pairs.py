"""The frozen-backbone methods from the command to an audit and an exported file."""

import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from planted_pairs import TINY
from typer.testing import CliRunner

import figureground
from figureground.cli.main import app
from figureground.core.errors import InputError
from figureground.workflows.train import plan_training

COLOURS = {"red": (250, 0, 0), "blue": (0, 0, 250)}
SMALL = {"train_size": 60, "val_size": 20, "test_size": 100}


@pytest.fixture
def table(tmp_path):
    """Wide and tall bars, each in one colour until the test."""
    rows = ["path,mask,label,attribute,split"]
    for row in range(40):
        tall, split = row % 2, "train" if row < 32 else "test"
        colour = list(COLOURS)[tall if split == "train" else row // 2 % 2]
        mask = np.zeros((24, 24), bool)
        mask[9:15, 3:21] = True
        mask = mask.T if tall else mask
        pixels = np.random.default_rng(row).integers(0, 60, (24, 24, 3), dtype=np.uint8)
        pixels[mask] = COLOURS[colour]
        Image.fromarray(pixels).save(tmp_path / f"{row}.png")
        Image.fromarray(mask).save(tmp_path / f"mask{row}.png")
        rows.append(f"{row}.png,mask{row}.png,{['wide', 'tall'][tall]},{colour},{split}")
    (tmp_path / "bars.csv").write_text("\n".join(rows))
    return tmp_path / "bars.csv"


def test_the_command_trains_on_a_recipe_and_prints_the_pairs(tmp_path):
    options = TINY | SMALL | {"source_images": 100, "source_shapes": 4, "validations": 1}
    flags = [f"--set={name}={json.dumps(value)}" for name, value in options.items()]
    arguments = "train diagvib-animal --method factorsrc-il-la --correlation semi --steps 40"
    flags += "--batch-size=16", "--set=standardise=true", f"--out={tmp_path}"
    result = CliRunner().invoke(app, [*arguments.split(), *flags])
    assert result.exit_code == 0, result.output
    record = json.loads((tmp_path / "run.json").read_text())
    assert f"unseen {record['results']['pairs']['unseen']:.1%}" in result.stdout
    assert "The attribute is read from" in result.stdout
    assert record["network"]["factor_classes"] == [4, 12, 4, 5, 3]


@pytest.mark.parametrize(("method", "suffix"), [("factor-0", "onnx"), ("tmn", "pt2")])
def test_a_run_on_photographs_stands_alone_audits_and_exports(
    method, suffix, table, tmp_path, monkeypatch
):
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path / "cache"))
    (glove := tmp_path / "glove.txt").write_text("red 1 0\nblue 0 1\nwide -1 0\ntall 0 -1\n")
    options = TINY | {"steps": 25, "batch_size": 8, "standardise": True, "size": 24}
    options |= {"word_vectors": glove} if method == "tmn" else {}
    run = figureground.train(table, method=method, out=tmp_path / "run", device="cpu", **options)
    assert run.results["pairs"].keys() >= {"seen", "unseen", "harmonic_mean"}
    assert (run.folder / "log.csv").read_text().split(",")[-2] == "1.0"  # among the seen pairs
    assert str(tmp_path) not in (run.folder / "run.json").read_text()
    glove.unlink()
    shutil.rmtree(tmp_path / "cache")

    model = figureground.load_model(run)
    assert model.attributes == ["blue", "red"]
    figureground.audit(run, table, out=tmp_path / "audit", device="cpu")
    result = json.loads((tmp_path / "audit" / "audit.json").read_text())
    assert "pooled" in result["factorization"]
    exported = figureground.export(run, tmp_path / f"model.{suffix}")
    if suffix == "pt2":
        again = torch.export.load(exported).module()
    else:
        again = figureground.load_model(exported)
    images = torch.rand(3, 3, 24, 24)
    torch.testing.assert_close(again(images), model(images), rtol=1e-3, atol=1e-3)


def test_data_without_attributes_is_refused(table):
    table.write_text(table.read_text().replace("attribute", "remark"))
    with pytest.raises(InputError, match="`attribute` column"):
        figureground.train(table, method="factor-0", **TINY)


def test_planning_shares_the_target_and_the_source():
    opened, cpu = {}, torch.device("cpu")
    first, second, third = (
        plan_training("diagvib-animal", SMALL | options, cpu, opened)[0].benchmark
        for options in ({"method": "factorsrc"}, {"method": "factorsrc-il"}, {"method": "factor-0"})
    )
    assert first is second and first.splits is third.splits and first.digest != third.digest
