"""No memory and no network get one message, whichever command meets them."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from faults.staging import COMMANDS, DATA, MODEL, shrink
from PIL import Image, ImageFile

from figureground.cli.interrupt import LINE
from figureground.cli.main import main
from figureground.core.shortages import explain
from figureground.masking.outliner import Outliner
from figureground.studies.tasks import perform

OUTLINE = Outliner.__call__
MORE_THAN_ANY_MACHINE = 2**60  # bytes, so that asking fails at once and takes none


def on_a_gpu(*_, **__):
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 GiB.")


def in_torch(*_, **__):
    torch.empty(MORE_THAN_ANY_MACHINE, dtype=torch.uint8)


def in_numpy(*_, **__):
    np.empty(MORE_THAN_ANY_MACHINE, np.uint8)


@pytest.fixture
def refusal(home, monkeypatch, capsys):
    """The last line of a command that must fail."""
    home.mkdir()
    monkeypatch.chdir(home)
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(home / "cache"))
    shrink(monkeypatch.setattr)

    def work_here(tasks, jobs, *_):
        for task in tasks:
            yield task, perform(task.without_data(), task.job.benchmark, jobs, "cpu", threads)

    threads = torch.get_num_threads()
    monkeypatch.setattr("figureground.workflows.study.run_locally", work_here)

    def last_line(words):
        out = "out.pt2" if words.startswith("export") else "out"
        monkeypatch.setattr(sys, "argv", ["figureground", *words.split(), "--out", out])
        with pytest.raises(SystemExit) as stop:
            main()
        assert stop.value.code == 2
        return capsys.readouterr().err.splitlines()[-1]

    return last_line


@pytest.mark.parametrize("fail", [on_a_gpu, in_torch, in_numpy])
@pytest.mark.parametrize("command", [*COMMANDS, "export"])
def test_out_of_memory(command, fail, refusal, monkeypatch):
    monkeypatch.setattr(torch.nn.Conv2d, "forward", fail)
    monkeypatch.setattr(Outliner, "__call__", fail)
    monkeypatch.setattr(Image.Image, "save", fail)
    message = refusal(COMMANDS.get(command, f"export {MODEL} --size 16"))
    assert "ran out of memory" in message
    remedy = "lose other programs" if command in ("demo", "export", "make") else "--batch-size"
    assert remedy in message


def test_the_remedy_finds_the_folder_free(refusal, monkeypatch):
    monkeypatch.setattr(torch.nn.Conv2d, "forward", in_torch)
    refusal(COMMANDS["train"])
    assert not Path("out").exists()


def test_a_picture_that_memory_cannot_hold_is_not_skipped_as_damaged(refusal, monkeypatch):
    monkeypatch.setattr(ImageFile.ImageFile, "load_prepare", in_numpy)
    assert "ran out of memory" in refusal(COMMANDS["audit"])


def test_other_errors_are_not_taken_for_a_shortage():
    for error in RuntimeError("shapes differ"), FileNotFoundError(2, "No", "out of memory.png"):
        assert explain(error, "") is None


def test_a_cache_that_cannot_be_made_names_its_variable(refusal):
    Path("cache").write_text("a file")
    assert "Set FIGUREGROUND_CACHE" in refusal(COMMANDS["train"])


@pytest.mark.parametrize(
    "words",
    [
        f"audit timm:resnet18.a1_in1k {DATA}",
        f"audit hf:microsoft/resnet-50 {DATA}",
        f"audit {MODEL} ../given/images --size 16",
        f"fix timm:resnet18.a1_in1k {DATA}",
        "export timm:resnet18.a1_in1k",
        f"train {DATA} --model timm:resnet18.a1_in1k --size 32",
        "train diagvib-animal --method plain --train-size 20 --set val_size=10 --set test_size=100",
        f"{COMMANDS['study']} --model timm:resnet18.a1_in1k",
        COMMANDS["masks"],
    ],
)
def test_no_network(words, refusal, home, monkeypatch):
    monkeypatch.setattr(Outliner, "__call__", OUTLINE)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(home / "hub"))
    message = refusal(words)
    assert "Check the" in message and "connection" in message


def test_ctrl_c_in_the_middle_of_an_import(tmp_path):
    (tmp_path / "torch.py").write_text(
        "import signal\ntry:\n signal.raise_signal(2)\nexcept BaseException:\n raise SystemExit(9)"
    )
    done = subprocess.run(
        [sys.executable, "-m", "figureground", "demo"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, done.stderr) == (130, LINE)
