"""Finding 1: BI against OD, with the frontier and fusion's dial."""

import numpy as np
from matplotlib.axes import Axes

from figureground.report.study_cells import cell, number
from figureground.report.study_figures import GREY, TEXT_SIZE, legend, look, panels
from figureground.report.study_parts import Figure, Section, Table
from figureground.studies.analyses.comparisons import r_shown, too_few_models, trade_off
from figureground.studies.analyses.models import (
    ACCURACIES,
    BI,
    OD,
    having,
    left_out,
    method_title,
    mix_of,
    on_each,
    paper_models,
    without_fusion,
)
from figureground.studies.analyses.results_tables import results_table, with_units
from figureground.studies.analyses.scatter import (
    draw_frontier,
    draw_models,
    frontier,
    label_scatter,
)
from figureground.studies.judging import Outcome
from figureground.studies.population import Population
from figureground.studies.published.context import BASELINES, COLOR, SCENE, SYNTHETIC
from figureground.studies.published.context_claims import CLAIMS

STRONG = -0.7
DIAL = ("dial_context", f"dial_{BI}", f"dial_{OD}")


def _judge(_: str, models: Population) -> Outcome:
    effect = trade_off(models)
    if effect is None:
        return too_few_models("BI and OD")
    count = len(having(models, BI, OD))
    return Outcome(effect.falls and effect.size <= STRONG, f"{r_shown(effect)}, {count} models.")


def _dials(models: Population) -> dict[str, np.ndarray]:
    """By configuration: (context, BI, OD) × settings × seeds."""
    found = {}
    for name, runs in models.by("configuration").items():
        seeds = [[row.arrays[key] for key in DIAL] for row in runs if row.arrays.keys() >= {*DIAL}]
        if seeds:
            found[name] = np.stack(seeds, axis=-1)
    return found


def _shades(method: str, runs: Population) -> tuple[str, list[float]]:
    """The setting that sweeps these models along the trade-off, if one does."""
    if method == "augment":
        return "mixing weight", [mix_of(row) for row in runs]
    return "training p_co", [float(np.mean(row.options.get("p_co", 0))) for row in runs]


def _draw(axes: Axes, data: str, models: Population) -> None:
    methods = models.by("method")
    order = list(dict.fromkeys([*BASELINES, "fusion", "augment", *methods]))
    for method, runs in methods.items():
        style = look(order.index(method))
        setting, shades = _shades(method, runs)
        if len(set(shades)) < 3 or not (method == "augment" or len(methods) == 1):
            draw_models(axes, runs, method_title(method), style)
            continue
        style = {"marker": style["marker"], "c": shades, "cmap": "cividis"}
        draw_models(axes, runs, method_title(method), style)
        bar = axes.figure.colorbar(axes.collections[-1], ax=axes, shrink=0.7, aspect=28)
        bar.set_label(setting, fontsize=TEXT_SIZE)
        bar.ax.tick_params(labelsize=TEXT_SIZE)
    draw_frontier(axes, without_fusion(models), GREY, "frontier")
    for dial in _dials(models).values():
        _, x, y = 100 * dial.mean(axis=2)
        colour = look(order.index("fusion"))["color"]
        axes.plot(x, y, ".-", color=colour, linewidth=1.2, label="fusion's dial")
    effect = trade_off(paper_models(models))
    label_scatter(axes, f"{data}: r = {number(effect.size, 3)}" if effect else data)


def _dial_table(data: str, dials: dict[str, np.ndarray]) -> Table:
    rows = [
        [name, number(context[0]), cell(bi), cell(od), cell((bi + od) / 2)]
        for name, dial in dials.items()
        for context, bi, od in dial.transpose(1, 0, 2)
    ]
    caption = with_units(f"{data}: the same fused models at each setting of their dial.", rows)
    return Table(f"dial-{data}", caption, ["Configuration", "Context", "BI", "OD", "Avg"], rows)


def _dial_reach(data: str, name: str, dial: np.ndarray, models: Population) -> str:
    _, bi, od = dial.mean(axis=2)
    points = frontier(without_fusion(models)).values()
    matched = sum(((bi >= x) & (od >= y)).any() for x, y in points)
    return (
        f"{data}: for {matched} of the frontier's {len(points)} configurations, some setting of "
        f"the dial ({name}) has both means at least as high."
    )


def analyse(population: Population) -> Section:
    tables, figures, notes = [], [], []
    for data, models in having(population, BI, OD).by("data").items():
        notes += left_out(data, models)
        drawing, (axes,) = panels(width=6.8, height=5)
        _draw(axes, str(data), models)
        legend(drawing, columns=5)
        caption = f"{data}: one point a model, as in the paper's Figure 3."
        figures.append(Figure(f"trade-off-{data}", caption, drawing))
        groups = models.by("configuration")
        if best := {name: groups[name] for name in frontier(without_fusion(models))}:
            caption = f"{data}: the frontier."
            tables.append(results_table(f"frontier-{data}", caption, best, ACCURACIES))
        if dials := _dials(models):
            tables.append(_dial_table(data, dials))
            notes += [_dial_reach(data, *entry, models) for entry in dials.items() if best]
    text = (
        "Ignoring the background helps on BI, and using it helps on OD. The frontier joins the "
        "configurations whose means no other beats on both. It is read from the tests, so it "
        "describes these models and is no way to choose one."
    )
    if len(population.where(method="fusion")):
        text += " Fusion is not one of the paper's methods, and stays out of r and the frontier."
    findings = CLAIMS["context-1"].judged_in_parts(
        on_each(population, (COLOR, SCENE, SYNTHETIC), _judge),
        f"Pearson's r over models is significant and at most {number(STRONG, 1)}.",
    )
    shown = text if figures else "No model has both BI and OD."
    return Section("The trade-off", [shown, *notes], tables, figures, findings)
