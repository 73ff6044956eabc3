from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score

from figureground.core.seeds import derive_seed
from figureground.measure.interventions import (
    GAINS,
    boost,
    find_rotation,
    move_centres,
    rotate,
    unit_importance,
)
from figureground.measure.interventions_sets import Representation, Sample
from figureground.measure.probe import draw_folds

CLASSES, ANCHORS, PARTNERS = 3, 90, 30
OBJECTS = 600


def planted(device="cpu", context=1.0, look=0.5, mixed=0):
    """Units 0 to 2 code the object's class, with its own `look` as noise; 3 to 5 the scene's.

    Then come `mixed` copies of their sum.
    """
    rng = np.random.default_rng(0)
    codes = np.eye(CLASSES)
    labels = np.arange(OBJECTS) % CLASSES
    things = codes[labels] + look * rng.normal(size=(OBJECTS, CLASSES))
    scenes = context * (codes[labels] + 0.3 * rng.normal(size=(OBJECTS, CLASSES)))

    def show(objects, backgrounds, blur=0.02):
        figures = things[objects] + blur * rng.normal(size=(*objects.shape, CLASSES))
        units = [figures, scenes[backgrounds], *[figures + scenes[backgrounds]] * mixed]
        features = torch.tensor(np.concatenate(units, -1))
        return Sample(features.float().to(device), labels[objects], objects)

    def head(features, truth):
        logits = features[:, :3].cpu().numpy() + np.array([0.05, 0, 0])
        return float((logits.argmax(1) == truth).mean())

    anchors = np.arange(ANCHORS)[:, None].repeat(PARTNERS, 1)
    partners, every = rng.integers(OBJECTS, size=anchors.shape), np.arange(OBJECTS)
    tests = {"bi": show(every, rng.permutation(every)), "od": show(every, every, blur=1.0)}
    return Representation(
        show(anchors, partners), show(partners, anchors), labels[:ANCHORS], tests, head
    )


def test_the_rotation_pairs_class_axes_with_the_axes_of_greatest_spread():
    centres = torch.tensor([[-3.0, 1, 0, 0], [3, 1, 0, 0], [0, -2, 0, 0]])
    spread = torch.tensor([[0.0, 0, 0, 5], [0, 0, 0, -5], [0, 0, 2, 0], [0, 0, -2, 0]])
    features, labels = centres[:, None] + spread, np.arange(3)[:, None].repeat(4, 1)
    rotation, expected = find_rotation(features, labels), torch.zeros(4, 4)
    expected[3, 0] = expected[2, 1] = 1
    torch.testing.assert_close(rotation, expected)
    moved = move_centres(features, labels, rotation)
    torch.testing.assert_close(moved, centres.flip(1)[:, None] + spread)


def test_rotation_entangles_a_factorized_code_and_costs_invariance(device):
    seen = planted(device, context=3, look=0.2)
    changes = rotate(seen, 0)
    # Many objects a background keep the objects' own noise out of the background's subspace.
    assert changes["published"]["factorization"].before > 0.95
    # Grouped by class, the scenes' own noise counts too, and 2 of its 3 axes are the classes'.
    noise, objects = 3 * (3 * 0.3) ** 2, 2 / 3 + 3 * 0.2**2
    assert changes["published"]["factorization_by_class"].before == pytest.approx(
        1 - 2 / 3 * noise / (noise + objects), abs=0.05
    )
    assert changes["published"]["factorization"].after < 0.4
    assert changes["published"]["factorization_moved"].after < 0.3
    for form in "published", "grouped", "label_free":
        assert changes[form]["bi"].before > 0.95
        assert changes[form]["bi"].after < 0.7


def test_the_label_free_form_never_reads_a_tests_labels_into_its_features():
    seen, given = planted(), []
    shuffled = {name: replace(t, labels=np.roll(t.labels, 1)) for name, t in seen.tests.items()}
    for tests in seen.tests, shuffled:
        rotate(replace(seen, tests=tests, head=lambda z, _: given.append(z) or 0.0), 0)
    assert len(given) == 8
    assert all(map(torch.equal, given[:4], given[4:]))


def test_importance_matches_a_literal_pca():
    centres = np.random.default_rng(1).normal(size=(50, 4)) @ np.triu(np.arange(16).reshape(4, 4))
    pca = PCA().fit(centres)
    expected = np.sqrt(pca.explained_variance_) @ np.abs(pca.components_)
    np.testing.assert_allclose(
        unit_importance(torch.tensor(centres)), expected / expected.mean(), atol=1e-6
    )


@pytest.fixture(scope="module")
def boosted():
    return boost(planted(look=0.3, mixed=2), 7500, 0)


def test_boosting_trades_the_two_tests_and_fades_with_the_gain(boosted):
    for by_favoured in boosted.values():
        background, foreground = by_favoured["background"], by_favoured["foreground"]
        assert background["bi"][0].effect < -0.02
        assert foreground["bi"][0].effect > 0  # the control is near the ceiling
        assert background["od"][0].effect > 0.02
        assert foreground["od"][0].effect < -0.02
        for by_gain in (*background.values(), *foreground.values()):
            assert abs(by_gain[-1].effect) < 0.01


def test_boosting_equals_refitting_scikit_learn_on_scaled_features(boosted):
    seen = planted(look=0.3, mixed=2)
    pooled = torch.cat([seen.by_object.features, seen.by_background.features]).flatten(0, 1)
    importance = unit_importance(seen.by_object.features.mean(1) / pooled.std(0, correction=0))
    test = seen.tests["od"]
    scored = (test.features - test.features.mean(0)) / test.features.std(0, correction=0)
    folds = draw_folds(test.labels, np.arange(OBJECTS), derive_seed(0, "folds"), 3)
    splitter = PredefinedSplit(folds.held_out.int().argmax(0))
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-9)
    for gain, change in zip(GAINS, boosted["published"]["foreground"]["od"], strict=True):
        for found, features in (change.before, scored), (change.after, scored * importance):
            expected = cross_val_score(peer, gain * features.double(), test.labels, cv=splitter)
            assert found == pytest.approx(expected.mean(), abs=0.002)


def test_grouped_folds_cannot_memorise_objects():
    rng, groups = np.random.default_rng(2), np.arange(240) // 10
    seen = planted()
    wide = torch.tensor(rng.normal(size=(24, 6)), dtype=torch.float32)[groups]
    tests = {"od": Sample(3 * wide, groups % 6, groups)}
    changes = rotate(replace(seen, tests=tests, head=None), 0)
    assert changes["published"]["od"].before > changes["grouped"]["od"].before + 0.3
    assert changes["label_free"]["od"].effect is None
