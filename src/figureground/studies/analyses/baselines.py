"""Findings 2 to 4: ERM, and the invariance objectives against it."""

from figureground.report.study_cells import cell
from figureground.report.study_parts import Finding
from figureground.studies.analyses.comparisons import gap, points
from figureground.studies.analyses.models import (
    BI,
    ID,
    OD,
    TITLES,
    having,
    method_title,
    on_each,
    runs_of,
    too_few_seeds,
)
from figureground.studies.judging import Effect, Outcome, change, checked, contrast
from figureground.studies.population import Population
from figureground.studies.published.context import BASELINES, COLOR, SCENE
from figureground.studies.published.context_claims import CLAIMS

FAR, SMALL = 0.10, 0.03


def _erm_leans(data: str, models: Population) -> Outcome:
    erm = having(runs_of(models, "erm"), ID, BI, OD)
    if lack := too_few_seeds({"erm": erm}, ID, BI, OD):
        return lack
    invariance, disambiguation = (change(erm.column(c), erm.column(ID)) for c in (BI, OD))
    conditions = {"BI far below ID": invariance.falls and invariance.size <= -FAR}
    if data == COLOR:
        conditions["OD significantly above ID"] = disambiguation.rises
    else:
        conditions["OD near ID"] = abs(disambiguation.size) <= SMALL
    return checked(
        conditions,
        f"ID {cell(erm.column(ID), digits=1)} over {len(erm)} seeds; against it, BI "
        f"{invariance.shown()} and OD {disambiguation.shown()}.",
    )


def _together(objectives: dict[str, Population], erm: Population, column: str) -> Effect:
    terms = [(1 / len(objectives), runs.column(column)) for runs in objectives.values()]
    return contrast([*terms, (-1, erm.column(column))])


def _objectives(data: str, models: Population) -> Outcome:
    named = {method: having(runs_of(models, method), BI, OD) for method in BASELINES}
    lack, erm = too_few_seeds(named, BI, OD), named.pop("erm")
    named = {method: runs for method, runs in named.items() if len(runs) > 1}
    if lack and (len(erm) < 2 or not named):
        return lack
    lowering = {m: runs for m, runs in named.items() if data == COLOR or m != "mldg"}
    bi_changes = [gap(runs, erm, BI).size for runs in named.values()]
    each = {"each lowers OD": all(gap(runs, erm, OD).size < 0 for runs in lowering.values())}
    if data == COLOR:
        each["each raises BI"] = min(bi_changes) > 0
    else:
        each["each changes BI little"] = max(map(abs, bi_changes)) <= SMALL
    ours = " ".join(
        f"{TITLES[column]} against ERM: "
        + ", ".join(
            f"{method_title(m)} {points(gap(r, erm, column).size)}" for m, r in named.items()
        )
        + "."
        for column in (BI, OD)
    )
    if lack:  # one counter-example settles it, but the missing objectives could be one too
        return Outcome(None, f"{ours} {lack.ours}") if all(each.values()) else checked(each, ours)
    bi, od = _together(named, erm, BI), _together(lowering, erm, OD)
    return checked(
        each | {"together significant": od.falls and (bi.rises or data != COLOR)},
        f"{ours} Together, BI {bi.shown()} and OD {od.shown()}.",
    )


def baseline_findings(population: Population) -> list[Finding]:
    return [
        *CLAIMS["context-2"].judged_in_parts(
            on_each(population, (COLOR, SCENE), _erm_leans),
            f"BI is significantly below ID, by {100 * FAR:.0f} points or more. OD is significantly "
            f"above ID on color-object, and within {100 * SMALL:.0f} points of it on scene-object.",
        ),
        *CLAIMS["context-3"].judged_in_parts(
            on_each(population, (COLOR,), _objectives),
            "Each objective's mean BI is above ERM's and its mean OD below. The five together "
            "differ significantly from ERM on both.",
        ),
        *CLAIMS["context-4"].judged_in_parts(
            on_each(population, (SCENE,), _objectives),
            f"Each objective's mean BI is within {100 * SMALL:.0f} points of ERM's. The mean OD of "
            "each but MLDG is below ERM's, and of those four together significantly so.",
        ),
    ]
