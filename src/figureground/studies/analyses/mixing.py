"""Findings 13 to 16: the augmentation over its mixing weight, against ERM and Fish."""

from collections.abc import Callable

import numpy as np

from figureground.report.study_cells import cell, number
from figureground.report.study_figures import GREY, curve, label, legend, panels
from figureground.report.study_parts import Figure, Finding, Section
from figureground.studies.analyses.comparisons import gap, keeps_up, peak, r_shown
from figureground.studies.analyses.models import (
    AVG,
    BI,
    OD,
    TITLES,
    comparable,
    having,
    method_title,
    on_each,
    runs_of,
    sweep,
    too_few_seeds,
)
from figureground.studies.judging import Effect, Outcome, checked, correlation
from figureground.studies.population import Population
from figureground.studies.published.context import ACCURACY, COLOR, HEADLINE_MIX, SCENE
from figureground.studies.published.context_claims import CLAIMS

SHIFTED = (BI, OD, AVG)
FEWEST_MIXES = 5


def _seeded_sweep(models: Population) -> dict[float, Population]:
    return {mix: runs for mix, runs in sweep(having(models, *SHIFTED)).items() if len(runs) > 1}


def _trend(mixes: dict[float, Population], column: str) -> tuple[Effect, float]:
    """The correlation with the mixing weight, and the slope."""
    weights = np.repeat(list(mixes), [len(runs) for runs in mixes.values()])
    values = np.concatenate([runs.column(column) for runs in mixes.values()])
    return correlation(weights, values), float(np.polyfit(weights, values, 1)[0])


def _sweep_shape(data: str, models: Population) -> Outcome:
    mixes = _seeded_sweep(models)
    weights = list(mixes)
    if len(mixes) < FEWEST_MIXES or weights[0] > 0.1 or weights[-1] < 0.9:
        return Outcome(None, f"Needs two seeds at {FEWEST_MIXES} mixing weights from 0 to 1.")
    (bi, _), (od, _) = _trend(mixes, BI), _trend(mixes, OD)
    if data == COLOR:
        middle = np.median(weights)
        climb, early = _trend({mix: mixes[mix] for mix in weights if mix <= middle}, AVG)
        _, late = _trend({mix: mixes[mix] for mix in weights if mix >= middle}, AVG)
        shaped = {"Avg rises at first": climb.rises, "Avg levels off": abs(late) < early / 2}
        shape = (
            f"Avg changes by {number(10 * early, 2, True)} points for each 0.1 up to {middle:g}, "
            f"and by {number(10 * late, 2, True)} beyond."
        )
    else:
        samples = [runs.column(AVG) for runs in mixes.values()]
        best, peaks = peak(samples)
        shaped = {"a significant peak": peaks}
        top, first, last = (
            f"{cell(samples[i], digits=1)} at {weights[i]:g}" for i in (best, 0, -1)
        )
        shape = f"The highest Avg is {top}, against {first} and {last}."
    trends = f"With BI {r_shown(bi)}, with OD {r_shown(od)}."
    return checked({"BI rises": bi.rises, "OD falls": od.falls} | shaped, f"{trends} {shape}")


def _least_gain(data: str, rival: str, column: str) -> float:
    """Half the published gain, as a fraction."""
    return (ACCURACY[data]["augment"][column][0] - ACCURACY[data][rival][column][0]) / 200


def _some_mix(data: str, models: Population) -> Outcome:
    mixes = _seeded_sweep(models)
    rivals = {method: having(runs_of(models, method), *SHIFTED) for method in ("fish", "erm")}
    fish, erm = rivals.values()
    augmented = next(iter(mixes.values()), Population([]))
    if lack := too_few_seeds(rivals | {"augment": augmented}, *SHIFTED):
        return lack

    def conditions(runs: Population) -> dict[str, bool]:
        ties = (BI, OD) if data == COLOR else (BI,)
        met = {f"ties Fish's {TITLES[column]}": keeps_up(runs, fish, column) for column in ties}
        for name, column in [("erm", AVG)] if data == COLOR else [("fish", OD), ("erm", OD)]:
            gain = gap(runs, rivals[name], column)
            beats = gain.rises and gain.size >= _least_gain(data, name, column)
            met[f"beats {method_title(name)}'s {TITLES[column]}"] = beats
        if data == COLOR:
            met["OD below ERM's"] = gap(runs, erm, OD).size < 0
        return met

    tried = {mix: conditions(runs) for mix, runs in mixes.items()}
    meeting = [f"{mix:g}" for mix, met in tried.items() if all(met.values())]
    shown = max(mixes, key=lambda mix: (sum(tried[mix].values()), mixes[mix].column(AVG).mean()))
    against = " ".join(
        f"Against {method_title(name)}, "
        + ", ".join(f"{TITLES[c]} {gap(mixes[shown], rival, c).shown()}" for c in SHIFTED)
        + "."
        for name, rival in rivals.items()
    )
    opening = f"Of {len(mixes)} weights, met at {', '.join(meeting) or 'none'}"
    return checked(
        tried[shown], f"{opening}; the {'best' if meeting else 'nearest'} is {shown:g}. {against}"
    )


