"""Finding 3: the baselines at their best bias, against FactorSRC-IL with none."""

from dataclasses import replace

import numpy as np

from figureground.report.study_cells import MISSING
from figureground.report.study_figures import COLOURS, GREY, label, legend, panels
from figureground.report.study_parts import Figure, Section
from figureground.studies.analyses.models import having, method_title
from figureground.studies.analyses.pair_models import (
    ORDERINGS,
    clearly_above,
    figure_of,
    judged,
    lacking,
    pair_table,
    published,
    runs_with,
    targets,
    title_of,
)
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.factors import ANIMAL, BASELINES, CALIBRATED, FRUIT, HM, IL

BEST_HM = f"calibrated_{HM}"
COLUMNS = {
    HM: "HM with no bias",
    "calibrated_seen": "Best seen",
    "calibrated_unseen": "Best unseen",
    BEST_HM: "Best HM",
    "calibrated_area": "Area",
}
SHOWN = (0.01, 0.99)  # of the biases at which an answer changes


def _at_best_bias(runs: Population) -> Population:
    rows = [replace(row, values={HM: row.values[BEST_HM]}) for row in having(runs, BEST_HM)]
    return replace(runs, rows=rows)


def _judge(_: str, models: Population) -> Outcome:
    isolated = runs_with(models, method=IL, correlation="full")
    rivals = {
        method_title(method): _at_best_bias(runs_with(models, method=method, correlation="full"))
        for method in BASELINES
    }
    if outcome := lacking({IL: isolated} | rivals):
        return outcome
    listed = ", ".join(f"{title} {figure_of(runs)}" for title, runs in rivals.items())
    return checked(
        {f"{title} is below": clearly_above(isolated, runs) for title, runs in rivals.items()},
        f"Best HM: {listed}. FactorSRC-IL has {figure_of(isolated)} with no bias.",
    )


def _figure(data: str, groups: list[Population]) -> Figure:
    drawing, grid = panels(len(groups), width=2.4, height=2.9, sharey=True)
    for axes, runs in zip(grid, groups, strict=True):
        curves = [row.arrays["bias_curve"] for row in runs]
        changes = np.concatenate([[0], *(biases[np.isfinite(biases)] for biases, _, _ in curves)])
        low, high = np.quantile(changes, SHOWN)
        room = (high - low) / 20 or 1
        low, high = min(low, 0) - room, max(high, 0) + room
        for biases, *shares in curves:
            places = np.append(biases.clip(low - room, high + room), high + room)
            for name, colour, share in zip(("Seen", "Unseen"), COLOURS, shares, strict=False):
                heights, line = 100 * np.append(share, share[-1]), "-" if name == "Seen" else "--"
                axes.step(places, heights, line, where="post", label=name, color=colour)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.set(xlim=(low, high), ylim=(-2, 102))
        label(axes, title_of(runs), "Bias", "Both labels right (%)" * (axes is grid[0]))
    legend(drawing)
    return Figure(
        f"bias-{data}", f"{data}, with a line a seed, as in the paper's Figure 9.", drawing
    )


def analyse(population: Population) -> Section:
    tables, figures = [], []
    for data, models in targets(population).items():
        if not (groups := list(having(models, BEST_HM).by("configuration").values())):
            continue
        entries = []
        for runs in groups:
            theirs = CALIBRATED.get(data, {}).get(runs.rows[0].options["method"], ())
            entries.append((title_of(runs), runs, " / ".join(map(published, theirs)) or MISSING))
        caption = f"{data}, as in the paper's Table 8."
        heading = "Published best seen / unseen / HM"
        tables.append(pair_table(f"table-8-{data}", caption, "Method", entries, COLUMNS, heading))
        figures.append(_figure(data, groups))
    rule = "Each baseline's best HM is clearly below that of FactorSRC-IL with no bias."
    findings = judged("factors-3", population, (ANIMAL, FRUIT), _judge, rule)
    text = [
        "A bias is added to the scores of all unseen pairs, and swept exactly. Each best figure is "
        "at its own bias, chosen with the test's answers, so no deployed model would reach it. "
        "Area is that under the curve of seen against unseen accuracy.",
        ORDERINGS,
    ]
    return Section("Calibrated bias", text, tables, figures, findings)
