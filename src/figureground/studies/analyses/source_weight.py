"""Finding 9: the harmonic mean against λ, the weight of the source's loss."""

from figureground.report.study_cells import MISSING, number
from figureground.report.study_figures import curve, label, legend, panels
from figureground.report.study_parts import Figure, Section, Table
from figureground.studies.analyses.models import method_title
from figureground.studies.analyses.pair_models import (
    MARGIN,
    clearly_above,
    figure_of,
    judged,
    mean,
    sweep_of,
    targets,
)
from figureground.studies.analyses.results_tables import with_units
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.factors import ANIMAL, HM, IL

JOINT = ("factorsrc", "factorsrc-ci")
Sweeps = dict[str, dict[float, Population]]


def _sweeps(models: Population) -> Sweeps:
    methods = models.by("method").items()
    return {name: sweep for name, runs in methods if (sweep := sweep_of(runs, "source_weight"))}


def _judge(_: str, models: Population) -> Outcome:
    sweeps = _sweeps(models)
    if any(len(sweeps.get(method, {})) < 2 for method in (*JOINT, IL)):
        return Outcome(None, "Needs two values of λ for each of FactorSRC, -CI and -IL.")
    isolated = [mean(runs) for runs in sweeps[IL].values()]
    level, conditions, ours = sum(isolated) / len(isolated), {}, []
    for method in JOINT:
        sweep, title = sweeps[method], method_title(method)
        first, last = sweep[min(sweep)], sweep[max(sweep)]
        nearer = abs(mean(last) - level) < abs(mean(first) - level)
        conditions[f"{title} rises towards -IL"] = clearly_above(last, first) and nearer
        ours.append(
            f"From λ = {min(sweep):g} to {max(sweep):g}, {title} goes from {figure_of(first)} to "
            f"{figure_of(last)}."
        )
    conditions["-IL is flat"] = max(isolated) - min(isolated) <= MARGIN
    low, high = (number(100 * pick(isolated), 1) for pick in (min, max))
    return checked(conditions, f"{' '.join(ours)} FactorSRC-IL lies between {low} and {high}.")


def _parts(data: str, sweeps: Sweeps) -> tuple[Table, Figure]:
    weights = sorted({weight for sweep in sweeps.values() for weight in sweep})
    drawing, (axes,) = panels(width=5.2, height=3.4)
    rows = []
    for index, (method, sweep) in enumerate(sweeps.items()):
        title = method_title(method)
        places = [weights.index(weight) for weight in sweep]
        curve(axes, places, [runs.column(HM) for runs in sweep.values()], title, index)
        rows.append([title, *(figure_of(sweep[w]) if w in sweep else MISSING for w in weights)])
    axes.set_xticks(range(len(weights)), [f"{weight:g}" for weight in weights])
    axes.set_ylim(bottom=0)
    label(axes, data, "λ, evenly spaced", "HM (%)")
    legend(drawing)
    name, header = f"source-weight-{data}", ["Method", *(f"λ = {weight:g}" for weight in weights)]
    return (
        Table(name, with_units(f"HM on {data}.", rows), header, rows),
        Figure(name, f"{data}, as in the paper's Figure 10.", drawing),
    )


def analyse(population: Population) -> Section:
    swept = {data: _sweeps(models) for data, models in targets(population).items()}
    parts = [_parts(data, sweeps) for data, sweeps in swept.items() if sweeps]
    rule = (
        "FactorSRC and -CI have a clearly higher HM at the largest λ than at the smallest, and one "
        f"nearer to -IL's. The means of -IL lie within {100 * MARGIN:.0f} points of each other."
    )
    findings = judged("factors-9", population, [ANIMAL], _judge, rule)
    tables, figures = [table for table, _ in parts], [figure for _, figure in parts]
    return Section("The source's weight", [], tables, figures, findings)
