import csv
import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest
import torch
from filelock import FileLock
from torch.nn.functional import cross_entropy

import figureground
from figureground import InputError
from figureground.cli.main import main
from figureground.methods import Method


def modified(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("jobs/**/*.safetensors")}


def test_runs_csv_has_a_row_a_model_with_what_train_gives(tiny, tmp_path):
    with (tiny.folder / "runs.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["method"], row["mix"], row["seed"]) for row in rows] == [
        (method, mix, seed)
        for method, mix in [("erm", ""), ("augment", "0.3"), ("augment", "1.0")]
        for seed in "01"
    ]
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        alone = figureground.train(
            "scene-object", method="augment", mix=1.0, seed=1, size=16, per_class=10, steps=30,
            graded_p_co=[], test_size=60, batch_size=16, out=tmp_path / "run", device="cpu",
        )  # fmt: skip
    finally:
        torch.set_num_threads(before)
    job = tiny.folder / "jobs" / rows[-1]["job"] / "model"
    assert (job / "model.safetensors").read_bytes() == (
        alone.folder / "model.safetensors"
    ).read_bytes()
    accuracy = alone.results["accuracy"]
    assert float(rows[-1]["original"]) == accuracy["test"]
    assert float(rows[-1]["background_invariance"]) == accuracy["background_invariance"]
    assert figureground.load_study(tiny.folder).rows == tiny.rows
    for name in "study.json", "runs.csv", "report.html":
        assert str(tiny.folder.parent) not in (tiny.folder / name).read_text()


def test_an_extended_study_runs_only_what_is_new(tiny, tiny_file, tmp_path):
    out = shutil.copytree(tiny.folder, tmp_path / "out")
    before = modified(out)
    options = {"out": out, "seed": [0, 1, 2], "device": "cpu", "workers": 1}
    plan = figureground.study(tiny_file, dry_run=True, **options)
    assert (len(plan.rows), len(plan.seconds)) == (9, 3)
    assert modified(out) == before
    extended = figureground.study(tiny_file, **options)
    assert modified(out).items() > before.items()
    assert [row for row in extended.rows if row["seed"] < 2] == tiny.rows


def test_other_settings_or_data_are_other_jobs(tiny, tiny_file):
    for change in {"steps": 31}, {"data_seed": 8}:
        plan = figureground.study(tiny_file, out=tiny.folder, dry_run=True, **change)
        assert len(plan.seconds) == 6


def test_a_second_study_borrows_finished_jobs(tiny, tiny_file, tmp_path, monkeypatch):
    figureground.study(tiny_file, out=shutil.copytree(tiny.folder, tmp_path / "first"))
    monkeypatch.setattr("figureground.studies.local._Worker", None)  # any training would fail
    assert figureground.study(tiny_file, out=tmp_path / "second").rows == tiny.rows


def test_a_killed_study_resumes_to_the_same_rows(tiny, tiny_file, tmp_path):
    out = tmp_path / "out"
    command = [sys.executable, "-m", "figureground", "study", tiny_file, "--out", out]
    process = psutil.Popen([*command, "--device", "cpu", "--workers", "1"], stderr=subprocess.PIPE)
    while not list(out.glob("jobs/*/severity-quick.safetensors")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    workers = process.children()
    process.kill()
    process.wait()
    deadline = time.monotonic() + 30
    while any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers):
        assert time.monotonic() < deadline, "a worker outlived the study"
        time.sleep(0.05)
    assert not (out / "runs.csv").exists()
    finished = {path: when for path, when in modified(out).items() if "severity" in path.name}
    assert figureground.study(tiny_file, out=out, device="cpu", workers=1).rows == tiny.rows
    assert modified(out).items() >= finished.items()


def test_failed_jobs_keep_their_rows_and_stop_nothing(tiny_file, tmp_path):
    class Raises(Method):
        def loss(self, model, batch):
            raise KeyError("<b>lost</b>")

    class Dies(Method):
        def loss(self, model, batch):
            os._exit(9)

    class Works(Method):
        def loss(self, model, batch):
            return cross_entropy(model(batch.images), batch.labels)

    result = figureground.study(
        tiny_file, out=tmp_path / "out", seed=0, method=[Raises, Dies, Works], workers=1
    )
    rows = {row["method"]: row for row in result.rows}
    assert [row["status"] for row in result.rows] == ["done"] * 3 + ["failed", "failed", "done"]
    assert "lost" in rows["Raises"]["error"]
    assert "died" in rows["Dies"]["error"]
    assert rows["Works"]["original"] == rows["erm"]["original"]
    details = result.folder / "jobs" / rows["Raises"]["job"] / "failure.txt"
    assert "Traceback" in details.read_text()
    assert "&lt;b&gt;lost" in result.report.read_text()
    assert "Raises" in repr(result)


def test_one_folder_takes_one_study_at_a_time(tiny, tiny_file, tmp_path):
    with FileLock(tiny.folder / ".lock"), pytest.raises(InputError, match="Another process"):
        figureground.study(tiny_file, out=tiny.folder)
    with pytest.raises(InputError, match="never overwritten"):
        figureground.study("synthetic", out=tiny.folder)


def test_a_study_on_users_folders_measures_the_audits_conditions(tmp_path):
    figureground.make("scene-object", out=tmp_path / "set", size=16, per_class=10, test_size=10)
    path = tmp_path / "mine.toml"
    path.write_text(
        'data = "set/train/images"\n[settings]\nmasks = "set/train/masks"\nsize = 16\nsteps = 30'
    )
    result = figureground.study(path, out=tmp_path / "out")
    (row,) = result.rows
    assert not result.failures
    assert (row["data"], row["masks"]) == ("images", "masks")
    assert row["average"] == (row["background_invariance"] + row["object_disambiguation"]) / 2
    assert 0 <= row["background_only"] <= 1


def test_data_sets_that_are_drawn_again_give_the_rows_of_those_that_are_held(tmp_path, monkeypatch):
    path = tmp_path / "drawn.toml"
    path.write_text(
        'data = "diagvib"\nanalyses = ["samples"]\n[[grid]]\ndraw = [0, 1, 2]\n[settings]\n'
        "size = 32\nsteps = 30\ntrain_size = 60\nval_size = 30\ntest_size = 30"
    )
    held = figureground.study(path, out=tmp_path / "held", workers=1)
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path / "another"))
    monkeypatch.setattr("figureground.workflows.study_plan.MOST_DRAWN_SETS_HELD", 1)
    assert len(figureground.study(path, out=tmp_path / "drawn", dry_run=True).seconds) == 3
    drawn = figureground.study(path, out=tmp_path / "drawn", workers=1)
    assert not drawn.failures and drawn.rows == held.rows


@pytest.mark.parametrize(("error", "status"), [("MemoryError", 2), ("KeyError", 0)])
def test_the_command_fails_if_the_machine_cut_a_job_short(
    tiny, tiny_file, tmp_path, monkeypatch, error, status
):
    (tmp_path / "own.py").write_text(
        "from figureground.methods import Method\n"
        f"class Own(Method):\n    def loss(self, model, batch):\n        raise {error}\n"
    )
    out = shutil.copytree(tiny.folder, tmp_path / "out")
    words = f"study {tiny_file} --out {out} --seed 0 --device cpu --method {tmp_path}/own.py:Own"
    monkeypatch.setattr(sys, "argv", ["figureground", *words.split()])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == status
    assert [row["status"] for row in figureground.load_study(out).rows] == ["done"] * 3 + ["failed"]
