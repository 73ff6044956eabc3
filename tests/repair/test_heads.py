import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import one_hot

from figureground.measure.intervals import Estimate
from figureground.models.repaired import UNTOUCHED, Finder, Head, Layout, Repaired
from figureground.repair.assessment import judge
from figureground.repair.controls import _by_group
from figureground.repair.features import Features
from figureground.repair.heads import Lesson
from figureground.repair.result import Standing, WorstClass


def test_a_penalised_head_is_logistic_regression(device):
    from sklearn.linear_model import LogisticRegression

    generator = torch.Generator().manual_seed(0)
    labels = torch.arange(600) % 3
    features = torch.randn(600, 6, generator=generator) + one_hot(labels, 6)
    cache = Features(*(x.to(device) for x in (features, torch.zeros(600, 3), labels, labels)))
    blank = Head(6, 3, on_original=False).to(device)
    lesson = Lesson("", blank, lambda x: x, lambda c: one_hot(c.labels, 3) > 0)
    peer = LogisticRegression(C=1 / (0.1 * 600)).fit(features, labels)
    assert np.allclose(lesson.fit(cache, 0.1, 0).weight.detach().cpu(), peer.coef_, atol=0.02)


def test_balanced_groups_weigh_the_same():
    labels, scenes = torch.tensor([[0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1]])
    weights = _by_group(Features(labels, labels, labels, scenes))
    assert weights.tolist() == pytest.approx([1 / 3, 1 / 3, 1 / 3, 1, 1 / 2, 1 / 2])


def test_a_finder_pools_inside_and_outside_the_object():
    finder, maps = Finder(2), torch.zeros(1, 2, 4, 4)
    finder.weight.data[0] = 1
    maps[0, 1] = 3
    maps[0, :, :2, :2] = torch.tensor([1.0, 7.0]).view(2, 1, 1)
    assert finder(maps)[0].tolist() == pytest.approx([1, 7, 0, 3], abs=0.02)


def test_sharing_out_keeps_other_outputs_and_ratios_within_a_label():
    cells = [1, UNTOUCHED, 0, 1, UNTOUCHED]
    layout = Layout(
        original="", layers=[], cell_of_output=cells, scene_of_cell=[0, 1], scenes=["a", "b"],
        mean=[0], std=[1],
    )  # fmt: skip
    before, wanted = torch.tensor([[0.1, 0.15, 0.2, 0.3, 0.25]]), torch.tensor([[0.9, 0.1]])
    after = Repaired(layout, nn.Identity()).share_out(before.log() + 3, wanted.log() - 1)
    assert after.softmax(1)[0].tolist() == pytest.approx([0.015, 0.15, 0.54, 0.045, 0.25])


UP, FLAT, DOWN = (Estimate(value=x, low=x - 0.05, high=x + 0.05) for x in (0.1, 0.04, -0.1))


@pytest.mark.parametrize(
    ("swapped", "plain", "worst", "sound", "outcome"),
    [
        (UP, FLAT, FLAT, True, "better"),
        (UP, DOWN, FLAT, True, "trade"),
        (UP, FLAT, DOWN, True, "trade"),
        (FLAT, UP, FLAT, True, "no_better"),
        (FLAT, DOWN, FLAT, True, "worse"),
        (DOWN, FLAT, FLAT, True, "worse"),
        (UP, UP, UP, False, "unknown"),
    ],
)
def test_the_outcome(swapped, plain, worst, sound, outcome):
    change = dict.fromkeys(["object_disambiguation", "trade_off_mean"], FLAT)
    change |= {"background_invariance": swapped, "original": plain}
    worst_class = WorstClass(label="", accuracy=UP, change=worst)
    after = Standing(figures={}, change=change, worst_class=worst_class, worst_group=None)
    assert judge(after, sound) == outcome
