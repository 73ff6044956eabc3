"""What the analyses of FactorSRC share: finding a setting's runs, comparing and tabulating them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from figureground.methods.factorsrc import FactorSettings
from figureground.recipes import RecipeSettings
from figureground.recipes.source import SourceSettings
from figureground.report.study_cells import MISSING, cell, mean_and_spread, plus_minus
from figureground.report.study_parts import Finding, Table
from figureground.studies.analyses.comparisons import gap
from figureground.studies.analyses.models import having, keep, method_title
from figureground.studies.analyses.results_tables import count_of, with_units
from figureground.studies.judging import Outcome
from figureground.studies.population import Population, Row
from figureground.studies.published.context import Result
from figureground.studies.published.factors import HM, SEEN, UNSEEN
from figureground.studies.published.factors_claims import CLAIMS

MARGIN = 0.03
CLEARLY = (
    f"“Clearly” means significantly or, with one seed, by {100 * MARGIN:.0f} points or more, which "
    "stands in for the spread between seeds."
)
ORDERINGS = "The published figures are from other images. Compare orderings with them, not levels."
NEEDS_PHOTOGRAPHS = "This is a claim about the photographs, and drawings stand in for them."
ACCURACIES = {SEEN: "Seen", UNSEEN: "Unseen", HM: "HM"}
_DEFAULTS = {
    name: field.default
    for owner in (RecipeSettings, SourceSettings, FactorSettings)
    for name, field in owner.model_fields.items()
} | {"correlation": "full"}

Entry = tuple[str, Population, str]  # a table's row: its title, its runs, what was published


def setting(row: Row, name: str) -> Any:
    value = row.options.get(name, _DEFAULTS.get(name))
    return tuple(value) if isinstance(value, list) else value


def with_settings(models: Population, **settings: Any) -> Population:
    return keep(models, lambda row: all(setting(row, k) == v for k, v in settings.items()))


def runs_with(models: Population, **settings: Any) -> Population:
    """The seeds of one configuration. Empty where several could be meant."""
    found = with_settings(models, **settings)
    return found if len(found.by("configuration")) == 1 else Population([], models.scale)


def sweep_of(models: Population, name: str) -> dict[Any, Population]:
    """The scored runs for each value that the grid gives a setting, from the lowest."""
    models = keep(having(models, HM), lambda row: f" {name}=" in row.configuration)
    values = sorted({setting(row, name) for row in models})
    return {value: runs for value in values if len(runs := runs_with(models, **{name: value}))}


def targets(population: Population) -> dict[str, Population]:
    """Each data set that has models scored on unseen pairs."""
    parts = population.by("data").items()
    return {data: models for data, models in parts if len(having(models, UNSEEN))}


def title_of(runs: Population) -> str:
    """The method's name, and what else the grid sets, apart from the correlation."""
    method, *others = runs.rows[0].configuration.split(" ")
    kept = (word for word in others if not word.startswith("correlation="))
    return " ".join([method_title(method), *kept]).replace("model=timm:", "")


def has_photographs(models: Population) -> bool:
    return all(setting(row, "objects") for row in models)


def mean(runs: Population, column: str = HM) -> float:
    return mean_and_spread(runs.column(column))[0]


def figure_of(runs: Population, column: str = HM) -> str:
    return cell(runs.column(column), digits=1)


def clearly_above(first: Population, second: Population, column: str = HM) -> bool:
    effect = gap(first, second, column)
    return effect.rises if effect.testable else effect.size >= MARGIN


def lacking(named: Mapping[str, Population], column: str = HM) -> Outcome | None:
    absent = [method_title(k) for k, runs in named.items() if not len(having(runs, column))]
    return Outcome(None, f"Needs one setting of {', '.join(absent)}.") if absent else None


def judged(
    key: str,
    population: Population,
    data_sets: Iterable[str],
    judge: Callable[[str, Population], Outcome],
    rule: str,
) -> list[Finding]:
    """A claim on those of `data_sets` that the study has."""
    parts = targets(population)
    outcomes = {data: judge(data, parts[data]) for data in data_sets if data in parts}
    return CLAIMS[key].judged_in_parts(outcomes, f"{rule} {CLEARLY}" if "clearly" in rule else rule)


def published(result: Result | float | None) -> str:
    if result is None:
        return MISSING
    return plus_minus(*(result if isinstance(result, tuple) else (result, math.nan)), digits=1)


def pair_table(
    name: str,
    caption: str,
    heading: str,
    entries: Sequence[Entry],
    columns: Mapping[str, str] = ACCURACIES,
    theirs: str = "Published HM",
) -> Table:
    """Entries without runs are left out, and so is a last column with nothing published."""
    entries = [entry for entry in entries if entry[1].rows]
    known = any(text != MISSING for _, _, text in entries)
    rows = [
        [title, count_of(runs), *(figure_of(runs, column) for column in columns), *[text] * known]
        for title, runs, text in entries
    ]
    header = [heading, "Models", *columns.values(), *[theirs] * known]
    ours = (row[: 2 + len(columns)] for row in rows)
    return Table(name, with_units(caption, ours), header, rows)
