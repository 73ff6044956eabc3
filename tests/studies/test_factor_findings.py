"""Made-up populations in which each of FactorSRC's findings is true, and then untrue."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from populations import altered, seeds_of, shifted

from figureground.recipes.source import SOURCE_FACTORS
from figureground.studies.analyses import find_analysis
from figureground.studies.definition import built_in_studies, read_study
from figureground.studies.population import Population
from figureground.studies.published import factors as paper
from figureground.studies.published.factors import ANIMAL, FRUIT, HM, IL, SEEN, UNSEEN
from figureground.studies.published.factors_claims import CLAIMS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

LA, LAR, CI = "factorsrc-il-la", "factorsrc-il-lar", "factorsrc-ci"
BEST_HM, DIRECT, LEAKED = f"calibrated_{HM}", "direct_prediction", "leaked_prediction"


def runs(data, method, hm, seeds, values=None, arrays=None, spread=0.5, **options):
    """In per cent. With an even number of seeds, exactly this mean and standard deviation."""
    signs = np.resize([1, -1], seeds) * (seeds > 1)
    means = {SEEN: 60, UNSEEN: hm, HM: hm} | (values or {})
    columns = {name: (mean + spread * signs) / 100 for name, mean in means.items()}
    real = {"objects": "fruits"} if data == FRUIT else {}
    rows = seeds_of(data, method, columns, **options)
    return [replace(row, options=row.options | real, arrays=arrays or {}) for row in rows]


def joined(groups):
    return Population([row for group in groups for row in group], "paper")


def methods(seeds):
    levels = {"factor-0": 2, "labelembed": 5, "tmn": 4, "cge": 9, "factorsrc": 20, CI: 25, IL: 41}
    return joined(
        runs(data, method, hm, seeds, {SEEN: 56 if method == IL else 95})
        for data in (ANIMAL, FRUIT)
        for method, hm in (levels | {"factorsrc-views": 75}).items()
    )


def biased(seeds):
    curve = {"bias_curve": np.array([[-np.inf, -1, 2], [1, 0.5, 0], [0, 0.1, 0.2]])}
    groups = []
    for data in ANIMAL, FRUIT:
        groups.append(runs(data, IL, paper.BY_FACTOR_COUNT[data][5][0], seeds))
        for method, best in paper.CALIBRATED[data].items():
            names = (f"calibrated_{name}" for name in (SEEN, UNSEEN, HM))
            groups.append(runs(data, method, 1, seeds, dict(zip(names, best, strict=True)), curve))
    return joined(groups)


def pairings(seeds):
    return joined(
        runs(ANIMAL, IL, hm, seeds, spread=spread, source_pairing=pairing)
        for pairing, (hm, spread) in paper.BY_PAIRING.items()
    )


def banks(seeds, second=tuple("0123456789")):
    population = joined(
        runs(data, IL, hm, seeds, spread=spread, source_bank=bank)
        for data, table in paper.BY_BANK.items()
        for bank, (hm, spread) in table.items()
    )
    classes = {"Caltech": ["Airplanes Side 2", "Faces 2"], "MNIST": list(second)}
    benchmarks = {
        row.job: SimpleNamespace(
            source=SimpleNamespace(classes=classes[row.options["source_bank"]])
        )
        for row in population
    }
    return replace(population, benchmarks=benchmarks)


def factor_counts(seeds):
    return joined(
        runs(data, IL, hm, seeds, spread=spread, source_factors=SOURCE_FACTORS[:count])
        for data, table in paper.BY_FACTOR_COUNT.items()
        for count, (hm, spread) in table.items()
    )


def class_counts(seeds):
    levels = {
        "source_hues": {2: 10, 4: 25, 8: 39, 12: 41},
        "source_shapes": {5: 20, 10: 28, 20: 33, 35: 40, 50: 41},
    }
    return joined(
        runs(ANIMAL, IL, hm, seeds, **{name: count})
        for name, sweep in levels.items()
        for count, hm in sweep.items()
    )


def leaks(seeds):
    arrays = {"cross_prediction": np.eye(5), "target_cross_prediction": np.eye(2)}
    return joined(
        runs(ANIMAL, method, 20, seeds, {DIRECT: 80, LEAKED: leaked}, arrays)
        for method, leaked in {"factorsrc": 50, CI: 25}.items()
    )


def weights(seeds):
    levels = {"factorsrc": {0: 2, 100: 30}, CI: {0: 2, 100: 35}, IL: {1: 41, 100: 42}}
    return joined(
        runs(ANIMAL, method, hm, seeds, source_weight=weight)
        for method, sweep in levels.items()
        for weight, hm in sweep.items()
    )


def associations(seeds):
    return joined(
        runs(data, IL, quoted.get((a, o), 8), seeds, attribute_factor=a, object_factor=o)
        for data, quoted in paper.BY_ASSOCIATION.items()
        for a in SOURCE_FACTORS
        for o in SOURCE_FACTORS
    )


def learned(seeds):
    def matrix(peak):
        return {
            f"{label}_from_{factor}": peak if factor == own else (100 - peak) / 4
            for label, own in {"attribute": "hue", "object": "shape"}.items()
            for factor in SOURCE_FACTORS
        }

    settled = {IL: (50, {}), LA: (35, matrix(50)), LAR: (48, matrix(98))}
    return joined(
        runs(ANIMAL, method, hm, seeds, values, correlation="semi")
        for method, (hm, values) in settled.items()
    )


def fault(column, by, unmet, **options):
    return column, by / 100, unmet, options


# By finding: its analysis, a population in which it holds, and changes that each break it.
PLANTED = {
    1: ("pairs", methods, [
        fault(SEEN, -30, "high seen", method="factor-0"),
        fault(UNSEEN, 30, "low unseen accuracy for CGE", method="cge", data=FRUIT),
    ]),
    2: ("pairs", methods, [
        fault(HM, 20, "the best HM", method=CI, data=ANIMAL),
        fault(HM, -25, "far above", method=IL, data=FRUIT),
        fault(SEEN, 39, "lower seen", method=IL),
    ]),
    3: ("bias", biased, [fault(BEST_HM, 28, "TMN is below", method="tmn", data=FRUIT)]),
    4: ("source-correlation", pairings, [fault(HM, 20, "one hue", source_pairing="tied")]),
    5: ("source-bank", banks, [fault(HM, 2, f"higher on {ANIMAL}", source_bank="MNIST")]),
    6: ("source-factors", factor_counts, [
        fault(HM, -9.5, "clear gain", data=ANIMAL, source_factors=(SOURCE_FACTORS,)),
        fault(HM, 7, "clear gain", data=FRUIT, source_factors=(SOURCE_FACTORS[:2],)),
    ]),
    7: ("source-classes", class_counts, [
        fault(HM, 31, "more hues", source_hues=2),
        fault(HM, 12, "saturates earlier", source_shapes=10),
    ]),
    8: ("cross-prediction", leaks, [
        fault(LEAKED, 25, "less cross", method=CI),
        fault(DIRECT, -5, "as much direct", method=CI),
    ]),
    9: ("source-weight", weights, [
        fault(HM, -33, "-CI rises", method=CI, source_weight=100),
        fault(HM, 60, "FactorSRC rises", method="factorsrc", source_weight=100),
        fault(HM, 5, "flat", method=IL, source_weight=100),
    ]),
    10: ("fixed-association", associations, [
        fault(HM, 40, "the best", data=ANIMAL, attribute_factor="background"),
        fault(HM, -20, "usable second", data=FRUIT, object_factor="texture"),
        fault(HM, 40, "usable second", data=FRUIT, object_factor="lightness"),
    ]),
    11: ("learned-association", learned, [
        fault("object_from_shape", -20, "one-hot", method=LAR),
        fault(HM, -10, "close to", method=LAR),
        fault("object_from_shape", 90, "diffuse", method=LA),
    ]),
}  # fmt: skip
ANALYSES = [*dict.fromkeys(analysis for analysis, _, _ in PLANTED.values()), "small-target"]


def finding(number, population):
    findings = find_analysis(PLANTED[number][0])(population).findings
    (found,) = (each for each in findings if each.key == f"factors-{number}")
    return found


@pytest.mark.parametrize("seeds", [1, 6])
@pytest.mark.parametrize("number", PLANTED)
def test_a_finding_holds_where_it_is_planted(number, seeds):
    found = finding(number, PLANTED[number][1](seeds))
    assert found.verdict == "holds", found.ours
    assert seeds > 1 or "±" not in found.ours


@pytest.mark.parametrize(
    ("number", "change"), [(n, change) for n, planted in PLANTED.items() for change in planted[2]]
)
def test_each_condition_can_fail_its_finding(number, change):
    column, by, unmet, options = change
    found = finding(number, shifted(PLANTED[number][1](6), column, by, **options))
    assert found.verdict == "fails"
    assert unmet in found.ours.partition("Not met")[2]


def test_with_one_seed_a_margin_stands_in_for_the_spread():
    def verdict(seeds, gap):
        return finding(8, shifted(leaks(seeds), LEAKED, 0.25 - gap, method=CI)).verdict

    assert [verdict(6, 0.02), verdict(1, 0.02), verdict(1, 0.04)] == ["holds", "fails", "holds"]


def test_claims_about_the_real_material_are_not_tested_on_other_material():
    assert finding(5, banks(1, second=["cats", "dogs"])).verdict == "not_tested"
    for number in 6, 10:
        rows = PLANTED[number][1](1).where(data=FRUIT).rows
        drawn = [replace(row, options=row.options | {"objects": None}) for row in rows]
        assert finding(number, Population(drawn)).verdict == "not_tested"


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_study_without_the_models_gets_no_verdict(analysis):
    done, lost = runs(ANIMAL, "mine", 30, 2)
    others = runs("pets", IL, 30, 1) + seeds_of("no pairs", "erm", {"original": [0.5]})
    section = find_analysis(analysis)(Population([done, replace(lost, error="!"), *others]))
    assert {each.verdict for each in section.findings} <= {"not_tested"}


def test_every_claim_names_a_study_that_judges_it():
    assert list(CLAIMS) == [f"factors-{number}" for number in PLANTED]
    for claim, (analysis, _, _) in zip(CLAIMS.values(), PLANTED.values(), strict=True):
        assert claim.studies[0] in built_in_studies()
        assert analysis in read_study(claim.studies[0], "quick").analyses


@pytest.mark.parametrize("number", [4, 5, 6])
def test_runs_with_the_published_results_print_as_published(number):
    analysis, planted, _ = PLANTED[number]
    rows = [row for table in find_analysis(analysis)(planted(2)).tables for row in table.rows]
    assert len(rows) == len(planted(1))
    assert [row[-2] for row in rows] == [row[-1] for row in rows]


def test_the_views_gain_is_against_our_own_isolated_model():
    population = altered(methods(1), [HM], lambda *_: 0.3, method=IL, data=FRUIT)
    gains = [text for text in find_analysis("pairs")(population).text if "-views" in text]
    assert [text.split(" by ")[1][:5] for text in gains] == ["+34.0", "+45.0"]
