import csv
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from torch import nn
from torch.nn.functional import cross_entropy
from training.toy_data import SHORT, toy_data, weights_of

from figureground import InputError
from figureground.data.preprocess import Preprocess
from figureground.methods import METHODS, Method
from figureground.models.networks import Architecture
from figureground.models.run_folder import is_run_folder, load_run
from figureground.training import speed
from figureground.training.history import Collapsed, Entry, History
from figureground.training.optimiser import Optimiser
from figureground.training.settings import Settings
from figureground.workflows.benchmark import benchmark_of
from figureground.workflows.train import train

CPU = torch.device("cpu")
KILLED = """
import os, signal, sys
from training.toy_data import SHORT, toy_data
from figureground.training import checkpoint, trainer
from figureground.workflows.train import train

checkpoint.Checkpoints.due = lambda self: True
step = trainer.Trainer.step
trainer.Trainer.step = lambda self, n, batch: (
    os.kill(os.getpid(), signal.SIGKILL) if n == 19 else step(self, n, batch)
)
train(toy_data(), out=sys.argv[1], **SHORT | {options})
"""


def log_of(run):
    with (run.folder / "log.csv").open() as file:
        return [row | {"seconds": None} for row in csv.DictReader(file)]


def test_a_killed_process_resumes_to_the_same_bytes(tmp_path, capsys):
    options = {"method": "groupdro", "optimiser": "sgd", "precision": "auto"}
    command = sys.executable, "-c", KILLED.format(options=options), tmp_path / "killed"
    assert subprocess.run(command, cwd=Path(__file__).parents[1]).returncode == -signal.SIGKILL
    assert is_run_folder(tmp_path / "killed")
    with pytest.raises(InputError, match="same train command"):
        load_run(tmp_path / "killed")
    with (
        FileLock(tmp_path / "killed" / ".lock"),
        pytest.raises(InputError, match="Another process"),
    ):
        train(toy_data(), out=tmp_path / "killed", **SHORT | options)

    resumed = train(toy_data(), out=tmp_path / "killed", **SHORT | options)
    assert "Resuming from step 16" in capsys.readouterr().err
    unbroken = train(toy_data(), out=tmp_path / "unbroken", **SHORT | options)
    assert resumed.record == unbroken.record  # which holds the weights' hash
    assert log_of(resumed) == log_of(unbroken)
    names = {path.name for path in resumed.folder.iterdir()}
    assert names == {".figureground", "log.csv", "model.safetensors", "run.json"}


def test_the_seed_alone_decides_and_the_callers_state_is_kept(tmp_path):
    hashes = []
    for outer, seed in enumerate([0, 0, 1]):
        before = torch.manual_seed(outer).get_state()
        with torch.no_grad():
            run = train(toy_data(), out=tmp_path / str(outer), seed=seed, **SHORT | {"steps": 8})
        load_run(run)
        assert torch.equal(torch.get_rng_state(), before)
        hashes.append(run.record.weights_sha256)
    assert hashes[0] == hashes[1] != hashes[2]


class Spoiling(Method):
    """Learns the labels for 16 steps, and then the wrong ones."""

    def loss(self, model, batch):
        return cross_entropy(model(batch.images), (batch.labels + (self.step >= 16)) % 3)


@pytest.mark.parametrize(("ties", "pick"), [("earliest", min), ("latest", max)])
def test_selection_keeps_the_best_and_ignores_the_test(ties, pick, tmp_path):
    splits = ["train"] * 80 + ["val"] * 20 + ["test"] * 20
    data = toy_data(split=splits.__getitem__)
    benchmark = benchmark_of(data, Preprocess(8), val_share=0.1, seed=0)
    test = benchmark.splits["test"]
    benchmark.splits["test"] = replace(test, labels=(test.labels + 1) % 3)
    run = train(
        benchmark,
        method=Spoiling,
        out=tmp_path,
        **SHORT | {"size": None, "steps": 40, "ties": ties},
    )
    scores = [row for row in log_of(run) if row["val_accuracy"]]
    perfect = [int(row["step"]) for row in scores if float(row["val_accuracy"]) == 1]
    assert len(perfect) > 1
    assert float(scores[-1]["val_accuracy"]) < 0.2
    assert run.results["selected_step"] == pick(perfect)
    assert run.results["accuracy"] == {"val": 1.0, "test": 0.0}


def test_weights_from_the_warm_up_are_not_passed_off_as_the_methods(tmp_path):
    run = train(toy_data(), method="vrex", warm_up=0.75, ties="earliest", out=tmp_path, **SHORT)
    assert any(row["val_accuracy"] == "1.0" for row in log_of(run) if int(row["step"]) <= 24)
    assert run.results["selected_step"] == 28


class Exploding(METHODS["erm"]):
    def loss(self, model, batch):
        return super().loss(model, batch) * (float("inf") if self.step == 6 else 1)


class Constant(Method):
    def loss(self, model, batch):
        return cross_entropy(model(batch.images), torch.ones_like(batch.labels))