def _metrics(_: str, models: Population) -> Outcome:
    named = {method: runs_of(models, method) for method in ("augment", "erm", "fish")}
    if lack := too_few_seeds(named, "probe_3", "fbps_3"):
        return lack
    conditions, sentences = {}, []
    for column, scale, digits in ("probe_3", 100, 1), ("fbps_3", 1, 3):
        over_erm, over_fish = (gap(named["augment"], named[m], column) for m in ("erm", "fish"))
        conditions[f"{TITLES[column]} significantly above ERM's"] = over_erm.rises
        conditions[f"{TITLES[column]} above Fish's"] = over_fish.size > 0
        sentences.append(
            f"{TITLES[column]} is {over_erm.shown(scale, digits)} against ERM and "
            f"{over_fish.shown(scale, digits)} against Fish."
        )
    return checked(conditions, " ".join(sentences))


def _findings(population: Population) -> list[Finding]:
    tie = "A tie is a mean at most one standard deviation below Fish's."
    rules: dict[int, tuple[tuple[str, ...], Callable[[str, Population], Outcome], str]] = {
        13: (
            (COLOR, SCENE),
            _sweep_shape,
            "The weight has a significant positive r with BI and a significant negative one with "
            "OD. On color-object, Avg rises significantly over the lower half of the sweep, and is "
            "under half as steep over the upper. On scene-object, the best weight's Avg is "
            "significantly above both ends'.",
        ),
        14: (
            (COLOR,),
            _some_mix,
            "One weight ties Fish on BI and OD, has lower mean OD than ERM, and beats ERM's Avg "
            f"significantly and by half the published gain. {tie}",
        ),
        15: (
            (SCENE,),
            _some_mix,
            "One weight ties Fish on BI, and beats the OD of Fish and of ERM significantly and by "
            f"half the published gains. {tie}",
        ),
        16: (
            (COLOR, SCENE),
            _metrics,
            f"At weight {HEADLINE_MIX}, both means are above Fish's and significantly above ERM's.",
        ),
    }
    return [
        finding
        for key, (data_sets, judge, rule) in rules.items()
        for finding in CLAIMS[f"context-{key}"].judged_in_parts(
            on_each(population, data_sets, judge), rule
        )
    ]


def analyse(population: Population) -> Section:
    figures = []
    for data, part in population.by("data").items():
        models = having(comparable(part), *SHIFTED)
        if len(mixes := sweep(models)) < 2:
            continue
        drawing, grid = panels(len(SHIFTED), width=3.3, height=3.2)
        for axes, column in zip(grid, SHIFTED, strict=True):
            curve(axes, list(mixes), [runs.column(column) for runs in mixes.values()], "Augment")
            for method, dashes in ("erm", "--"), ("fish", ":"):
                if len(runs := runs_of(models, method)):
                    level = 100 * runs.column(column).mean()
                    axes.axhline(level, color=GREY, linestyle=dashes, label=method_title(method))
            label(axes, TITLES[column], "mixing weight", "accuracy (%)" * (column == BI))
        legend(drawing)
        caption = f"{data}: means with one standard deviation, as in the paper's Figure 13."
        figures.append(Figure(f"mixing-{data}", caption, drawing))
    text = (
        "The mixing weight shares the augmentation's loss between objects on random backgrounds "
        "(1) and backgrounds alone (0). Like the paper, findings 14 and 15 search the sweep's test "
        "results, without a correction for the number of weights tried. Choose a weight for your "
        "own model on validation data."
    )
    shown = text if figures else "No data set has BI and OD at two mixing weights."
    return Section("The mixing weight", [shown], figures=figures, findings=_findings(population))
