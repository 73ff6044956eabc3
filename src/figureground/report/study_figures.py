"""One look for every figure of a study. Nothing here touches pyplot or leaves settings changed."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.typing import ArrayLike

from figureground.core.text import visible
from figureground.report.study_cells import mean_and_spread

# Okabe and Ito's palette, less its yellow, then Tol's indigo and wine.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#000000", "#332288", "#882255"),
)
MARKERS = "os^DvPX<>*"
GREY, FAINT = "#5b6470", "#e2e0da"
TEXT_SIZE = 9
PNG_DPI = 150


def look(index: int) -> dict[str, Any]:
    """Colour and marker of the index-th series, so that colour never speaks alone."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def panels(
    columns: int = 1, rows: int = 1, width: float = 3.6, height: float = 3.0, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, row by row. The sizes are one panel's, in inches."""
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for axes in grid:
        axes.set_prop_cycle(color=COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(color=GREY, labelsize=TEXT_SIZE)
        axes.grid(color=FAINT, linewidth=0.6)
        axes.set_axisbelow(True)
    return figure, grid


def label(axes: Axes, title: str = "", x: str = "", y: str = "") -> None:
    axes.set_title(title, fontsize=TEXT_SIZE + 1, loc="left", fontweight="bold")
    axes.set_xlabel(x, fontsize=TEXT_SIZE)
    axes.set_ylabel(y, fontsize=TEXT_SIZE)


def legend(figure: Figure, columns: int = 4) -> None:
    """One for all panels, beneath them."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries |= zip(names, handles, strict=True)
    if entries:
        style: dict[str, Any] = {"ncols": columns, "frameon": False, "fontsize": TEXT_SIZE}
        figure.legend(entries.values(), entries, loc="outside lower center", **style)


def _summaries(samples: Sequence[ArrayLike], scale: float) -> np.ndarray:
    return scale * np.array([mean_and_spread(sample) for sample in samples]).reshape(-1, 2).T


def curve(
    axes: Axes,
    places: Sequence[float],
    samples: Sequence[ArrayLike],
    name: str = "",
    index: int = 0,
    scale: float = 100,
) -> None:
    """The mean of each place's sample, in a band of one standard deviation."""
    means, spreads = _summaries(samples, scale)
    style = look(index)
    axes.plot(places, means, label=name, markersize=4, linewidth=1.4, **style)
    axes.fill_between(
        places, means - spreads, means + spreads, color=style["color"], alpha=0.13, linewidth=0
    )


def bars(
    axes: Axes, groups: Sequence[str], series: Mapping[str, Sequence[ArrayLike]], scale: float = 100
) -> None:
    """Grouped bars of mean and standard deviation. A series has one sample for each group."""
    width = 0.8 / max(len(series), 1)
    for index, (name, samples) in enumerate(series.items()):
        means, spreads = _summaries(samples, scale)
        places = np.arange(len(groups)) - 0.4 + (index + 0.5) * width
        axes.bar(places, means, width, label=name, color=look(index)["color"])
        axes.errorbar(places, means, spreads, fmt="none", ecolor=GREY, elinewidth=1, capsize=2)
    axes.set_xticks(range(len(groups)), groups)
    axes.xaxis.grid(False)


def svg_and_png(figure: Figure) -> tuple[bytes, bytes]:
    """The same bytes for the same figure. No text is read as a formula, so a logarithmic axis
    needs tick labels of its own.
    """
    for text in figure.findobj(Text):
        text.set(text=visible(text.get_text()), parse_math=False, usetex=False)
    svg, png = io.BytesIO(), io.BytesIO()
    saving = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "figureground"})
    with saving, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG keeps such letters
        figure.savefig(png, format="png", dpi=PNG_DPI, facecolor="white")
        figure.set_layout_engine("none")  # laid out once
        figure.savefig(svg, format="svg", facecolor="white", metadata={"Date": None})
    return svg.getvalue(), png.getvalue()
