"""Seen and unseen accuracy, the bias sweep and cross-prediction, against brute force."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch.nn.functional import one_hot

from figureground.data.feature_split import FeatureSplit
from figureground.measure.compositional import Choices
from figureground.measure.cross_prediction import cross_prediction

SEEN = torch.eye(3, dtype=torch.bool)


def choices(scores, pairs):
    return Choices.of(lambda given: given, FeatureSplit(scores, pairs % 3, pairs // 3), SEEN)


def test_reading_the_object_off_the_colour_scores_100_0_and_0():
    pairs = torch.arange(9)
    found = choices(one_hot(pairs // 3 * 4, 9).float().view(9, 3, 3), pairs)
    assert found.accuracies() == {
        "seen": 1, "unseen": 0, "harmonic_mean": 0, "seen_attribute": 1, "seen_object": 1,
        "unseen_attribute": 1, "unseen_object": 0,
    }  # fmt: skip
    assert found.object_accuracy() == pytest.approx(1 / 3)


def test_without_unseen_images_the_mean_is_the_seen_accuracy_and_nothing_is_swept():
    scores = one_hot(torch.tensor([0, 4, 0, 0]), 9).float()
    scores[:, 1] = 5  # no candidate, as no image shows it
    found = choices(scores.view(4, 3, 3), torch.tensor([0, 4, 8, 8]))
    assert found.accuracies()["harmonic_mean"] == found.accuracies()["seen"] == 0.5
    assert "unseen" not in found.accuracies() and found.sweep() is None


@given(st.integers(0, 1000))
def test_the_sweep_equals_trying_every_bias(seed):
    generator = torch.Generator().manual_seed(seed)
    pairs = torch.cat([torch.arange(8), torch.randint(8, (70,), generator=generator)])
    # Quarter steps make many gaps equal, and the small term keeps candidates apart.
    scores = torch.randint(12, (78, 9), generator=generator) / 4 + torch.arange(9) / 1024
    scores += one_hot(pairs, 9)
    found, is_seen = choices(scores.view(-1, 3, 3), pairs), SEEN.flatten()[pairs]
    sweep = found.sweep()

    def brute(bias):
        right = (scores.double() + bias * ~SEEN.flatten()).argmax(1) == pairs
        return right[is_seen].double().mean().item(), right[~is_seen].double().mean().item()

    tried = np.array([brute(bias) for bias in sweep.biases.clip(-100) + 1e-6])
    np.testing.assert_allclose(np.stack([sweep.seen, sweep.unseen], 1), tried)
    assert (np.diff(sweep.seen) <= 0).all() and (np.diff(sweep.unseen) >= 0).all()
    assert (found.accuracies()["seen"], found.accuracies()["unseen"]) == pytest.approx(brute(0))
    means = 2 * tried.prod(1) / tried.sum(1)
    assert sweep.summary()["harmonic_mean"] == pytest.approx(means.max())
    assert sweep.summary()["area"] == pytest.approx(-np.trapezoid(tried[:, 1], tried[:, 0]))


def test_cross_prediction_equals_scikit_learn_and_shows_a_planted_leak():
    generator = torch.Generator().manual_seed(0)
    labels = torch.randint(3, (600, 2), generator=generator)
    codes = torch.randn(600, 2, 7, generator=generator)
    codes[..., :3] += 4 * one_hot(labels, 3)
    codes[:, 0, 3:6] += 2 * one_hot(labels[:, 1], 3)
    codes[..., 6] = 0  # a dead unit
    found = cross_prediction((codes[:400], labels[:400]), (codes[400:], labels[400:]))
    for code, label in np.ndindex(2, 2):
        peer = make_pipeline(StandardScaler(), LogisticRegression())
        peer.fit(codes[:400, code], labels[:400, label])
        expected = peer.score(codes[400:, code], labels[400:, label])
        assert found[code, label] == pytest.approx(expected, abs=0.011)
    assert found.diagonal().min() > 0.95 and found[0, 1] > 0.75 and found[1, 0] < 0.45
