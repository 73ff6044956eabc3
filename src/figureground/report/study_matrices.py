"""A small matrix of shares, as shaded cells that carry their numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from figureground.report.study_cells import number
from figureground.report.study_figures import TEXT_SIZE

DARK_FROM = 0.55


def draw_matrix(
    axes: Axes, shares: np.ndarray, rows: Sequence[str], columns: Sequence[str]
) -> None:
    """In per cent, on one scale from 0 to 100. NaN leaves a cell empty."""
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    for (row, column), share in np.ndenumerate(shares):
        if np.isfinite(share):
            colour = "white" if share > DARK_FROM else "black"
            place = column + 0.5, row + 0.5, number(100 * share, 0)
            axes.text(*place, ha="center", va="center", color=colour, fontsize=TEXT_SIZE)
    slanted: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, **slanted)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.set_ylim(len(rows), 0)
    axes.tick_params(length=0)
    axes.grid(False)
    axes.spines[:].set_visible(False)
