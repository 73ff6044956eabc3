"""Every verb with its default device, where that is a GPU."""

from itertools import islice

import numpy as np
import pytest
import torch

import figureground
from figureground.data.feature_split import FeatureSplit
from figureground.methods import METHODS
from figureground.methods.pairs import PairMethod
from figureground.studies.tasks import perform
from figureground.training.sampling import batches

pytestmark = pytest.mark.gpu
PAIRS = [name for name, method in METHODS.items() if issubclass(method, PairMethod)]


@pytest.fixture(autouse=True)
def jobs_in_this_process(tmp_path, monkeypatch):
    def run_here(tasks, jobs, devices, _):
        assert devices[0] == "cuda:0"
        for task in tasks:
            yield task, perform(task.without_data(), task.data(), jobs, devices[0], threads)

    threads = torch.get_num_threads()
    monkeypatch.setattr("figureground.workflows.study.run_locally", run_here)
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def test_a_gpu_refuses_what_these_tests_look_for():
    with pytest.raises(RuntimeError):
        torch.ones(2, device="cuda") + torch.ones(2)
    with pytest.raises(TypeError):
        torch.ones(2, device="cuda").numpy()


def test_from_training_to_export():
    data = figureground.make("scene-object", size=32, per_class=10, test_size=20, graded_p_co=[])
    run = figureground.train(data, method="fusion", steps=60, size=32, batch_size=16)
    assert run.record.execution["cuda_graphs"]
    photos = data / "val/images"
    audited = figureground.audit(run, data, context=photos, backgrounds=photos)
    assert audited.settings["device"] == "cuda:0"
    both = ["colour", "background"]
    fixed = figureground.fix(run, data, finetune=True, steps=10, views=100, ignore=both)
    assert fixed.after.settings["device"] == "cuda:0"
    exported = torch.export.load(figureground.export(fixed, "fixed.pt2")).module()
    images = torch.rand(3, 3, 32, 32)
    torch.testing.assert_close(exported(images), fixed.model(images), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("text", "settings", "column"),
    [
        (
            'data = "scene-object"\nmeasures = ["layers", "severity", "dial", "per-class"]',
            {"method": "fusion", "size": 16, "per_class": 10, "steps": 30, "batch_size": 16},
            "geometric_3",
        ),
        ('data = "synthetic"\nseeds = [0, 1]\nmeasures = ["layers"]', {"model": "mlp"}, "rsa_3"),
    ],
    ids=["images", "perceptrons"],
)
def test_studies(tmp_path, text, settings, column):
    (tmp_path / "mine.toml").write_text(text)
    assert figureground.study("mine.toml", dry_run=True, **settings).total_seconds > 0
    result = figureground.study("mine.toml", **settings)
    assert not result.failures and all(column in row for row in result.rows)


def test_every_method_for_pairs(tmp_path):
    grid = (
        f'data = "color-fruit"\nmeasures = ["bias", "cross-prediction"]\n[[grid]]\nmethod = {PAIRS}'
    )
    (tmp_path / "mine.toml").write_text(grid)
    sizes = {"train_size": 50, "val_size": 25, "test_size": 50, "source_images": 100}
    network = {"model": "timm:test_resnet", "pretrained": False, "input_size": 32, "size": 32}
    schedule = {"steps": 30, "batch_size": 16, "standardise": True, "word_vectors": "random"}
    result = figureground.study("mine.toml", **sizes, **network, **schedule)
    assert not result.failures
    assert [row["method"] for row in result.rows if "calibrated_area" in row] == PAIRS


@pytest.mark.parametrize(("width", "most_steps"), [(8, 64), (2**19, 6)])
def test_features_are_composed_a_bounded_way_ahead(width, most_steps):
    labels = torch.zeros(16, dtype=torch.int64)
    split = FeatureSplit(torch.zeros(16, width, device="cuda"), labels, labels)
    rows = iter([np.arange(16)] * 100)
    assert len(list(islice(batches(split, rows, False), 2))) == 2
    assert len(list(rows)) == 100 - 1 - most_steps
