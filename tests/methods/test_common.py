"""What must hold for every method that trains on images, the documented outside one included."""

from pathlib import Path

import pytest
import torch
from planted_pairs import IMAGE_METHODS
from training.toy_data import SHORT, toy_data, weights_of

from figureground.data.preprocess import Preprocess
from figureground.models.run_folder import load_run
from figureground.training import checkpoint
from figureground.training.trainer import Trainer
from figureground.workflows.benchmark import benchmark_of
from figureground.workflows.train import train

EXAMPLE = Path(__file__).parents[2] / "examples" / "custom_method.py"
every_method = pytest.mark.parametrize(
    "method", [*IMAGE_METHODS, pytest.param(f"{EXAMPLE}:SpectralDecoupling", id="outside")]
)


@every_method
def test_learns_repeats_resumes_and_loads(method, device, tmp_path, monkeypatch):
    benchmark = benchmark_of(toy_data(), Preprocess(SHORT["size"]), val_share=0.25, seed=0)
    options = SHORT | {"method": method, "device": device, "size": None, "select": "last"}
    options["validations"] = 2
    unbroken = train(benchmark, out=tmp_path / "unbroken", **options)
    assert unbroken.results["accuracy"]["val"] > 0.9

    validation = benchmark.splits["val"]
    batch = validation.batch(torch.arange(len(validation)))
    right = load_run(unbroken)(batch.images).argmax(1) == batch.labels
    assert right.double().mean().item() == pytest.approx(unbroken.results["accuracy"]["val"])

    taken, step = [], Trainer.step

    def interrupted_once(self, number, batch):
        taken.append(number)
        if len(taken) == 20:
            raise KeyboardInterrupt
        return step(self, number, batch)

    monkeypatch.setattr(checkpoint.Checkpoints, "due", lambda self: True)
    monkeypatch.setattr(Trainer, "step", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        train(benchmark, out=tmp_path / "broken", **options)
    resumed = train(benchmark, out=tmp_path / "broken", **options)
    assert taken == [*range(20), *range(16, 32)]
    # Its first half repeats the seed, and its second half resumes.
    tolerance = 0 if device.type == "cpu" else 1e-4
    torch.testing.assert_close(
        weights_of(resumed), weights_of(unbroken), rtol=tolerance, atol=tolerance
    )
