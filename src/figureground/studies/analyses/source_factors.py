"""Finding 6: which factors the source needs."""

from figureground.recipes.source import SOURCE_FACTORS
from figureground.report.study_parts import Section
from figureground.studies.analyses.pair_models import (
    NEEDS_PHOTOGRAPHS,
    ORDERINGS,
    clearly_above,
    figure_of,
    has_photographs,
    judged,
    lacking,
    pair_table,
    published,
    runs_with,
    targets,
)
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.factors import ANIMAL, BY_FACTOR_COUNT, FRUIT, IL

COUNTS = range(2, len(SOURCE_FACTORS) + 1)
STEPS = {ANIMAL: (4, 5), FRUIT: (2, 4)}  # the factor counts between which HM is said to rise


def _runs(models: Population, count: int) -> Population:
    return runs_with(models, method=IL, source_factors=SOURCE_FACTORS[:count])


def _judge(data: str, models: Population) -> Outcome:
    fewer, more = STEPS[data]
    before, after = _runs(models, fewer), _runs(models, more)
    if outcome := lacking({f"{fewer} factors": before, f"{more} factors": after}):
        return outcome
    added = " and ".join(SOURCE_FACTORS[fewer:more])
    ours = f"Adding {added} takes HM from {figure_of(before)} to {figure_of(after)}."
    if data == FRUIT and not has_photographs(models):
        return Outcome(None, f"{ours} {NEEDS_PHOTOGRAPHS}")
    return checked({"a clear gain": clearly_above(after, before)}, ours)


def analyse(population: Population) -> Section:
    tables = []
    for data, models in targets(population).items():
        entries = [
            (
                "shape, hue" if count == 2 else f"+ {SOURCE_FACTORS[count - 1]}",
                _runs(models, count),
                published(BY_FACTOR_COUNT.get(data, {}).get(count)),
            )
            for count in COUNTS
        ]
        caption = f"FactorSRC-IL on {data}, as in the paper's Table 7."
        tables.append(pair_table(f"table-7-{data}", caption, "The source's factors", entries))
    rule = (
        "Background clearly raises HM on diagvib-animal, and lightness and texture together do on "
        "color-fruit."
    )
    findings = judged("factors-6", population, STEPS, _judge, rule)
    text = ["A factor that is left out is neither labelled nor varied.", ORDERINGS]
    return Section("The source's factors", text, tables, findings=findings)
