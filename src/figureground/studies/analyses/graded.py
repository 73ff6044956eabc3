"""Finding 5: accuracy as backgrounds match less often, and as objects grow more corrupted."""

import re
from itertools import pairwise

from figureground.report.study_cells import number
from figureground.report.study_figures import curve, label, legend, panels
from figureground.report.study_parts import Figure, Section, Table
from figureground.studies.analyses.comparisons import too_few_models, trade_off, varied
from figureground.studies.analyses.models import (
    BI,
    OD,
    comparable,
    having,
    keep,
    method_title,
    on_each,
    runs_of,
)
from figureground.studies.analyses.results_tables import cells_of, count_of, with_units
from figureground.studies.judging import Outcome, change, checked
from figureground.studies.population import Population
from figureground.studies.published.context import BASELINES, COLOR, SCENE
from figureground.studies.published.context_claims import CLAIMS

MOST_CURVES = 9


def _levels(models: Population, prefix: str) -> dict[str, float]:
    names = {name for row in models for name in row.values}
    found = (re.fullmatch(rf"{prefix}_(\d+(?:\.\d+)?)", name) for name in names)
    return {match[0]: float(match[1]) for match in found if match and len(having(models, match[0]))}


def _ladders(models: Population) -> dict[str, dict[str, float]]:
    """By kind of shift: each column's level, from the easiest."""
    ladders = {}
    if p_co := _levels(models, "p_co"):
        p_co = {column: level for column, level in p_co.items() if level > 0} | {BI: 0.0}
        ladders["p_co"] = dict(sorted(p_co.items(), key=lambda item: -item[1]))
    if severity := _levels(models, "severity"):
        ladders["severity"] = dict(sorted(severity.items(), key=lambda item: item[1]))
    return ladders


def _judge(_: str, models: Population) -> Outcome:
    ladders = _ladders(models)
    models = having(models, BI, OD, *(column for ladder in ladders.values() for column in ladder))
    if sum(len(ladder) > 1 for ladder in ladders.values()) < 2 or not varied(models):
        return too_few_models("both graded tests")
    conditions, sentences = {}, []
    for kind, ladder in ladders.items():
        other, other_title = (OD, "OD") if kind == "p_co" else (BI, "BI")
        steps = [change(models.column(b), models.column(a)) for a, b in pairwise(ladder)]
        effects = [effect for column in ladder if (effect := trade_off(models, column, other))]
        conditions[f"a fall at each step of {kind}"] = all(step.falls for step in steps)
        conditions[f"the trade-off at each {kind}"] = all(effect.falls for effect in effects)
        means = ", ".join(number(100 * models.column(column).mean(), 1) for column in ladder)
        sentences.append(
            f"At {kind} {', '.join(f'{level:g}' for level in ladder.values())}, mean accuracy is "
            f"{means}, and its r with {other_title} is "
            f"{', '.join(number(effect.size, signed=True) for effect in effects)}."
        )
    return checked(conditions, " ".join(sentences))


def _curves(models: Population) -> dict[str, Population]:
    """Every configuration where they are few, and otherwise one of each method."""
    groups = models.by("configuration")
    if len(groups) <= MOST_CURVES:
        return groups
    models = comparable(models)
    named = {method_title(m): runs_of(models, m) for m in (*BASELINES, "fusion", "augment")}
    whole = {"all models": keep(models, lambda row: row.error is None)}
    return {name: runs for name, runs in named.items() if len(runs)} or whole


def analyse(population: Population) -> Section:
    tables, figures = [], []
    for data, models in population.by("data").items():
        if not (ladders := _ladders(models)):
            continue
        drawing, grid = panels(len(ladders), width=4.4, height=3.8)
        for axes, (kind, ladder) in zip(grid, ladders.items(), strict=True):
            levels = list(ladder.values())
            for index, (name, runs) in enumerate(_curves(models).items()):
                curve(axes, levels, [runs.column(column) for column in ladder], name, index)
            axes.set_xticks(levels)
            axes.xaxis.set_inverted(kind == "p_co")
            title = "Less typical backgrounds" if kind == "p_co" else "More corrupted objects"
            label(axes, title, f"test {kind}", "accuracy (%)")
            rows = [
                [name, count_of(runs), *cells_of(runs, ladder)]
                for name, runs in models.by("configuration").items()
            ]
            header = ["Configuration", "Models", *(f"{level:g}" for level in levels)]
            caption = with_units(f"{data}: accuracy by test {kind}.", rows)
            tables.append(Table(f"graded-{kind}-{data}", caption, header, rows))
        legend(drawing)
        caption = f"{data}: means with one standard deviation, as in the paper's Figure 8."
        figures.append(Figure(f"graded-{data}", caption, drawing))
    text = (
        "p_co is how often a test object is made to meet its usual background; at 0 the test is "
        "BI. Severity is the strength of the corruption in OD."
    )
    findings = CLAIMS["context-5"].judged_in_parts(
        on_each(population, (COLOR, SCENE), _judge),
        "Accuracy falls significantly at every step of both ladders. Over models, it has a "
        "significant negative r with OD at every p_co, and with BI at every severity.",
    )
    shown = text if figures else "No model has a graded test."
    return Section("Graded shifts", [shown], tables, figures, findings)
