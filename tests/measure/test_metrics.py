import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.special import rel_entr, softmax

from figureground.measure import components
from figureground.measure.components import FeatureTable
from figureground.measure.geometry import Geometry
from figureground.measure.layer_metrics import _default_design
from figureground.measure.probe import probe_accuracy
from figureground.measure.rsa import rsa_correlation
from figureground.measure.weighting import (
    Weighting,
    disagreement,
    kl_divergence,
    squared_difference,
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def clusters(rng, labels, noise, width=12):
    return np.eye(width)[labels] + noise * rng.normal(size=(len(labels), width))


def test_components_match_scikit_learn(rng, monkeypatch):
    from sklearn.decomposition import PCA

    monkeypatch.setattr(components, "BLOCK_VALUES", 7 * 300)
    features = 50 + rng.normal(size=(40, 300)) * np.linspace(3, 0.1, 300)
    table = FeatureTable(300)
    for part in torch.tensor(features).split(16):
        table.append(part)
    expected = PCA(10, svd_solver="full").fit_transform(features)
    np.testing.assert_allclose(table.scores(10).abs(), np.abs(expected), atol=5e-3)


def test_rsa_matches_the_full_matrices(rng):
    from rsatoolbox.data import Dataset
    from rsatoolbox.rdm import calc_rdm

    labels = rng.choice(5, 80, p=[0.5, 0.2, 0.1, 0.1, 0.1])
    features = clusters(rng, labels, 0.4)
    distances = calc_rdm(Dataset(features), method="euclidean").get_matrices()[0]
    np.testing.assert_allclose(distances, cdist(features, features, "sqeuclidean") / 12, atol=1e-9)
    expected = np.corrcoef(distances.ravel(), (labels[:, None] != labels).ravel())[0, 1]
    assert rsa_correlation(features, labels) == pytest.approx(expected)


def test_rsa_on_planted_features(rng):
    labels = np.arange(600) % 6
    assert rsa_correlation(clusters(rng, labels, 0), labels) == pytest.approx(1)
    assert abs(rsa_correlation(rng.normal(size=(600, 12)), labels)) < 0.06
    assert rsa_correlation(np.ones((600, 12)), labels) is None


def test_probe_matches_a_literal_logistic_regression(rng):
    from sklearn.model_selection import StratifiedKFold

    labels = np.arange(120) % 4
    features = clusters(rng, labels, 0.7) * np.geomspace(0.01, 100, 12)
    scored = torch.tensor((features - features.mean(0)) / features.std(0))
    targets, accuracies = torch.tensor(labels), []
    for train, test in StratifiedKFold(3, shuffle=True, random_state=5).split(features, labels):
        head = torch.nn.Linear(12, 4).double()
        optimiser = torch.optim.SGD(head.parameters(), 0.005, momentum=0.9)
        for _ in range(600):
            optimiser.zero_grad()
            error = torch.nn.functional.cross_entropy(head(scored[train]), targets[train])
            (len(train) * error + head.weight.square().sum() / 2).backward()
            optimiser.step()
        accuracies.append((head(scored[test]).argmax(1) == targets[test]).double().mean())
    found = probe_accuracy(features, labels, np.arange(120), seed=5)
    assert found == pytest.approx(np.mean(accuracies), abs=0.01)


def test_probe_on_planted_features(rng):
    labels, alone = np.arange(300) % 6, np.arange(300)
    assert probe_accuracy(clusters(rng, labels, 0.05), labels, alone, 0) == 1
    # Objects and their backgrounds share a code, so only the pair can be named.
    assert probe_accuracy(clusters(rng, labels % 3, 0.05), labels, alone, 0) == pytest.approx(
        0.5, abs=0.08
    )
    assert probe_accuracy(clusters(rng, labels, 0.05)[:12], labels[:12], alone[:12], 0) is None


def test_probe_cannot_memorise_groups(rng):
    groups = np.arange(400) // 10
    features, labels = rng.normal(size=(40, 60))[groups], groups % 2
    assert probe_accuracy(features, labels, np.arange(400), 0) == 1
    assert probe_accuracy(features, labels, groups, 0) < 0.7


def factorization(groups, device="cpu"):
    geometry, parts = Geometry(len(groups)), torch.tensor(groups).float().to(device).split(7)
    for step in geometry.observe, geometry.project:
        for part in parts:
            step(part)
    return geometry.factorization()


@pytest.mark.parametrize("width", [12, 200])
def test_geometry_matches_the_literal_formula(rng, width, device):
    groups = rng.normal(size=(30, 1, width)) * 0.7 ** np.arange(width) * 9
    groups = 20 + groups + rng.normal(size=(30, 10, width)) * 0.4
    centres = groups.mean(1)
    residuals = (groups - centres[:, None]).reshape(-1, width)
    within = residuals.T @ residuals / len(residuals)
    _, singular, axes = np.linalg.svd(centres - centres.mean(0), full_matrices=False)
    subspace = axes[: np.argmax(np.cumsum(singular**2) > 0.99 * (singular**2).sum()) + 1].T
    expected = 1 - np.trace(subspace.T @ within @ subspace) / np.trace(within)
    assert factorization(groups, device) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("degrees", [0, 30, 90])
def test_geometry_reads_a_planted_angle(rng, degrees):
    angle = np.radians(degrees)
    objects = rng.normal(size=(40, 10, 1))
    objects -= objects.mean(1, keepdims=True)
    groups = rng.normal(size=(40, 1, 1)) * [1, 0, 0] + objects * [np.cos(angle), np.sin(angle), 0]
    assert factorization(groups) == pytest.approx(np.sin(angle) ** 2, abs=1e-5)


def test_geometry_of_features_blind_to_the_object_is_undefined(rng):
    assert factorization(rng.normal(size=(8, 1, 5)).repeat(10, 1)) is None


def test_weighting_matches_the_literal_formulas(rng):
    triple = rng.normal(size=(3, 50, 6)) * 3
    p, p_object, p_background = softmax(triple, -1)
    expected = {
        squared_difference: ((triple[0] - triple[1]) ** 2 - (triple[0] - triple[2]) ** 2).mean(),
        kl_divergence: (rel_entr(p, p_object) - rel_entr(p, p_background)).sum(1).mean(),
        disagreement: (p * (np.log(p) - p_object) - p * (np.log(p) - p_background)).sum(1).mean(),
    }
    for distance, value in expected.items():
        weighting = Weighting(distance)
        for part in torch.tensor(triple).split(16, dim=1):
            weighting.add(*part)
        assert weighting.score() == pytest.approx(value)


def test_weighting_reads_planted_weights(rng):
    one, two, here, there = torch.tensor(rng.normal(size=(4, 5000, 4)))
    weighting = Weighting(squared_difference)
    weighting.add(3 * one + here, 3 * two + here, 3 * one + there)
    assert weighting.score() == pytest.approx(2 * (9 - 1), rel=0.03)
    assert weighting.object_share() == pytest.approx(0.9, abs=0.005)


def test_small_data_gives_up_objects_before_backgrounds():
    for images in range(16, 3000, 7):
        anchors, objects, swaps = _default_design(images)
        assert anchors * (objects + swaps) < 2 * images
        assert 1 <= swaps <= objects / 2
        assert anchors == 200 or objects == 3
    assert _default_design(1600) == (200, 10, 5)
