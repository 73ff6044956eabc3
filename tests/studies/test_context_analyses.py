from dataclasses import replace

import numpy as np
import pytest
from populations import altered, frontier, published_tables, seeds_of, with_fusion

from figureground.recipes import build_recipe
from figureground.studies import regression
from figureground.studies.analyses import find_analysis
from figureground.studies.analyses.scatter import frontier as frontier_of
from figureground.studies.population import Population
from figureground.studies.published.context import BI, COLOR, ID, OD, SCENE, SYNTHETIC

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ANALYSES = [
    *("accuracy", "samples", "dissimilarity", "trade-off", "graded", "regression", "weighting"),
    *("mixing", "training-size", "swin", "pseudo-masks"),
]


def tables_of(analysis, population):
    return {table.name: table for table in find_analysis(analysis)(population).tables}


def own_study(data):
    (lone,) = seeds_of(data, "erm", {ID: [0.5], "validation": [np.nan]})
    done, lost = seeds_of(data, "mine", {ID: [0.25, 0.75]})
    (gone,) = seeds_of(data, "irm", {ID: [0.9]})
    return Population([lone, done, replace(lost, error="!"), replace(gone, error="!")])


def test_one_seed_has_no_spread_and_failed_jobs_stay_in_the_counts():
    (table,) = tables_of("accuracy", own_study("pets")).values()
    assert table.header == ["Configuration", "Models", "ID"]
    assert table.rows == [
        ["erm", "1", "50.00"],
        ["mine", "1 (1 failed)", "25.00"],
        ["irm", "0 (1 failed)", "–"],
    ]


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_study_without_the_measures_gets_no_verdict(analysis):
    assert find_analysis(analysis)(own_study("pets")).findings == []
    findings = find_analysis(analysis)(own_study(SCENE)).findings
    assert {finding.verdict for finding in findings} <= {"not_tested"}


def test_runs_with_the_published_means_and_spreads_print_as_published():
    tables = tables_of("accuracy", published_tables(COLOR))
    for name, methods in (f"table-2-{COLOR}", 3), (f"table-3-{COLOR}", 6):
        ours, published = tables[name].rows[::2], tables[name].rows[1::2]
        assert len(ours) == methods
        assert [row[2:] for row in ours] == [row[2:] for row in published]
    assert tables[f"table-2-{COLOR}"].rows[0][3::5] == ["87.15 ± 0.40", "0.012 ± 0.013"]


def test_the_frontier_has_the_configurations_that_none_beats_on_both():
    points = {"a": (0.1, 0.9), "b": (0.3, 0.5), "c": (0.4, 0.6), "d": (0.4, 0.2), "e": (0.8, 0.1)}
    rows = [seeds_of(SCENE, name, {BI: [x], OD: [y]})[0] for name, (x, y) in points.items()]
    assert list(frontier_of(Population(rows))) == ["a", "c", "e"]


def test_fusions_dial_is_drawn_beside_the_frontier():
    section = find_analysis("trade-off")(with_fusion(frontier(SCENE, 1)))
    lines = {line.get_label(): line for line in section.figures[0].drawing.axes[0].lines}
    assert lines["fusion's dial"].get_xdata() == pytest.approx([80, 72.5, 65, 57.5, 50])
    assert lines["frontier"].get_xdata().max() < 70
    count = len(lines["frontier"].get_xdata())
    assert f"for {count} of the frontier's {count} " in section.text[1]


def test_the_regression_says_which_models_it_has(monkeypatch):
    for resample in regression.random_splits, regression.bootstrap:
        monkeypatch.setattr(resample, "__defaults__", (100, 0))
    population = altered(frontier(COLOR, 3), [BI], lambda *_: 0.15, mix=0.0)
    population = altered(population, ["rsa_1"], lambda *_: np.nan, mix=0.5, seed=0)
    section = find_analysis("regression")(with_fusion(population))
    for words in "47 models and up to 21", "are dropped: 3", "missing value: 1", "overfit":
        assert words in section.text[1]
    assert all("47 models are few" in finding.ours for finding in section.findings)
    assert section.tables[1].rows[-1][0] == "dropped models kept"


def test_samples_come_from_each_split():
    benchmark, population = build_recipe(SYNTHETIC), own_study(SYNTHETIC)
    population = replace(population, benchmarks={population.rows[0].job: benchmark})
    (figure,) = find_analysis("samples")(population).figures
    assert len(figure.drawing.axes) == 4
    for axes in figure.drawing.axes[:3]:
        names = [text.get_text() for text in axes.get_xticklabels()]
        assert names == ["low"] * 5 + ["high"] * 5
    objects = figure.drawing.axes[2].images[0].get_array()[0]
    assert objects[:60].mean() < objects[60:].mean() - 0.1


def test_heat_maps_are_sorted_by_label():
    labels = np.array([3, 0, 2, 1, 0, 3, 1, 2])
    arrays = {"dissimilarity": 1.0 * (labels[:, None] != labels), "dissimilarity_labels": labels}
    population = Population([replace(own_study("pets").rows[0], arrays=arrays)])
    (figure,) = find_analysis("dissimilarity")(population).figures
    for axes in figure.drawing.axes:
        assert np.array_equal(axes.images[0].get_array(), 1 - np.kron(np.eye(4), np.ones((2, 2))))
