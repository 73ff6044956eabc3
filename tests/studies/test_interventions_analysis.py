import numpy as np
import pytest
from scipy.stats import ttest_rel

from figureground.report.study_cells import p_value
from figureground.studies.analyses import find_analysis
from figureground.studies.analyses.interventions_findings import findings
from figureground.studies.population import Population, Row

FADING = np.array([1, 0.4, 0.1, 0, 0, 0]) / 100
SIGNS = {"background_bi": -1, "background_od": 1, "foreground_bi": 1, "foreground_od": -1}


def population(data="scene-object", seeds=6, **changed):
    """As published, except for the `changed` columns."""
    rng, rows = np.random.default_rng(0), []
    od = (0.9, 0.95) if data == "scene-object" else (0.995, 0.995)
    values = {
        f"rotation_{form}_{quantity}_{when}": value
        for form in ("published", "grouped", "label_free")
        for quantity, pair in {"factorization": (0.6, 0.1), "bi": (0.5, 0.497), "od": od}.items()
        for when, value in zip(("before", "after"), pair, strict=True)
    } | {
        f"boost_{form}_{name}_by_gain": sign * FADING
        for form in ("published", "grouped")
        for name, sign in SIGNS.items()
    }
    for seed in range(seeds):
        # Models differ in BI by far more than the effect, so only a paired test finds it.
        noisy = {
            name: value
            + rng.normal(0, 0.001, np.shape(value))
            + 0.03 * seed * ("bi_" in name and "rot" in name)
            for name, value in (values | changed).items()
        }
        arrays = {name: noisy.pop(name) for name in values if name.endswith("by_gain")}
        rows.append(Row(str(seed), {"data": data, "method": "erm"}, "erm", noisy, arrays))
    return Population(rows)


@pytest.mark.parametrize(
    ("options", "failing"),
    [
        ({}, []),
        ({"data": "color-object"}, []),
        ({"data": "color-object", "rotation_published_od_after": 0.9}, ["11"]),
        ({"rotation_published_factorization_after": 0.5}, ["11"]),
        ({"rotation_published_bi_after": 0.51}, ["11"]),
        ({"rotation_published_od_after": 0.89}, ["11"]),
        ({"boost_published_foreground_od_by_gain": FADING}, ["12"]),
        ({"boost_published_foreground_od_by_gain": -FADING - [0, 0, 0, 0, 0, 0.1]}, ["12"]),
        ({"rotation_label_free_od_after": 0.1}, ["19b"]),
        ({"boost_grouped_background_bi_by_gain": FADING}, ["19b"]),
    ],
)
def test_verdicts_follow_the_results(options, failing):
    found = findings(population(**options).by("data"))
    assert {each.key: each.verdict for each in found} == {
        f"context-{key}": "fails" if key in failing else "holds" for key in ("11", "12", "19b")
    }


def test_too_few_models_are_not_tested():
    failed = Population([Row("job", {"data": "scene-object"}, "erm", error="out of memory")])
    for found in (
        findings(population(seeds=2).by("data")),
        find_analysis("interventions")(failed).findings,
    ):
        assert [each.verdict for each in found] == ["not_tested"] * 3
        assert "needs 3 models" in found[0].ours


def test_the_table_gives_scipys_paired_test_beside_the_published_figure():
    models = population(seeds=3)
    section = find_analysis("interventions")(models)
    row = next(row for row in section.tables[0].rows if row[1:3] == ["published", "BI"])
    after, before = (models.column(f"rotation_published_bi_{when}") for when in ("after", "before"))
    assert p_value(ttest_rel(after, before, alternative="less").pvalue) in row[5]
    assert row[-1] == "−18.24%"
    heights = [bar.get_height() for bar in section.figures[0].drawing.axes[2].patches]
    assert heights == pytest.approx([-1, 1, 1, -1], abs=0.2)