@pytest.mark.parametrize(
    ("method", "message"),
    [(Exploding, "diverged at step 7.*--lr"), (Constant, "collapsed by step 32.*'green'.*--steps")],
)
def test_a_failed_run_names_its_step_and_leaves_nothing(method, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train(toy_data(), method=method, out=tmp_path / "run", validations=2, **SHORT)
    assert not (tmp_path / "run").exists()


def test_a_late_collapse_is_not_hidden_by_an_early_checkpoint():
    history, labels, settings = History(), torch.tensor([0, 1]), Settings(steps=1000)

    def judge(step, predictions):
        history.entries.append(Entry(step, 0.0, 0.1, 0.0, val_accuracy=0.5))
        return history.judge(torch.tensor(predictions), labels, ["a", "b"], settings)

    assert [judge(100, [0, 0]), judge(200, [0, 1]), judge(600, [0, 0])] == [False, True, False]
    with pytest.raises(Collapsed, match="step 700"):
        judge(700, [1, 1])


def test_a_collapsed_network_restarts_from_new_weights(tmp_path):
    starts = []

    class UnluckyAtFirst(Method):
        def loss(self, model, batch):
            if self.step == 0:
                starts.append(model.weights[0].detach().clone())
            return cross_entropy(model(batch.images), batch.labels * (len(starts) > 1))

    run = train(toy_data(), method=UnluckyAtFirst, out=tmp_path, restarts=2, validations=1, **SHORT)
    assert run.results["restarts"] == 1
    assert not torch.equal(*starts)


def test_selection_by_loss_keeps_the_lowest_and_patience_stops_the_run(tmp_path):
    class Scripted(METHODS["erm"]):
        def validate(self, model, split):
            logits = torch.eye(3)[split.labels]
            return logits, torch.tensor([5, 3, 4, 2, 2.5, 3, 0, 0][self.step // 4])

    options = {"select": "loss", "patience": 2, "validations": 8}
    run = train(toy_data(), method=Scripted, out=tmp_path, **SHORT | options)
    assert run.results["selected_step"] == 16
    assert (tmp_path / "log.csv").read_text().splitlines()[-1].startswith("24,")


def test_the_logged_validation_loss_is_the_saved_model_s_cross_entropy(tmp_path):
    benchmark = benchmark_of(toy_data(), Preprocess(SHORT["size"]), val_share=0.4, seed=0)
    options = SHORT | {"size": None, "steps": 8, "optimiser": "adam", "validations": 1}
    run, validation = train(benchmark, out=tmp_path, **options), benchmark.splits["val"]
    batch = validation.batch(torch.arange(len(validation)))
    logged = float((tmp_path / "log.csv").read_text().rsplit(",", 1)[1])
    expected = cross_entropy(load_run(run)(batch.images), batch.labels).item()
    assert logged == pytest.approx(expected, rel=1e-4)


def test_adam_couples_its_decay_and_a_group_may_have_its_own_rate():
    ours, theirs = ([nn.Parameter(torch.ones(3)) for _ in range(2)] for _ in range(2))
    settings = Settings(optimiser="adam", lr=0.1, weight_decay=0.5)
    optimiser = Optimiser(ours, settings, speed.Execution(False, False, False), [(ours[1:], 0.3)])
    optimiser.set_rate(0.1)
    groups = [{"params": theirs[:1], "lr": 0.1}, {"params": theirs[1:], "lr": 0.3}]
    for weights, each in (ours, optimiser), (theirs, torch.optim.Adam(groups, weight_decay=0.5)):
        for _ in range(3):
            sum((weight * torch.arange(-1, 2)).sum() for weight in weights).backward()
            each.step()
            each.zero_grad()
    torch.testing.assert_close(ours, theirs)


class SecondHead(Method):
    def wrap(self, network):
        self.second = nn.Linear(self.task.classes, 1)
        self.initial = self.second.weight.detach().clone()
        return nn.Sequential(network, nn.Identity())

    def loss(self, model, batch):
        logits = model(batch.images)
        if self.step == 7:
            assert not torch.equal(self.second.weight, self.initial)
        return cross_entropy(logits, batch.labels) + self.second(logits).tanh().mean()


def test_a_method_may_train_more_than_the_network_that_is_saved(tmp_path):
    run = train(toy_data(), method=SecondHead, out=tmp_path, **SHORT | {"steps": 8})
    assert weights_of(run).keys() == load_run(run).network.state_dict().keys()


def test_compiling_is_decided_by_the_work_and_the_compiler(monkeypatch):
    def compiled(model, steps, static=True, **settings):
        network = Architecture(name=model, outputs=10, size=64).build()
        settings = Settings(model=model, steps=steps, **settings)
        return speed.plan_execution(network, 64, settings, static, CPU).compiled

    assert compiled("wrn-16-2", 4000) == speed.has_compiler(CPU)
    assert not compiled("wrn-16-2", 50)
    assert not compiled("wrn-16-2", 4000, static=Exploding.static)
    assert not compiled("quick", 2000)
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert not compiled("wrn-16-2", 4000)
    with pytest.raises(InputError, match="compiler"):
        compiled("quick", 10, compile=True)
