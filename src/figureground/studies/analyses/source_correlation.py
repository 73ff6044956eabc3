"""Finding 4: the source's factors must be independent."""

from figureground.report.study_parts import Section
from figureground.studies.analyses.pair_models import (
    ORDERINGS,
    clearly_above,
    figure_of,
    judged,
    lacking,
    mean,
    pair_table,
    published,
    runs_with,
    targets,
)
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.factors import ANIMAL, BY_PAIRING, IL

SOURCES = {
    "independent": "all combinations",
    "tied": "one hue a shape",
    "target": "correlated animals",
}


def _runs(models: Population) -> dict[str, Population]:
    return {
        title: runs_with(models, method=IL, source_pairing=pairing)
        for pairing, title in SOURCES.items()
    }


def _judge(_: str, models: Population) -> Outcome:
    sources = _runs(models)
    if outcome := lacking(sources):
        return outcome
    ours = ", ".join(f"{figure_of(runs)} with {title}" for title, runs in sources.items())
    independent = sources.pop(SOURCES["independent"])
    conditions = {
        f"no gain with {title}": clearly_above(independent, runs)
        and mean(runs) <= mean(independent) / 2
        for title, runs in sources.items()
    }
    return checked(conditions, f"HM {ours}.")


def analyse(population: Population) -> Section:
    tables = []
    for data, models in targets(population).items():
        theirs = BY_PAIRING if data == ANIMAL else {}
        entries = [
            (title, runs, published(theirs.get(pairing)))
            for pairing, (title, runs) in zip(SOURCES, _runs(models).items(), strict=True)
        ]
        caption = f"FactorSRC-IL on {data}, as in the paper's Table 5."
        tables.append(pair_table(f"table-5-{data}", caption, "Source", entries))
    rule = "With either correlated source, HM is clearly lower, and at most half as high."
    findings = judged("factors-4", population, [ANIMAL], _judge, rule)
    return Section("The source's correlation", [ORDERINGS], tables, findings=findings)
