"""Finding 7: how many hues and shapes the source needs."""

from figureground.report.study_cells import MISSING
from figureground.report.study_figures import curve, label, panels
from figureground.report.study_parts import Figure, Section
from figureground.studies.analyses.pair_models import (
    clearly_above,
    figure_of,
    judged,
    mean,
    pair_table,
    sweep_of,
    targets,
)
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.factors import ANIMAL, HM, IL

NEAR_BEST, FEWEST_POINTS = 0.9, 3


def _sweeps(models: Population) -> dict[str, dict[int, Population]]:
    return {
        kind: sweep_of(models.where(method=IL), f"source_{kind}") for kind in ("hues", "shapes")
    }


def _enough(sweep: dict[int, Population]) -> int:
    best = max(map(mean, sweep.values()))
    return next(count for count, runs in sweep.items() if mean(runs) >= NEAR_BEST * best)


def _judge(_: str, models: Population) -> Outcome:
    sweeps = _sweeps(models)
    if min(map(len, sweeps.values())) < FEWEST_POINTS:
        return Outcome(None, f"Needs {FEWEST_POINTS} numbers of hues, and as many of shapes.")
    conditions, ours = {}, []
    for kind, sweep in sweeps.items():
        fewest, most = min(sweep), max(sweep)
        conditions[f"more {kind} help"] = clearly_above(sweep[most], sweep[fewest])
        ours.append(
            f"From {fewest} to {most} {kind}, HM goes from {figure_of(sweep[fewest])} to "
            f"{figure_of(sweep[most])}, and is near its best from {_enough(sweep)}."
        )
    conditions["hue saturates earlier"] = 2 * _enough(sweeps["hues"]) <= _enough(sweeps["shapes"])
    return checked(conditions, " ".join(ours))


def analyse(population: Population) -> Section:
    tables, figures = [], []
    for data, models in targets(population).items():
        if not (sweeps := {kind: sweep for kind, sweep in _sweeps(models).items() if sweep}):
            continue
        drawing, grid = panels(len(sweeps), sharey=True)
        for axes, (kind, sweep) in zip(grid, sweeps.items(), strict=True):
            curve(axes, list(sweep), [runs.column(HM) for runs in sweep.values()])
            axes.set_xticks(list(sweep))
            label(axes, x=f"{kind.capitalize()} in the source", y="HM (%)" * (axes is grid[0]))
            entries = [(str(count), runs, MISSING) for count, runs in sweep.items()]
            caption = f"FactorSRC-IL on {data}, by the source's {kind}."
            tables.append(pair_table(f"{kind}-{data}", caption, kind.capitalize(), entries))
        grid[0].set_ylim(bottom=0)
        caption = f"FactorSRC-IL on {data}, as in the paper's Figure 6."
        figures.append(Figure(f"source-classes-{data}", caption, drawing))
    rule = (
        "For each factor, HM is clearly higher with the most classes than with the fewest. To "
        f"reach {NEAR_BEST:.0%} of its best takes at most half as many hues as shapes."
    )
    findings = judged("factors-7", population, [ANIMAL], _judge, rule)
    text = ["Every source has the same number of images."]
    return Section("The source's classes", text, tables, figures, findings)
