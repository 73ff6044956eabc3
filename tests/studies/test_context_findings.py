"""Each finding must hold where it is planted, and fail once any one of its parts is broken."""

from dataclasses import replace

import numpy as np
import pytest
from populations import (
    altered,
    frontier,
    joined,
    published_masks,
    published_sizes,
    published_tables,
    scrambled,
    shifted,
    with_fusion,
)
from scipy import stats

from figureground.report.study_parts import Section
from figureground.studies import regression
from figureground.studies.analyses import find_analysis
from figureground.studies.analyses.predictor_sets import FACTORIZATION, WEIGHTING
from figureground.studies.judging import change, correlation, difference
from figureground.studies.published import every_finding
from figureground.studies.published.context import AVG, BI, COLOR, ID, OD, SCENE, SYNTHETIC
from figureground.studies.published.context_claims import CLAIMS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

color, scene = frontier(COLOR), frontier(SCENE)
color_tables, scene_tables = published_tables(COLOR), published_tables(SCENE)
ANALYSIS_OF = {
    "trade-off": "1",
    "accuracy": "2 3 4",
    "graded": "5",
    "training-size": "6 18",
    "swin": "7",
    "regression": "8 9 19a",
    "weighting": "10",
    "mixing": "13 14 15 16",
    "pseudo-masks": "17",
}


def sizes(*levels):
    shares = zip((0.25, 0.5, 1.0), levels, strict=True)
    return joined(*(frontier(SCENE, 2, level, train_share=share) for share, level in shares))


def networks(gain):
    return joined(scene, frontier(SCENE, 2, gain, model="swin-t"))


def as_bi(values, _):
    return values[BI]


def failed(population, method):
    rows = [
        replace(row, error="diverged") if row.options["method"] == method else row
        for row in population.rows
    ]
    return replace(population, rows=rows)


HOLDS = [
    # The paper's own tables meet the rules that they can be put to.
    ("2", joined(color_tables, scene_tables)),
    ("3", color_tables),
    ("4", scene_tables),
    ("14", color_tables),
    ("15", scene_tables),
    ("16", joined(color_tables, scene_tables)),
    ("17", published_masks()),
    ("18", published_sizes()),
    ("1", with_fusion(scene)),
    ("1", joined(scene, frontier(SCENE, level=-0.25, train_share=0.25))),
    ("5", scene),
    ("6", sizes(-0.1, -0.03, 0)),
    ("7", networks(0.1)),
    ("8", with_fusion(scene)),
    ("9", color),
    ("9", scrambled(frontier(SYNTHETIC), BI)),
    ("19a", scene),
    ("10", joined(color, scene)),
    ("13", joined(color, scene)),
]
FAILS = [
    ("1", scrambled(scene, OD)),
    ("1", joined(color, scrambled(scene, OD))),
    ("2", shifted(color_tables, BI, 0.5)),
    ("2", shifted(color_tables, OD, -0.09)),
    ("2", shifted(scene_tables, OD, -0.04)),
    ("3", shifted(color_tables, BI, -0.03, method="irm")),
    ("3", shifted(color_tables, OD, 0.03, method="fish")),
    ("3", failed(shifted(color_tables, OD, 0.03, method="fish"), "irm")),
    ("4", shifted(scene_tables, BI, 0.03, method="fish")),
    ("4", shifted(scene_tables, OD, 0.01, method="vrex")),
    ("5", shifted(scene, "severity_4", 0.02)),
    ("5", shifted(scene, "p_co_0.3", 0.05)),
    ("5", altered(scene, ["severity_5"], lambda values, _: values[BI] - 0.25)),
    ("6", sizes(-0.1, -0.08, 0)),
    ("6", sizes(-0.1, 0, 0)),
    ("6", altered(sizes(-0.1, -0.03, 0), [OD], as_bi, train_share=0.5)),
    ("7", networks(0.01)),
    ("7", altered(networks(0.1), [OD], as_bi, model="swin-t")),
    ("8", scrambled(scene, *FACTORIZATION)),
    ("8", scrambled(scene, *WEIGHTING)),
    ("8", altered(scene, [ID], lambda values, _: values[AVG])),
    ("9", scrambled(scene, OD)),
    ("9", scrambled(scene, AVG)),
    ("19a", scrambled(scene, "fbps_output_kl", "fbps_2", "fbps_3")),
    # A configuration that is off on its own is learnt from its other seeds, and only so.
    ("19a", shifted(scene, OD, -0.3, method="irm")),
    ("10", altered(scene, ["fbps_3"], lambda values, name: -values[name])),
    ("10", altered(scene, [AVG], as_bi)),
    ("13", altered(scene, [AVG], as_bi)),
    ("13", altered(color, [AVG], lambda values, _: values["fbps_3"])),
    ("13", altered(scene, [OD], as_bi)),
    ("14", shifted(color_tables, BI, -0.1, method="augment")),
    ("14", shifted(color_tables, AVG, -0.03, method="augment")),
    ("14", shifted(color_tables, OD, 0.04, method="augment")),
    ("15", shifted(scene_tables, BI, -0.02, method="augment")),
    ("15", shifted(scene_tables, OD, 0.015, method="erm")),
    ("16", shifted(color_tables, "fbps_3", 0.01, method="fish")),
    ("16", shifted(scene_tables, "probe_3", 0.04, method="erm")),
    ("17", shifted(published_masks(), OD, -0.02, pseudo_masks="best-proposal")),
    ("18", shifted(published_sizes(), AVG, 0.02, method="augment", train_share=1.0)),
    ("18", shifted(published_sizes(), AVG, 0.02, method="fish")),
    # Every mean is as published, but the seeds now differ far more than the methods.
    (
        "15",
        altered(scene_tables, [OD], lambda values, _: 20 * values[OD] - 19 * 0.7193, method="erm"),
    ),
]
NOT_TESTED = [
    *((key, scene.where(seed=0)) for key in ("2", "4", "8", "13", "15", "16", "18")),
    *((key, scene.where(method="erm")) for key in ("1", "5", "6", "7", "9", "10", "17", "19a")),
    ("3", failed(color_tables, "irm")),
    ("2", joined(scene_tables, frontier(SCENE, lr=0.5))),  # which ERM is meant?
    ("7", replace(networks(0.1), scale="quick")),
    ("17", replace(published_masks(), scale="quick")),
    ("19a", altered(scene, ["fbps_output_kl"], lambda *_: np.nan)),
]
CASES = [
    pytest.param(key, population, verdict, id=f"{key}-{verdict}")
    for verdict, cases in {"holds": HOLDS, "fails": FAILS, "not_tested": NOT_TESTED}.items()
    for key, population in cases
]


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    for resample in regression.random_splits, regression.bootstrap:
        monkeypatch.setattr(resample, "__defaults__", (200, 0))


