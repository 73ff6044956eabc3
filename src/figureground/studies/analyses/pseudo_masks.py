"""Finding 17: the augmentation with Segment Anything's masks in place of the true ones."""

from figureground.report.study_cells import cell, measured
from figureground.report.study_figures import bars, label, legend, panels
from figureground.report.study_parts import Figure, Section
from figureground.studies.analyses.comparisons import ONLY_A_TRIAL, gap, keeps_up, points
from figureground.studies.analyses.models import (
    ACCURACIES,
    AVG,
    BI,
    OD,
    TITLES,
    comparable,
    keep,
    runs_of,
    too_few_seeds,
)
from figureground.studies.analyses.results_tables import beside_published
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.context import ACCURACY, HEADLINE_MIX, SAM_MASKS, SCENE
from figureground.studies.published.context_claims import CLAIMS

TRUE, SAM = "Augment, true masks", "Augment, SAM masks"
PUBLISHED = {
    "ERM": ACCURACY[SCENE]["erm"],
    "Fish": ACCURACY[SCENE]["fish"],
    TRUE: ACCURACY[SCENE]["augment"],
    SAM: SAM_MASKS,
}


def _arms(models: Population) -> dict[str, Population]:
    plain = comparable(models)
    return {
        "ERM": runs_of(plain, "erm"),
        "Fish": runs_of(plain, "fish"),
        TRUE: runs_of(plain, "augment"),
        SAM: runs_of(keep(models, lambda row: row.options.get("pseudo_masks")), "augment"),
    }


def _judge(arms: dict[str, Population]) -> Outcome:
    sam, true, columns = arms[SAM], arms[TRUE], (BI, OD, AVG)
    if sam.scale != "paper":
        return ONLY_A_TRIAL
    if lack := too_few_seeds({SAM: sam, TRUE: true}, *columns):
        return lack
    gaps = ", ".join(f"{TITLES[c]} {points(gap(sam, true, c).size)}" for c in columns)
    return checked(
        {f"{TITLES[column]} keeps up": keeps_up(sam, true, column) for column in columns},
        f"Avg is {cell(sam.column(AVG))} with SAM's masks and {cell(true.column(AVG))} with the "
        f"true ones. With SAM's, {gaps}.",
    )


def analyse(population: Population) -> Section:
    text = [
        "Each training image takes the proposal of Segment Anything that best overlaps its true "
        "mask. So this tests how exact a mask must be, and still needs the true ones."
    ]
    text += [ONLY_A_TRIAL.ours] * (population.scale != "paper")
    parts = {data: _arms(models) for data, models in population.by("data").items()}
    tables, figures = [], []
    for data, arms in parts.items():
        if len(overlaps := measured(arms[SAM].column("mask_iou"))):
            text.append(f"{data}: the mean IoU with the true masks is {overlaps.mean():.3f}.")
        published = PUBLISHED if data == SCENE else {}
        tables += beside_published(
            f"pseudo-masks-{data}",
            f"{data}{', beside Table 6 of the paper' * bool(published)}. The mixing weight is "
            f"{HEADLINE_MIX}.",
            [(name, runs, published.get(name)) for name, runs in arms.items()],
            ACCURACIES,
        )
        if series := {n: [runs.column(c) for c in ACCURACIES] for n, runs in arms.items() if runs}:
            drawing, (axes,) = panels(width=6.4, height=3.4)
            bars(axes, [TITLES[column] for column in ACCURACIES], series)
            label(axes, str(data), y="accuracy (%)")
            legend(drawing)
            caption = f"{data}: means with one standard deviation."
            figures.append(Figure(f"pseudo-masks-{data}", caption, drawing))
    findings = CLAIMS["context-17"].judged_in_parts(
        {SCENE: _judge(parts[SCENE])} if SCENE in parts else {},
        "With SAM's masks, mean BI, OD and Avg are each at most one standard deviation (the larger "
        "of the two) below those with true masks.",
    )
    return Section("Masks from Segment Anything", text, tables, figures, findings)
