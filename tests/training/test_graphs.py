"""CUDA graphs against the same steps taken one kernel at a time."""

import pytest
import torch
from planted_pairs import IMAGE_METHODS
from training.toy_data import SIZE, toy_data

from figureground.data.preprocess import Preprocess
from figureground.methods import METHODS
from figureground.training.isolation import isolated
from figureground.training.loop import Job
from figureground.training.sampling import batches, step_rows
from figureground.training.settings import Settings
from figureground.workflows.benchmark import benchmark_of

pytestmark = pytest.mark.gpu
STEPS = 16


def after_steps(name, cuda_graphs, **settings):
    device = torch.device("cuda", 0)
    kind = METHODS[name]
    # Long enough on either side of the warm-up for a capture and some replays.
    own = kind.Settings(**{"warm_up": 0.5} if "warm_up" in kind.Settings.model_fields else {})
    settings = Settings(
        steps=STEPS, batch_size=12, lr=0.01, decay="linear", cuda_graphs=cuda_graphs, **settings
    )
    benchmark = benchmark_of(toy_data(), Preprocess(SIZE), val_share=0.2, seed=0)
    job = Job(benchmark, kind, own, settings, device)
    with isolated(device):
        trainer = job.trainer()
        assert trainer.execution.cuda_graphs == cuda_graphs
        rows = step_rows(job.environment_rows(), settings.batch_size, seed=0)
        splits = {name: split.to(device) for name, split in benchmark.splits.items()}
        stream = batches(trainer.method.prepare(splits, SIZE)["train"], rows, with_masks=True)
        losses = [trainer.step(step, next(stream)).item() for step in range(STEPS)]
    return {"losses": torch.tensor(losses)} | trainer.state()


@pytest.mark.parametrize("name", IMAGE_METHODS)
@pytest.mark.parametrize(
    "settings",
    [{"optimiser": "muon"}, {"model": "wrn-16-2", "precision": "fp32"}, {"optimiser": "adamw"}],
    ids=["muon", "wrn-fp32", "adamw"],
)
def test_replayed_steps_equal_eager_steps(name, settings):
    replayed, eager = (after_steps(name, graphs, **settings) for graphs in (True, False))
    torch.testing.assert_close(replayed, eager, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", ["erm", "mldg"])
def test_a_compiled_network_is_captured_too(name):
    replayed, eager = (after_steps(name, graphs, compile=True) for graphs in (True, False))
    torch.testing.assert_close(replayed, eager, rtol=1e-3, atol=1e-4)