def findings_of(key, population):
    analysis = next(name for name, keys in ANALYSIS_OF.items() if key in keys.split())
    findings = find_analysis(analysis)(population).findings
    return [finding for finding in findings if finding.key == f"context-{key}"]


@pytest.mark.parametrize(("key", "population", "verdict"), CASES)
def test_verdict(key, population, verdict):
    (finding,) = findings_of(key, population)
    assert finding.verdict == verdict, finding.ours
    assert finding.rule and finding.published and "nan" not in finding.ours


@pytest.mark.parametrize(
    ("key", "other"), [("3", scene), ("4", color), ("14", scene), ("15", color)]
)
def test_a_finding_about_one_data_set_is_not_judged_on_another(key, other):
    assert findings_of(key, other) == []


def test_each_data_set_has_its_part():
    (finding,) = findings_of("2", joined(color_tables, shifted(scene_tables, OD, -0.1)))
    first, second = finding.ours.splitlines()
    assert first.startswith("color-object (holds)") and second.startswith("scene-object (fails)")
    assert second.endswith("Not met: OD near ID.")


def test_every_finding_completes_only_the_papers_that_a_study_tests():
    own = replace(CLAIMS["context-1"].judged(True, ""), key="mine-1")
    assert every_finding([Section("", findings=[own])]) == [own]
    tested = CLAIMS["context-10"].judged(False, "")
    findings = every_finding([Section("", findings=[own, tested])])
    assert [finding.key for finding in findings] == [*CLAIMS, "mine-1"]
    assert findings[9] == tested
    assert findings[6].verdict == "not_tested" and "study swin" in findings[6].ours


def test_effects_agree_with_scipy():
    first, second, few = np.split(np.random.default_rng(0).normal(size=19), [8, 16])
    for ours, theirs in (
        (difference(first, 3 * few), stats.ttest_ind(first, 3 * few, equal_var=False)),
        (change(first, second), stats.ttest_rel(first, second)),
        (correlation(first, second), stats.pearsonr(first, second)),
    ):
        assert ours.p == pytest.approx(theirs.pvalue / 2)
        assert np.sign(ours.size) == np.sign(theirs.statistic)
    lone = difference([1.0, np.nan], first)
    assert not (lone.testable or lone.rises or lone.falls)
