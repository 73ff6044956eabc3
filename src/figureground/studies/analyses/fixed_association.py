"""Finding 10: the harmonic mean for every choice of the two labels' factors."""

import itertools

import numpy as np

from figureground.recipes.source import SOURCE_FACTORS
from figureground.report.study_figures import label, panels
from figureground.report.study_matrices import draw_matrix
from figureground.report.study_parts import Figure, Section, Table
from figureground.studies.analyses.models import having
from figureground.studies.analyses.pair_models import (
    MARGIN,
    NEEDS_PHOTOGRAPHS,
    figure_of,
    has_photographs,
    judged,
    mean,
    runs_with,
    targets,
)
from figureground.studies.analyses.results_tables import with_units
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.factors import ANIMAL, BY_ASSOCIATION, FASHION, FRUIT, HM, IL

USUAL, SECOND = ("hue", "shape"), ("hue", "texture")
Grid = dict[tuple[str, str], Population]  # by the attribute's factor and the object's


def _grid(models: Population) -> Grid:
    return {
        (first, second): runs_with(models, method=IL, attribute_factor=first, object_factor=second)
        for first, second in itertools.product(SOURCE_FACTORS, SOURCE_FACTORS)
    }


def _judge(data: str, models: Population) -> Outcome:
    grid = _grid(having(models, HM))
    if not all(map(len, grid.values())):
        return Outcome(None, f"Needs all {len(grid)} associations.")
    rival = max((pair for pair in grid if pair != USUAL), key=lambda pair: mean(grid[pair]))
    lead = mean(grid[USUAL]) - mean(grid[rival])
    conditions = {"hue and shape are the best": lead > (-MARGIN if data == FASHION else 0)}
    ours = (
        f"HM {figure_of(grid[USUAL])} with hue and shape, and {figure_of(grid[rival])} with the "
        f"best other, {' and '.join(rival)}."
    )
    if data == ANIMAL:
        return checked(conditions, ours)
    ours += f" Hue and texture give {figure_of(grid[SECOND])}."
    if not has_photographs(models):
        return Outcome(None, f"{ours} {NEEDS_PHOTOGRAPHS}")
    others = (mean(grid["hue", factor]) for factor in SOURCE_FACTORS if factor != "shape")
    least = max(*others, mean(grid[USUAL]) / 2)
    return checked(conditions | {"texture is a usable second": mean(grid[SECOND]) >= least}, ours)


def _table(data: str, grid: Grid) -> Table:
    rows = [[a, *(figure_of(grid[a, o]) for o in SOURCE_FACTORS)] for a in SOURCE_FACTORS]
    caption = with_units(f"HM on {data}, with a column for each factor of the object.", rows)
    if quoted := BY_ASSOCIATION.get(data):
        listed = ", ".join(f"{value} for {' and '.join(pair)}" for pair, value in quoted.items())
        caption += f" Published: {listed}."
    return Table(
        f"fixed-association-{data}", caption, ["Attribute's factor", *SOURCE_FACTORS], rows
    )


def analyse(population: Population) -> Section:
    grids = {data: _grid(models) for data, models in targets(population).items()}
    figures = []
    if grids:
        drawing, each = panels(len(grids), height=3.2)
        for axes, (data, grid) in zip(each, grids.items(), strict=True):
            means = np.reshape([mean(runs) for runs in grid.values()], (len(SOURCE_FACTORS), -1))
            draw_matrix(axes, means, SOURCE_FACTORS, SOURCE_FACTORS)
            label(axes, data, "Object's factor", "Attribute's factor")
        caption = "FactorSRC-IL's HM in per cent, as in the paper's Figure 8."
        figures.append(Figure("fixed-association", caption, drawing))
    rule = (
        f"Hue and shape have the highest mean HM (on color-fashion, within {100 * MARGIN:.0f} "
        "points of it). On fruit and garments, texture is the object's best factor apart from "
        "shape, with at least half of shape's HM. Means are compared as they are, with any number "
        "of seeds."
    )
    findings = judged("factors-10", population, (ANIMAL, FRUIT, FASHION), _judge, rule)
    tables = [_table(data, grid) for data, grid in grids.items()]
    return Section("Fixed associations", [], tables, figures, findings)
