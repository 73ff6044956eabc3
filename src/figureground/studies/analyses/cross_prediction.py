"""Finding 8: what each factor's code says of the other factors."""

import numpy as np

from figureground.recipes.source import SOURCE_FACTORS
from figureground.report.study_cells import MISSING
from figureground.report.study_figures import label, panels
from figureground.report.study_matrices import draw_matrix
from figureground.report.study_parts import Figure, Section
from figureground.studies.analyses.models import having, keep
from figureground.studies.analyses.pair_models import (
    MARGIN,
    clearly_above,
    figure_of,
    judged,
    lacking,
    mean,
    pair_table,
    runs_with,
    setting,
    targets,
    title_of,
)
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.factors import ANIMAL, HM

DIRECT, LEAKED = "direct_prediction", "leaked_prediction"
COLUMNS = {DIRECT: "Direct prediction", LEAKED: "Cross-prediction", HM: "HM"}
CAPTIONS = {
    "cross_prediction": "accuracy in per cent on the source, as in the paper's Figure 7.",
    "target_cross_prediction": "the same from the two target codes, on halves of the test split.",
}


def _judge(_: str, models: Population) -> Outcome:
    named = {method: runs_with(models, method=method) for method in ("factorsrc", "factorsrc-ci")}
    if outcome := lacking(named, LEAKED):
        return outcome
    plain, independent = named.values()
    return checked(
        {
            "less cross-prediction": clearly_above(plain, independent, LEAKED),
            "as much direct prediction": mean(independent, DIRECT) >= mean(plain, DIRECT) - MARGIN,
        },
        f"Cross-prediction goes from {figure_of(plain, LEAKED)} to "
        f"{figure_of(independent, LEAKED)}, and direct prediction from {figure_of(plain, DIRECT)} "
        f"to {figure_of(independent, DIRECT)}.",
    )


def _figure(data: str, models: Population, array: str) -> list[Figure]:
    groups = keep(models, lambda row: array in row.arrays and not row.error).by("configuration")
    if not groups:
        return []
    side = 3.2 if array == "cross_prediction" else 2.3
    drawing, grid = panels(len(groups), width=side, height=side - 0.2)
    for axes, runs in zip(grid, groups.values(), strict=True):
        matrix = np.mean([row.arrays[array] for row in runs], 0)
        names = ["attribute", "object"]
        if array == "cross_prediction":
            # Methods that learn only some of the source's factors learn the first ones.
            given = setting(runs.rows[0], "source_factors")
            names = [factor for factor in SOURCE_FACTORS if factor in given][: len(matrix)]
        draw_matrix(axes, matrix, names, names)
        label(axes, title_of(runs), "Predicted", "From the code of" * (axes is grid[0]))
    return [Figure(f"{array}-{data}".replace("_", "-"), f"{data}: {CAPTIONS[array]}", drawing)]


def analyse(population: Population) -> Section:
    tables, figures = [], []
    for data, models in targets(population).items():
        if groups := having(models, DIRECT).by("configuration"):
            entries = [(title_of(runs), runs, MISSING) for runs in groups.values()]
            name = f"cross-prediction-{data}"
            tables.append(pair_table(name, f"{data}.", "Method", entries, COLUMNS))
        figures += [figure for array in CAPTIONS for figure in _figure(data, models, array)]
    rule = (
        "With -CI, the mean off the diagonal is clearly lower than FactorSRC's, and the mean of "
        f"the diagonal is at most {100 * MARGIN:.0f} points lower."
    )
    findings = judged("factors-8", population, [ANIMAL], _judge, rule)
    text = [
        "A new linear classifier is fitted from each code to each factor. Direct prediction is the "
        "mean of the matrix's diagonal, and cross-prediction that of the rest. With the usual "
        "source, chance is 2, 8, 25, 20 and 33 by column."
    ]
    return Section("Cross-prediction", text, tables, figures, findings)
