import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from figureground.measure.logistic import fit_logistic
from figureground.measure.probe import draw_folds


def sample(classes, noise=1.0, rows=240, width=10):
    rng = np.random.default_rng(classes)
    labels = rng.permutation(rows) % classes
    features = rng.normal(size=(classes, width))[labels] + noise * rng.normal(size=(rows, width))
    return 5 + features @ rng.normal(size=(width, width)) * np.geomspace(0.1, 3, width), labels


def optimum(c=1.0):
    return LogisticRegression(C=c, solver="newton-cholesky", tol=1e-10)


@pytest.mark.parametrize("noise", [0.1, 1.5])
def test_each_problem_reaches_scikit_learns_optimum(noise, device):
    features, labels = sample(4, noise)
    trains = np.arange(240) % 3 != np.arange(3)[:, None]
    strengths = np.array([1 / 4096, 1, 256])
    inputs = torch.tensor(features).to(device)
    fitted = fit_logistic(
        inputs, torch.tensor(labels), torch.tensor(trains), torch.tensor(1 / strengths)[:, None]
    )
    for beliefs, train, c in zip(fitted.logits(inputs).softmax(-1), trains, strengths, strict=True):
        expected = optimum(c).fit(features[train], labels[train]).predict_proba(features)
        np.testing.assert_allclose(beliefs.cpu(), expected, atol=3e-3)


def test_a_penalty_by_feature_equals_rescaling_it_from_any_start():
    features, labels = map(torch.tensor, sample(3))
    gains = torch.linspace(0.02, 2, 10)
    start = fit_logistic(features, labels, penalty=1e-3)
    fitted = fit_logistic(features, labels, penalty=gains**-2, start=start)
    expected = optimum().fit(features * gains, labels).predict_proba(features * gains)
    np.testing.assert_allclose(fitted.logits(features)[0].softmax(-1), expected, atol=1e-3)


@pytest.mark.parametrize("classes", [2, 5])
def test_cross_validation_matches_scikit_learn(classes):
    features, labels = sample(classes, noise=2)
    features, folds = features / 30, draw_folds(labels, np.arange(240), 3, 5)
    splitter = StratifiedKFold(5, shuffle=True, random_state=3)
    expected = cross_val_score(optimum(), features, labels, cv=splitter).mean()
    assert folds.accuracy(torch.tensor(features)) == pytest.approx(expected)


def test_a_class_absent_from_training_and_dead_features_are_harmless():
    features, labels = map(torch.tensor, sample(3, noise=0.1))
    features[:, :4] = 7
    predicted = fit_logistic(features, labels, (labels != 2)[None]).predict(features)[0]
    assert (predicted == labels)[labels != 2].all()
    assert (predicted != 2).all()
