from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from training.toy_data import SIZE, toy_data

from figureground.data.preprocess import Preprocess
from figureground.methods import METHODS
from figureground.training.optimiser import learning_rate
from figureground.training.sampling import environment_rows, step_rows
from figureground.training.settings import Settings
from figureground.workflows.benchmark import benchmark_of


def toy_benchmark(count=120, **columns):
    data = toy_data(count + 3, split=lambda row: "train" if row < count else "val", **columns)
    return benchmark_of(data, Preprocess(SIZE), val_share=0.2, seed=0)


@pytest.mark.parametrize("model", ["quick", "wrn-16-2"])
def test_the_paper_scale_is_the_published_schedule(model):
    paper = Settings(model=model, scale="paper").completed_for(toy_benchmark(160))
    assert (paper.optimiser, paper.momentum, paper.ties) == ("sgd", 0.9, "earliest")
    assert (paper.steps, paper.batch_size, paper.weight_decay) == (4000, 128, 1e-4)
    assert paper.validations == 4000 * 128 // 160  # one an epoch
    rates = [learning_rate(paper, step) for step in (0, 1499, 1500, 2999, 3000, 3999)]
    assert rates == pytest.approx([0.1, 0.1, 0.01, 0.01, 0.001, 0.001])


def test_milestones_and_warm_up_scale_with_the_steps():
    assert [learning_rate(Settings(steps=40), step) for step in (14, 15, 30)] == pytest.approx(
        [0.1, 0.01, 0.001]
    )
    swin = Settings(model="swin-t", scale="paper", steps=400).completed_for(toy_benchmark())
    rates = [learning_rate(swin, step) for step in (9, 19, 210)]
    assert rates == pytest.approx([0.5e-4, 1e-4, 0.5e-4])


@given(st.integers(1, 30), st.integers(1, 30), st.integers(1, 12), st.integers(0, 40))
def test_rows_cover_each_epoch_once_from_any_starting_step(first, second, each, start):
    parts = [np.arange(first), first + np.arange(second)]
    whole = np.stack(list(islice(step_rows(parts, 2 * each, seed=1), 60)))
    assert np.array_equal(next(step_rows(parts, 2 * each, seed=1, first_step=start)), whole[start])
    for rows, drawn in zip(parts, np.split(whole, 2, axis=1), strict=True):
        for epoch in drawn.flatten()[: 2 * len(rows)].reshape(2, -1):
            assert sorted(epoch) == list(rows)


def test_erm_does_not_give_a_rare_environment_half_of_each_batch():
    benchmark = toy_benchmark(environment=lambda row: "rare" if row < 6 else "common")
    assert list(map(len, environment_rows(benchmark, METHODS["erm"], 12))) == [120]
    assert list(map(len, environment_rows(benchmark, METHODS["vrex"], 12))) == [114, 6]
    assert list(map(len, environment_rows(toy_benchmark(), METHODS["erm"], 12))) == [60, 60]


def test_another_optimiser_brings_its_own_rates():
    chosen = Settings(optimiser="sgd", lr=0.05).completed_for(toy_benchmark())
    assert (chosen.lr, chosen.weight_decay) == (0.05, 1e-4)
