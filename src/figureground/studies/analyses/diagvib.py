"""DiagViB-6: accuracy where the predicted factor and its cue come apart."""

from collections import defaultdict

import numpy as np

from figureground.recipes.diagvib import FACTORS, STUDIES
from figureground.report.study_cells import MISSING, cell
from figureground.report.study_figures import GREY, bars, label, legend, panels
from figureground.report.study_matrices import draw_matrix
from figureground.report.study_parts import Figure, Section, Table
from figureground.studies.analyses.models import having
from figureground.studies.analyses.pair_models import setting
from figureground.studies.population import Population, Row

TRAINED, SCORED, SCORED_CUE = (f"per_class_test{end}" for end in ("", "_unseen", "_unseen_cue"))
CHANCE, MOST_COLUMNS = 100 / 3, 3
UNITS = "Per cent; any ± is the standard deviation over draws and seeds."
Tasks = dict[tuple[str, str], dict[str, list[Row]]]  # by study and predicted factor, then by cue


def _tasks(models: Population) -> Tasks:
    found: Tasks = defaultdict(lambda: defaultdict(list))
    for row in models:
        study = row.options.get("correlation", "zgo")
        cue = MISSING if study == "zso" else setting(row, "cue")
        found[study, setting(row, "predict")][cue].append(row)
    order = ((study, factor) for study in STUDIES for factor in FACTORS)
    return {task: dict(found[task]) for task in order if task in found}


def _score(row: Row) -> float:
    """ZSO has no cue, so it is scored on what it was trained on."""
    return row.values.get(SCORED, row.values[TRAINED])


def factor_aggregates(cues: dict[str, list[Row]]) -> tuple[list[float], list[float]]:
    """FAAvg and FAMin, for each draw and seed that has every cue."""
    repeats: dict[tuple[int, int], dict[str, float]] = defaultdict(dict)
    for cue, rows in cues.items():
        for row in rows:
            repeats[setting(row, "draw"), row.options["seed"]][cue] = _score(row)
    whole = [list(scores.values()) for scores in repeats.values() if len(scores) == len(cues)]
    return [sum(scores) / len(scores) for scores in whole], [min(scores) for scores in whole]


def _tables(name: str, tasks: Tasks) -> list[Table]:
    summary, pairs = [], []
    for (study, factor), cues in tasks.items():
        aggregates = (cell(values, digits=1) for values in factor_aggregates(cues))
        count = MISSING if study == "zso" else f"{len(cues)} of {len(FACTORS) - 1}"
        summary.append([study.upper(), factor, count, *aggregates])
        for cue, rows in cues.items():
            runs = Population(rows)
            columns = runs.column(TRAINED), list(map(_score, rows)), runs.column(SCORED_CUE)
            cells = (cell(values, digits=1) for values in columns)
            pairs.append([study.upper(), factor, cue, str(len(rows)), *cells])
    header = ["Study", "Predicted", "Cue", "Models", "Trained combinations", "P", "Held-out cue"]
    return [
        Table(
            f"diagvib-{name}",
            f"{name}, by predicted factor. {UNITS}",
            ["Study", "Predicted", "Cues", "FAAvg", "FAMin"],
            summary,
            left=2,
        ),
        Table(f"diagvib-pairs-{name}", f"{name}, by pair. {UNITS}", header, pairs, left=3),
    ]


def _bars(name: str, tasks: Tasks) -> Figure:
    factors = [factor for factor in FACTORS if any(factor == each for _, each in tasks)]
    drawing, grid = panels(rows=len(factors), width=7, height=2.6)
    for axes, factor in zip(grid, factors, strict=True):
        studies = {study.upper(): cues for (study, each), cues in tasks.items() if each == factor}
        means, minima = zip(*map(factor_aggregates, studies.values()), strict=True)
        cues = {cue for each in studies.values() for cue in each} - {MISSING}
        only = f"P, with {min(cues)} as the cue" if cues else "P"
        bars(
            axes,
            list(studies),
            {"FAAvg": means, "FAMin": minima} if len(cues) > 1 else {only: means},
        )
        axes.axhline(CHANCE, color=GREY, linestyle=":", label="Chance")
        axes.set_ylim(0, 100)
        label(axes, f"Predicting {factor}", y="Per-class accuracy (%)")
    legend(drawing)
    return Figure(f"diagvib-{name}", f"{name} in each study.", drawing)


def _matrices(name: str, tasks: Tasks) -> list[Figure]:
    matrices: dict[str, np.ndarray] = defaultdict(lambda: np.full((len(FACTORS),) * 2, np.nan))
    for (study, factor), cues in tasks.items():
        for cue in cues.keys() - {MISSING}:
            place = FACTORS.index(factor), FACTORS.index(cue)
            matrices[study][place] = np.mean(list(map(_score, cues[cue])))
    if not any(np.isfinite(matrix).sum() > 1 for matrix in matrices.values()):
        return []
    columns = min(len(matrices), MOST_COLUMNS)
    drawing, grid = panels(columns, -(-len(matrices) // columns), width=3.3)
    for axes, (study, matrix) in zip(grid, matrices.items(), strict=False):
        draw_matrix(axes, matrix, FACTORS, FACTORS)
        label(axes, study.upper(), "Cue", "Predicted")
    for axes in grid[len(matrices) :]:
        axes.set_axis_off()
    return [Figure(f"diagvib-pairs-{name}", f"{name}: P for each pair, in per cent.", drawing)]


def analyse(population: Population) -> Section:
    tables, figures = [], []
    for model, part in having(population.where(data="diagvib"), TRAINED).by("model").items():
        for method, models in part.by("method").items():
            name, tasks = f"{model} with {method}", _tasks(models)
            tables += _tables(name, tasks)
            figures += [_bars(name, tasks), *_matrices(name, tasks)]
    text = [
        "Each factor has three classes. In ZSO nothing is tied. In ZGO each class has its own cue "
        "in every training image, and FGO-f breaks that in f% of them. CGO-c adds c other "
        "combinations. In CHGO one class keeps its cue, and the other two share theirs.",
        "P is the mean per-class accuracy on the combinations that training lacks or neglects; in "
        "CHGO, on the first class with the others' cues. “Held-out cue” is the reverse. FAAvg and "
        "FAMin are the mean and the minimum of P over the cues of one predicted factor. The "
        "published values were not available to set beside these.",
    ]
    return Section("DiagViB-6", text, tables, figures)
