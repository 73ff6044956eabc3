"""Findings 6 and 18: the trade-off, and the augmentation's gain, with less data."""

from itertools import pairwise

import numpy as np

from figureground.report.study_cells import measured
from figureground.report.study_figures import curve, label, legend, look, panels
from figureground.report.study_parts import Figure, Section, Table
from figureground.studies.analyses.comparisons import (
    gap,
    matched_gap,
    points,
    r_shown,
    too_few_models,
    trade_off,
)
from figureground.studies.analyses.models import (
    ACCURACIES,
    AVG,
    BI,
    OD,
    comparable,
    having,
    keep,
    method_title,
    runs_of,
    share_of,
    too_few_seeds,
    without_fusion,
)
from figureground.studies.analyses.results_tables import beside_published
from figureground.studies.analyses.scatter import draw_frontier, draw_models, label_scatter
from figureground.studies.judging import Outcome, checked, contrast
from figureground.studies.population import Population
from figureground.studies.published.context import (
    HEADLINE_MIX,
    SCENE,
    TRAINING_IMAGES,
    TRAINING_SIZE,
)
from figureground.studies.published.context_claims import CLAIMS

METHODS = ("erm", "fish", "augment")
NEEDS_SIZES = Outcome(None, "Needs a quarter, half and all of the training images.")

Sizes = dict[float, Population]


def _by_share(models: Population) -> Sizes:
    def at(share: float) -> Population:
        return comparable(keep(models, lambda row: share_of(row) == share))

    return {share: at(share) for share in sorted(set(map(share_of, models.rows)))}


def _size_name(share: float, models: Population) -> str:
    images = measured(models.column("train_images"))
    return f"{images[0]:,.0f} images" if len(images) else f"{share:.0%} of the images"


def _frontier_moves(sizes: Sizes) -> Outcome:
    sizes = {share: without_fusion(sizes[share]) for share in TRAINING_SIZE}
    effects = [effect for models in sizes.values() if (effect := trade_off(models))]
    first, second = (matched_gap(more, less, AVG) for less, more in pairwise(sizes.values()))
    if len(effects) < len(sizes) or not (first.testable and second.testable):
        return too_few_models("two seeds, with BI and OD at each size,")
    return checked(
        {
            "the trade-off at each size": all(effect.falls for effect in effects),
            "both doublings help": first.rises and second.rises,
            "the second helps less": second.size < first.size,
        },
        f"From the smallest size, {'; '.join(map(r_shown, effects))}. Doubling the data changes "
        f"Avg by {first.shown()}, then by {second.shown()}.",
    )


def _gain_grows(sizes: Sizes) -> Outcome:
    grid = [
        {method: runs_of(sizes[share], method) for method in METHODS} for share in TRAINING_SIZE
    ]
    for named in grid:
        if lack := too_few_seeds(named, AVG):
            return lack
    gains, fish = ([gap(at[m], at["erm"], AVG).size for at in grid] for m in ("augment", "fish"))
    growth = contrast(
        (weight * sign, named[method].column(AVG))
        for weight, named in zip((0.5, 0.5, -1), grid, strict=True)
        for sign, method in ((1, "augment"), (-1, "erm"))
    )
    return checked(
        {
            "larger gains with less data": min(gains[:2]) > max(gains[2], 0),
            "a significant difference": growth.rises,
            "Fish gains little": sum(fish[:2]) < sum(gains[:2]) / 2,
        },
        f"From the smallest size, Augment gains {', '.join(map(points, gains))} and Fish "
        f"{', '.join(map(points, fish))}. The two smaller sizes' mean gain differs from the full "
        f"size's by {growth.shown()}.",
    )


def _figure(data: str, sizes: Sizes) -> Figure:
    drawing, (plane, growth) = panels(2, width=4.6, height=4)
    for index, (share, models) in enumerate(sizes.items()):
        style = look(index + len(METHODS))
        draw_models(plane, without_fusion(models), _size_name(share, models), style)
        draw_frontier(plane, without_fusion(models), style["color"])
    label_scatter(plane, "Models and frontiers")
    for index, method in enumerate(METHODS):
        samples = [runs_of(models, method).column(AVG) for models in sizes.values()]
        if any(map(len, samples)):
            curve(growth, list(np.log2(list(sizes))), samples, method_title(method), index)
    growth.set_xticks(np.log2(list(sizes)), [f"{share:.0%}" for share in sizes])
    label(growth, "Avg", "share of the training images", "accuracy (%)")
    legend(drawing, columns=6)
    return Figure(f"training-size-{data}", f"{data}, as in the paper's Figure 7a.", drawing)


def _tables(data: str, sizes: Sizes) -> list[Table]:
    published = TRAINING_SIZE if data == SCENE else {}
    entries = [
        (
            f"{method_title(method)}, {_size_name(share, models)}",
            runs_of(models, method),
            published.get(share, {}).get(method),
        )
        for share, models in sizes.items()
        for method in (*METHODS, "fusion")
    ]
    caption = f"{data}. Augment has mixing weight {HEADLINE_MIX}."
    if published:
        caption += f" The paper's Table 6 takes the same shares of {TRAINING_IMAGES:,} images."
    return beside_published(f"training-size-{data}", caption, entries, ACCURACIES)


def analyse(population: Population) -> Section:
    parts = {data: _by_share(part) for data, part in population.by("data").items()}
    tables, figures, findings = [], [], []
    for data, sizes in parts.items():
        tables += _tables(data, sizes)
        if any(len(having(models, BI, OD)) for models in sizes.values()):
            figures.append(_figure(data, sizes))
    if SCENE in parts:
        whole = parts[SCENE].keys() >= TRAINING_SIZE.keys()
        findings += CLAIMS["context-6"].judged_in_parts(
            {SCENE: _frontier_moves(parts[SCENE]) if whole else NEEDS_SIZES},
            "BI and OD have a significant negative r at each size. Both doublings of the data "
            "raise the same methods' Avg significantly, the second by less.",
        )
        findings += CLAIMS["context-18"].judged_in_parts(
            {SCENE: _gain_grows(parts[SCENE]) if whole else NEEDS_SIZES},
            f"At weight {HEADLINE_MIX}, the gains at both smaller sizes are positive and above the "
            "full size's, and their mean significantly so. Fish gains under half as much there.",
        )
    text = "Smaller training sets keep the first objects of each class. The tests stay the same."
    return Section("Training size", [text], tables, figures, findings)
