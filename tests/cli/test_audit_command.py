import json
import re
import subprocess
import sys

import planted
import pytest
import torch

from figureground.cli.main import main

MODELS = """
import torch
class Gives(torch.nn.Module):
    def __init__(self, output):
        super().__init__()
        self.output = output
    def forward(self, images):
        return self.output(images)
def nan(): return Gives(lambda images: images.mean((2, 3))[:, [0, 1, 2, 0]] * torch.nan)
def pictures(): return Gives(lambda images: images)
"""


class RunsCode:
    def __reduce__(self):
        return exec, ("open('ran', 'w')",)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return planted.write_folders(planted.planted_data(80), tmp_path_factory.mktemp("data"))


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(model, *arguments):
        model = model if ":" in model else f"{planted.__file__}:{model}"
        words = ["figureground", "audit", model, *map(str, arguments), "--size", "32"]
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_an_audit_prints_its_verdict_and_writes_three_files(run, data, tmp_path):
    status, printed, progress = run("background_reader", data / "images", "--masks", data / "masks")
    assert status == 0
    assert "relies on the background" in printed and "75.0 points" in printed
    assert "Reading images" in progress and "Reading images" not in printed
    written = {file.name for file in (tmp_path / "figureground-audit").glob("[!.]*")}
    assert written == {"report.html", "audit.json", "images.csv"}
    run("object_reader", data)
    assert (tmp_path / "figureground-audit-2/audit.json").exists()


@pytest.mark.parametrize(
    ("model", "gate", "status"),
    [
        ("object_reader", ["--max-background-reliance", 0.05], 0),
        ("object_reader", ["--max-background-reliance", 0.01], 1),  # the value is 0, not its end
        ("background_reader", ["--max-background-reliance", 0.5], 1),
        ("object_reader", ["--min-accuracy", "original=1", "--min-accuracy", "original=0.1"], 1),
        ("background_reader", ["--max-background-reliance", 0.95], 0),
        ("object_reader", ["--min-accuracy", "background_invariance=0.9"], 0),
        ("object_reader", ["--min-accuracy", "original=0.9", "--min-accuracy", "object_only=1"], 1),
    ],
)
def test_gates(run, data, model, gate, status):
    assert run(model, data, *gate)[0] == status


def test_several_models_are_compared(run, data, tmp_path):
    second = f"{planted.__file__}:background_reader"
    levels = ["--std", 1, 1, 1, "--mean", 0, 0, 0.01, "--mean", "-"]
    status, printed, _ = run(
        "object_reader", second, *levels, data, "--max-background-reliance", 0.1
    )
    assert status == 1 and "loses 75.0 points on a random background" in printed
    assert printed.count("Gate passed for") == printed.count("Gate FAILED for") == 1
    folder = tmp_path / "figureground-audit"
    models = json.loads((folder / "comparison.json").read_text())["models"]
    audits = [json.loads((folder / model["folder"] / "audit.json").read_text()) for model in models]
    assert [audit["settings"]["mean"] for audit in audits] == [[0, 0, 0.01], [0]]


def test_an_unreadable_image_is_skipped_and_listed(run, tmp_path):
    folder = planted.write_folders(planted.planted_data(16), tmp_path / "data")
    (folder / "images/disc/2.png").write_text("not a picture")
    status, printed, _ = run("object_reader", folder, "--out", "out")
    saved = json.loads((tmp_path / "out/audit.json").read_text())
    assert (status, saved["images"]) == (0, 15)
    assert [skip["file"].endswith("disc/2.png") for skip in saved["skipped"]] == [True]
    assert "disc/2.png" in printed and "disc/2.png" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["object_reader", "nowhere"], "nowhere"),
        (["object_reader"], "MODEL and then DATA"),
        (["object_reader", "DATA", "--mean", "0.5", "0.4"], "--mean 0.485,0.456,0.406"),
        (["object_reader", "DATA", "--crop", "most"], "--crop takes a number"),
        (["small_cnn", "DATA", "--weights", "a.pt", "--weights", "b.pt"], "named more than once"),
        (["small_cnn", "models.py:nan", "DATA", "--weights", "partial.pt"], "once for each model"),
        (["object_reader", "cut.json"], "cut.json"),
        (["object_reader", "DATA", "--classes", "names.txt"], "'square'"),
        (["small_cnn", "DATA", "--weights", "partial.pt"], "5.bias"),
        (["small_cnn", "DATA", "--weights", "code.pt"], "code.pt"),
        (["models.py:nan", "DATA"], "NaN"),
        (["models.py:pictures", "DATA"], "shape"),
        (["object_reader", "DATA", "--out", "mine"], "never overwritten"),
        (["object_reader", "DATA", "--out", "names.txt/under"], "names.txt"),
        (["object_reader", "DATA", "--min-accuracy", "orig=0.5"], "'orig'"),
        (["object_reader", "DATA", "--min-accuracy", "original"], "CONDITION=X"),
        (["object_reader", "DATA", "--max-background-reliance", "5"], "fraction"),
        (["object_reader", "DATA", "--backgrounds", "mine"], "no images"),
        (["object_reader", "DATA", "--split", "test"], "no split"),
        (["object_reader", "DATA", "--device", "abacus"], "abacus"),
        (["object_reader", "DATA", "--batch-size", "0"], "--batch-size"),
    ],
)
def test_bad_input_gets_one_message(run, data, tmp_path, arguments, cause):
    (tmp_path / "cut.json").write_text('{"images": [{"id": 1, "file_na')
    (tmp_path / "names.txt").write_text("cross\ndiamond\ndisc\nhexagon\n")
    (tmp_path / "models.py").write_text(MODELS)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/report.html").write_text("my own")
    weights = planted.small_cnn().state_dict()
    del weights["5.bias"]
    torch.save(weights, tmp_path / "partial.pt")
    torch.save({"state_dict": RunsCode()}, tmp_path / "code.pt")
    before = set(tmp_path.iterdir())

    status, printed, message = run(*(data if word == "DATA" else word for word in arguments))
    assert (status, printed) == (2, "")
    assert (
        len(re.findall("^Error: ", message, re.MULTILINE)) == 1
        and cause in message
        and "Traceback" not in message
    )
    assert set(tmp_path.iterdir()) - {tmp_path / "__pycache__"} == before
    assert (tmp_path / "mine/report.html").read_text() == "my own"


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from figureground.cli.main import app\n"
        "app(['audit', '--help'], standalone_mode=False)\n"
        "sys.exit(bool({'torch', 'numpy'} & set(sys.modules)))"
    )
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0 and "--masks" in finished.stdout
