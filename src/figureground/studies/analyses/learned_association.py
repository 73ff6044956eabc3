"""Finding 11: which factors a learned association settles on."""

import numpy as np

from figureground.recipes.source import SOURCE_FACTORS
from figureground.report.study_cells import MISSING, number
from figureground.report.study_figures import label, panels
from figureground.report.study_matrices import draw_matrix
from figureground.report.study_parts import Figure, Section
from figureground.studies.analyses.models import having
from figureground.studies.analyses.pair_models import (
    ACCURACIES,
    figure_of,
    judged,
    lacking,
    mean,
    pair_table,
    runs_with,
    targets,
    title_of,
    with_settings,
)
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.factors import ANIMAL, CLEVR, FASHION, FRUIT, HM, IL

LA, LAR = "factorsrc-il-la", "factorsrc-il-lar"
LABELS = {"attribute": "hue", "object": "shape"}  # with the factor that each should find
WEIGHTS = {f"{a}_from_{b}": f"{a.capitalize()}'s weight on {b}" for a, b in LABELS.items()}
ONE_HOT, CLOSE, MORE_DIFFUSE, USUAL_SUPPRESSION = 0.9, 0.05, 0.05, 20


def _weights(runs: Population) -> np.ndarray:
    """Labels × factors × seeds. A factor that the source lacks has none of the weight."""
    columns = [[runs.column(f"{name}_from_{f}") for f in SOURCE_FACTORS] for name in LABELS]
    return np.nan_to_num(columns)


def _judge(_: str, models: Population) -> Outcome:
    semi = with_settings(having(models, HM), correlation="semi")
    named = {
        method: runs_with(semi, method=method, suppression_weight=USUAL_SUPPRESSION)
        for method in (IL, LA, LAR)
    }
    if outcome := lacking(named):
        return outcome
    fixed, loose, sparse = named.values()
    wanted = [[SOURCE_FACTORS.index(factor)] for factor in LABELS.values()]
    found = int((_weights(sparse).argmax(1) == wanted).all(0).sum())
    hue, shape = (mean(sparse, column) for column in WEIGHTS)
    peaks = [float(_weights(runs).max(1).mean()) for runs in (sparse, loose)]
    return checked(
        {
            "nearly one-hot on hue and shape": min(hue, shape) >= ONE_HOT,
            "an HM close to the fixed association's": mean(sparse) >= mean(fixed) - CLOSE,
            "-IL-LA is more diffuse": peaks[1] <= peaks[0] - MORE_DIFFUSE,
        },
        f"-IL-LAR gives hue {number(hue)} and shape {number(shape)}, and ranks both first in "
        f"{found} of {len(sparse)} runs. Its HM is {figure_of(sparse)}, against "
        f"{figure_of(fixed)}. A label's largest weight averages {number(peaks[0])}, and "
        f"{number(peaks[1])} for -IL-LA.",
    )


def _figure(data: str, learned: Population) -> Figure:
    groups = list(learned.by("configuration").values())
    drawing, grid = panels(len(groups), width=2.8, height=2.8)
    for axes, runs in zip(grid, groups, strict=True):
        draw_matrix(axes, _weights(runs).mean(2).T, SOURCE_FACTORS, list(LABELS))
        label(axes, title_of(runs).replace(" ", "\n"))
    caption = f"{data}: each label's weights on the factors, in per cent, as means over seeds."
    return Figure(f"learned-association-{data}", caption, drawing)


def analyse(population: Population) -> Section:
    tables, figures = [], []
    for data, models in targets(population).items():
        semi = with_settings(models, correlation="semi")
        shown = semi if semi.rows else models  # users' data has whatever correlation it has
        if not len(learned := having(shown, *WEIGHTS)):
            continue
        entries = [(title_of(runs), runs, MISSING) for runs in shown.by("configuration").values()]
        name, caption = (
            f"learned-association-{data}",
            f"{data}{', semi-correlated' * (shown is semi)}.",
        )
        tables.append(pair_table(name, caption, "Method", entries, ACCURACIES | WEIGHTS))
        figures.append(_figure(data, learned))
    rule = (
        f"-IL-LAR's mean weights on hue and on shape are at least {ONE_HOT}, and its mean HM is at "
        f"most {100 * CLOSE:.0f} points below -IL's. For -IL-LA, a label's largest weight is on "
        f"average lower by {MORE_DIFFUSE} or more. These margins apply with any number of seeds."
    )
    findings = judged("factors-11", population, (ANIMAL, FRUIT, CLEVR, FASHION), _judge, rule)
    text = ["A learned association starts from equal weights on all the source's factors."]
    return Section("Learned associations", text, tables, figures, findings)
