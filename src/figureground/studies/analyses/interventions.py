"""What rotation and boosting do to the two shifted tests: the paper's Figures 5, 11 and 12."""

import numpy as np

from figureground.measure.interventions import FAVOURED, GAINS
from figureground.report import interventions_wording as words
from figureground.report.study_cells import MISSING, cell, measured, number
from figureground.report.study_figures import COLOURS, GREY, bars, curve, label, legend, panels
from figureground.report.study_parts import Figure, Section, Table
from figureground.studies.analyses.interventions_findings import (
    TESTS,
    boosted,
    findings,
    rotated,
    rotation_effect,
)
from figureground.studies.analyses.models import comparable
from figureground.studies.judging import change
from figureground.studies.population import Population
from figureground.studies.published.context import COLOR, SCENE

FOLDED = ("published", "grouped")
PUBLISHED_ROTATION = {
    SCENE: {"factorization": "−85.63%", "bi": "−18.24%", "od": "+5.97%"},
    COLOR: {"factorization": "≈ 60 → 3", "bi": "≈ 44 → 38", "od": "≈ 100 → 100"},
}
PUBLISHED_BOOSTING = {
    SCENE: {"background": ("−0.63", "+0.68"), "foreground": ("+0.35", "−0.92")},
    COLOR: {"background": ("below 0", "above 0"), "foreground": ("above 0", "below 0")},
}
NAMES = (
    "The paper calls favouring the background “decrease foreground”, and favouring the foreground "
    "“decrease background”. Tests are paired over models and one-sided. They cover the ERM models "
    "of a data set that has any, and otherwise all its models."
)


def _tested(models: Population) -> Population:
    models = comparable(models)
    return erm if len(erm := models.where(method="erm")) else models


def _rotation_table(by_data: dict[str, Population]) -> Table:
    rows = []
    for data, models in by_data.items():
        for form in words.FORMS:
            published = PUBLISHED_ROTATION.get(data, {}) if form == "published" else {}
            for quantity, title in words.QUANTITIES.items():
                before, after = rotated(models, form, quantity)
                if not len(measured(after - before)):
                    continue
                effect, start = rotation_effect(models, form, quantity), np.nanmean(before)
                share = f"{number(100 * effect.size / start, 1, True)}%" if start else MISSING
                ours = cell(before), cell(after), effect.shown(digits=2), share
                rows.append(
                    [data, words.FORMS[form], title, *ours, published.get(quantity, MISSING)]
                )
    header = ["Data", "Form", "Quantity", "Before", "After", "Change", "Relative", "Published"]
    caption = "Rotation, in per cent: means with one standard deviation over models."
    return Table("interventions-rotation", caption, header, rows, 3)


def _boosting_table(by_data: dict[str, Population]) -> Table:
    rows = []
    for data, models in by_data.items():
        for form in FOLDED:
            published = PUBLISHED_BOOSTING.get(data, {}) if form == "published" else {}
            for favoured in FAVOURED:
                for test, theirs in zip(TESTS, published.get(favoured, [MISSING] * 2), strict=True):
                    effects = boosted(models, form, favoured, test)
                    ours = [change(effect).shown(digits=2) for effect in effects]
                    rows.append([data, words.FORMS[form], favoured, test.upper(), theirs, *ours])
    header = ["Data", "Form", "Favours", "Test", "Published at 1/64", *map(words.gain_name, GAINS)]
    caption = "Boosting: the mean change in points against the control, at each gain."
    return Table("interventions-boosting", caption, header, rows, 4)


def _bar_figure(data: str, models: Population) -> Figure:
    drawing, grid = panels(3, height=3.3, width_ratios=(1, 4, 3))

    def pairs(*quantities: tuple[str, str]) -> dict[str, list[np.ndarray]]:
        before, after = zip(*(rotated(models, *each) for each in quantities), strict=True)
        return {"Before": list(before), "After": list(after)}

    bars(grid[0], ["F"], pairs(("published", "factorization")), scale=1)
    label(grid[0], "Rotation", y="factorization")
    shown = [(form, test) for form in words.FORMS for test in TESTS]
    names = [f"{test.upper()}\n{words.FORMS[form].split()[0]}" for form, test in shown]
    bars(grid[1], names, pairs(*shown))
    label(grid[1], y="accuracy (%)")
    effects = {
        test.upper(): [boosted(models, "published", favoured, test)[0] for favoured in FAVOURED]
        for test in TESTS
    }
    bars(grid[2], [f"favour {favoured}" for favoured in FAVOURED], effects)
    for index, patch in enumerate(grid[2].patches):
        patch.set_facecolor(COLOURS[2 + index // len(FAVOURED)])
    grid[2].axhline(0, color=GREY, linewidth=0.8)
    label(grid[2], "Boosting at a gain of 1/64", y="change (points)")
    legend(drawing)
    caption = f"{data}: means with one standard deviation, as in the paper's Figures 5 and 11."
    return Figure(f"interventions-{data}", caption, drawing)


def _gain_figure(data: str, models: Population) -> Figure:
    drawing, grid = panels(2, 2, width=4.4, height=2.6, sharey="row")
    places = np.log2(GAINS).tolist()
    cases = [(form, favoured) for form in FOLDED for favoured in FAVOURED]
    for axes, (form, favoured) in zip(grid, cases, strict=True):
        bi, od = (boosted(models, form, favoured, test) for test in TESTS)
        for index, (name, effects) in enumerate({"BI": bi, "OD": od, "Avg": (bi + od) / 2}.items()):
            curve(axes, places, list(effects), name, 2 + index)
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set_xticks(places, [words.gain_name(gain) for gain in GAINS])
        title = f"Favour {favoured}, {words.FORMS[form]}"
        label(axes, title, "gain", "change (points)" * (favoured == FAVOURED[0]))
    legend(drawing)
    caption = f"{data}: boosting at each gain, as in the paper's Figure 12."
    return Figure(f"interventions-gains-{data}", caption, drawing)


def analyse(population: Population) -> Section:
    by_data = {data: _tested(part) for data, part in population.by("data").items()}
    shown = {
        data: models
        for data, models in by_data.items()
        if len(measured(models.column("rotation_published_bi_after")))
    }
    text, tables = ["No model has results of the interventions."], []
    if shown:
        counts = ", ".join(f"{len(models)} on {data}" for data, models in shown.items())
        text = [words.ROTATION, words.BOOSTING, f"{NAMES} Models: {counts}."]
        tables = [_rotation_table(shown), _boosting_table(shown)]
    figures = [draw(*each) for each in shown.items() for draw in (_bar_figure, _gain_figure)]
    return Section("Rotation and boosting", text, tables, figures, findings(by_data))
