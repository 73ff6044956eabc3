import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from figureground.studies import regression


def table(rows=60, seed=0):
    """Six small objectives and a large one, one-hot and so collinear, beside five metrics."""
    random = np.random.default_rng(seed)
    objectives = np.eye(7)[np.minimum(np.arange(rows) // 2, 6)]
    predictors = regression.standardise(np.hstack([objectives, random.normal(size=(rows, 5))]))
    targets = predictors @ random.normal(size=(12, 2)) + random.normal(size=(rows, 2)) + 3
    return predictors, targets


def with_statsmodels(predictors, target):
    found = sm.OLS(target, sm.add_constant(predictors)).fit().params
    return found[0], found[1:]


def with_scikit_learn(predictors, target):
    found = LinearRegression().fit(predictors, target)
    return found.intercept_, found.coef_


@pytest.mark.parametrize("resample", [regression.random_splits, regression.bootstrap])
@pytest.mark.parametrize(("first", "peer"), [(6, with_statsmodels), (0, with_scikit_learn)])
def test_every_fit_agrees_with_a_peer(resample, first, peer, monkeypatch):
    """Collinear columns go to scikit-learn, whose minimum norm also leaves the intercept out."""
    monkeypatch.setattr(regression, "CHUNK_NUMBERS", 2000)
    predictors, targets = table()
    predictors, uses = predictors[:, first:], resample(60, 50)
    fits = regression.fit(predictors, targets, uses)
    assert (uses[:, :12].reshape(50, 6, 2).sum(axis=2) == 0).any(), "no fit lacks an objective"
    for counts, coefficients, scores in zip(uses, fits.coefficients, fits.scores, strict=True):
        drawn, held = np.repeat(np.arange(60), counts), counts == 0
        for target, slopes, score in zip(targets.T, coefficients.T, scores, strict=True):
            intercept, expected = peer(predictors[drawn], target[drawn])
            assert slopes == pytest.approx(expected, abs=1e-7)
            predicted = intercept + predictors[held] @ expected
            assert score == pytest.approx(r2_score(target[held], predicted), abs=1e-7)


def test_the_bootstrap_gives_standard_errors_and_splits_give_half_of_them():
    random = np.random.default_rng(1)
    predictors = random.normal(size=(400, 3))
    target = predictors @ [1, 0.08, 0] + random.normal(size=400)
    theirs = sm.OLS(target, sm.add_constant(predictors)).fit(cov_type="HC0")
    resampled, split = (
        regression.fit(predictors, target[:, None], uses(400, 3000)).coefficients[..., 0]
        for uses in (regression.bootstrap, regression.random_splits)
    )
    assert resampled.std(axis=0) == pytest.approx(theirs.bse[1:], rel=0.06)
    assert split.std(axis=0) == pytest.approx(theirs.bse[1:] / 2, rel=0.06)
    assert regression.p_values(resampled) == pytest.approx(theirs.pvalues[1:], abs=0.03)
    fitted = regression.fitted_values(predictors, target[:, None])
    assert fitted[:, 0] == pytest.approx(theirs.fittedvalues)


def test_leaving_single_rows_out_gives_the_press_residuals():
    predictors, targets = table()
    predictors, target = predictors[:, 7:], targets[:, :1]
    uses = regression.leave_groups_out([str(row) for row in range(60)])
    predictions = regression.fit(predictors, target, uses).predictions
    press = sm.OLS(target[:, 0], sm.add_constant(predictors)).fit().get_influence().resid_press
    assert (target - predictions)[:, 0] == pytest.approx(press)
    expected = 1 - (press**2).mean() / target.var()
    assert regression.pooled_score(predictions, target) == pytest.approx([expected])


def test_only_held_out_groups_expose_a_predictor_that_names_the_group():
    random = np.random.default_rng(2)
    groups = np.repeat(np.arange(8), 10)
    predictors = np.eye(8)[groups]
    target = (random.normal(size=8)[groups] + 0.05 * random.normal(size=80))[:, None]
    split = regression.fit(predictors, target, regression.random_splits(80, 100))
    unseen = regression.fit(predictors, target, regression.leave_groups_out(groups))
    assert split.scores.mean() > 0.95
    assert regression.pooled_score(unseen.predictions, target) < 0


def test_splits_are_the_papers_and_paired():
    uses = regression.random_splits(170, 200)
    assert set(uses.sum(axis=1)) == {136}
    assert len(np.unique(uses, axis=0)) == 200
    assert np.array_equal(uses, regression.random_splits(170, 200))


@pytest.mark.filterwarnings("error")
def test_constant_columns_explain_nothing_and_have_no_score():
    constant, varied = np.full((30, 1), 0.1), np.arange(30.0)[:, None]
    uses = regression.random_splits(30, 20)
    fits = regression.fit(regression.standardise(constant), varied, uses)
    assert not fits.coefficients.any() and (fits.scores <= 0).all()
    assert np.isnan(regression.fit(varied, regression.standardise(constant), uses).scores).all()
