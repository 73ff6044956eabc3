"""Finding 10: accuracy against how much more the last layer weights the object."""

import numpy as np

from figureground.report.study_cells import cell, number
from figureground.report.study_figures import GREY, curve, label, panels
from figureground.report.study_parts import Figure, Section, Table
from figureground.studies.analyses.comparisons import peak, r_shown
from figureground.studies.analyses.models import (
    AVG,
    BI,
    OD,
    having,
    left_out,
    on_each,
    paper_models,
)
from figureground.studies.judging import Outcome, checked, correlation
from figureground.studies.population import Population
from figureground.studies.published.context import COLOR, SCENE, SYNTHETIC
from figureground.studies.published.context_claims import CLAIMS

FBPS, NORMALISED = "fbps_3", "Range-normalised Avg"
MOST_BINS, FEWEST_BINS, SMALLEST_BIN = 10, 3, 5
TOO_FEW = f"Needs last-layer FBPS, BI and OD for {FEWEST_BINS * SMALLEST_BIN} models."


def _bins(fbps: np.ndarray) -> list[np.ndarray]:
    """Equal counts of models, by rising FBPS; none where the models are too few."""
    count = min(MOST_BINS, len(fbps) // SMALLEST_BIN)
    return np.array_split(np.argsort(fbps, kind="stable"), count) if count >= FEWEST_BINS else []


def _accuracies(models: Population) -> dict[str, np.ndarray]:
    bi, od = models.column(BI), models.column(OD)
    normalised = [(values - values.min()) / (np.ptp(values) or 1) for values in (bi, od)]
    return {"BI": bi, "OD": od, "Avg": models.column(AVG), NORMALISED: np.mean(normalised, axis=0)}


def _judge(data: str, models: Population) -> Outcome:
    models = having(models, FBPS, BI, OD, AVG)
    fbps = models.column(FBPS)
    if not (bins := _bins(fbps)):
        return Outcome(None, TOO_FEW)
    accuracies = _accuracies(models)
    bi, od = correlation(fbps, accuracies["BI"]), correlation(fbps, accuracies["OD"])
    average = NORMALISED if data == COLOR else "Avg"
    samples = [accuracies[average][rows] for rows in bins]
    best, peaks = peak(samples)
    lowest, top, highest = (cell(samples[place], digits=1) for place in (0, best, -1))
    return checked(
        {"BI rises": bi.rises, "OD falls": od.falls, "a significant peak": peaks},
        f"With BI {r_shown(bi)}, with OD {r_shown(od)}. {average} is highest in bin {best + 1} of "
        f"{len(bins)} (FBPS {number(fbps[bins[best]].mean(), 3)}), at {top}, against {lowest} in "
        f"the first and {highest} in the last.",
    )


def analyse(population: Population) -> Section:
    text = [
        "FBPS is how much further a layer moves when the object is swapped than when the "
        "background is. Above zero, the object matters more. The range-normalised Avg first "
        "stretches BI and OD over the population's range, so that the wider does not dominate."
    ]
    tables, figures = [], []
    for data, part in population.by("data").items():
        models = having(paper_models(part), FBPS, BI, OD, AVG)
        fbps = models.column(FBPS)
        if not (bins := _bins(fbps)):
            text.append(f"{data}: {TOO_FEW}")
            continue
        text += left_out(data, part)
        accuracies = _accuracies(models)
        centres = [fbps[rows].mean() for rows in bins]
        drawing, grid = panels(len(accuracies), width=2.6, height=2.8)
        for index, (axes, name) in enumerate(zip(grid, accuracies, strict=True)):
            axes.scatter(fbps, 100 * accuracies[name], s=6, color=GREY, alpha=0.4, linewidths=0)
            curve(axes, centres, [accuracies[name][rows] for rows in bins], index=index)
            label(axes, name, "last-layer FBPS", "" if index else "per cent")
        caption = (
            f"{data}: {len(models)} models in {len(bins)} bins of equal count, each with its mean "
            "and standard deviation"
        )
        figures.append(
            Figure(f"weighting-{data}", f"{caption}, as in the paper's Figures 4 and 10.", drawing)
        )
        rows = [
            [cell(fbps[rows], 1, 3), *(cell(values[rows]) for values in accuracies.values())]
            for rows in bins
        ]
        tables.append(Table(f"weighting-{data}", f"{caption}.", ["FBPS", *accuracies], rows))
    findings = CLAIMS["context-10"].judged_in_parts(
        on_each(population, (COLOR, SCENE, SYNTHETIC), _judge),
        "FBPS has a significant positive r with BI and a significant negative one with OD. The "
        "best bin's Avg is significantly above both end bins'. On color-object Avg is "
        "range-normalised, as in the published plot.",
    )
    return Section("Feature weighting", text, tables, figures, findings)
