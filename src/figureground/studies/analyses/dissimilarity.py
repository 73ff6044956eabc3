"""Heat maps of how far apart a model keeps objects alone and backgrounds alone."""

import textwrap

import numpy as np
from matplotlib.axes import Axes

from figureground.report.study_cells import number
from figureground.report.study_figures import label, panels
from figureground.report.study_parts import Figure, Section
from figureground.studies.analyses.models import comparable, keep, runs_of
from figureground.studies.population import Population, Row

MATRIX, LABELS = "dissimilarity", "dissimilarity_labels"
CLIPPED_AT = 95  # per cent


def _shown(models: Population) -> list[Row]:
    """The first seed of ERM, Fish and the augmentation, or else of the first and last setting."""
    named = (runs_of(comparable(models), method) for method in ("erm", "fish", "augment"))
    if rows := [runs.rows[0] for runs in named if runs.rows]:
        return rows
    firsts = [runs.rows[0] for runs in models.by("configuration").values()]
    return firsts[:1] + firsts[1:][-1:]


def _draw(axes: Axes, matrix: np.ndarray, labels: np.ndarray, title: str, note: str = "") -> None:
    order = np.argsort(labels, kind="stable")
    matrix = matrix[np.ix_(order, order)].astype(float)
    top = np.percentile(matrix, CLIPPED_AT) or 1
    axes.imshow(matrix, cmap="cividis", vmin=0, vmax=top, interpolation="none", extent=(0, 2, 2, 0))
    axes.set_xticks([0.5, 1.5], ["objects", "backgrounds"])
    axes.set_yticks([0.5, 1.5], ["objects", "backgrounds"], rotation=90, va="center")
    axes.tick_params(length=0)
    axes.grid(False)
    label(axes, textwrap.fill(title, 24), note)


def analyse(population: Population) -> Section:
    measured = keep(population, lambda row: not row.error and row.arrays.keys() >= {MATRIX, LABELS})
    figures = []
    for data, models in measured.by("data").items():
        rows = _shown(models)
        drawing, grid = panels(len(rows) + 1, width=2.7, height=3)
        labels = rows[0].arrays[LABELS]
        _draw(grid[0], labels[:, None] != labels, labels, "Reference")
        for axes, row in zip(grid[1:], rows, strict=True):
            note = f"RSA {number(row.values.get('rsa_3'))}"
            _draw(axes, row.arrays[MATRIX], row.arrays[LABELS], row.configuration, note)
        caption = (
            f"{data}: last-layer distances of each setting's first seed, sorted by label, as in "
            f"the paper's Figure 6. Dark is near. Each map is clipped at its {CLIPPED_AT}th "
            "percentile."
        )
        figures.append(Figure(f"dissimilarity-{data}", caption, drawing))
    text = (
        "A model that factorizes keeps each class of object and each class of background in a "
        "cluster of its own, as the reference does. RSA is the correlation between the two."
    )
    shown = text if figures else "No model has a dissimilarity matrix."
    return Section("Representations", [shown], figures=figures)
