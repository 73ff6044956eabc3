"""Models drawn by their two shifted accuracies."""

import numpy as np
from matplotlib.axes import Axes

from figureground.report.study_figures import label
from figureground.studies.analyses.models import BI, OD, having
from figureground.studies.population import Population


def frontier(models: Population) -> dict[str, tuple[float, float]]:
    """The configurations that no other beats on both mean BI and mean OD, by rising BI."""
    means = {
        name: (float(runs.column(BI).mean()), float(runs.column(OD).mean()))
        for name, runs in having(models, BI, OD).by("configuration").items()
    }
    best, found = -np.inf, {}
    for name in sorted(means, key=means.__getitem__, reverse=True):
        if means[name][1] > best:
            best, found[name] = means[name][1], means[name]
    return dict(reversed(found.items()))


def draw_models(axes: Axes, models: Population, name: str, style: dict) -> None:
    x, y = 100 * models.column(BI), 100 * models.column(OD)
    axes.scatter(x, y, s=30, alpha=0.85, linewidths=0, label=name, **style)


def draw_frontier(axes: Axes, models: Population, colour: str, name: str = "") -> None:
    x, y = 100 * np.array(list(frontier(models).values())).reshape(-1, 2).T
    axes.plot(x, y, color=colour, linewidth=1.2, linestyle="--", label=name)


def label_scatter(axes: Axes, title: str) -> None:
    label(axes, title, "Background-Invariance (%)", "Object-Disambiguation (%)")
