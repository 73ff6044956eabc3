"""Findings 1 and 2: every method's accuracy on seen and unseen pairs."""

from figureground.models.words import TEXT_MODEL
from figureground.report.study_cells import MISSING
from figureground.report.study_figures import bars, label, legend, panels
from figureground.report.study_parts import Figure, Section, Table
from figureground.studies.analyses.comparisons import gap
from figureground.studies.analyses.models import having, method_title
from figureground.studies.analyses.pair_models import (
    ACCURACIES,
    ORDERINGS,
    clearly_above,
    figure_of,
    judged,
    lacking,
    mean,
    pair_table,
    published,
    runs_with,
    targets,
    title_of,
    with_settings,
)
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.factors import (
    ANIMAL,
    BASELINES,
    BY_FACTOR_COUNT,
    CALIBRATED,
    CLEVR,
    FASHION,
    FRUIT,
    HM,
    IL,
    SEEN,
    UNSEEN,
)

CONTROL, VIEWS = "factor-0", "factorsrc-views"
RIVALS = (CONTROL, *BASELINES, "factorsrc", "factorsrc-ci")
HIGH_SEEN, LOW_UNSEEN, FAR_ABOVE = 0.8, 0.25, 0.2
LABELS = {"unseen_attribute": "Unseen: attribute alone", "unseen_object": "Unseen: object alone"}
REGIMES = {"full": "", "semi": ", semi-correlated"}


def _methods(models: Population, names: tuple[str, ...]) -> dict[str, Population]:
    found = {name: runs_with(models, method=name, correlation="full") for name in names}
    return {name: having(runs, HM) for name, runs in found.items()}


def _without_a_source(_: str, models: Population) -> Outcome:
    methods = _methods(models, (CONTROL, *BASELINES))
    if outcome := lacking({CONTROL: methods[CONTROL]}):
        return outcome
    present = {method_title(name): runs for name, runs in methods.items() if len(runs)}
    unseen = ", ".join(f"{title} {figure_of(runs, UNSEEN)}" for title, runs in present.items())
    conditions = {"high seen accuracy": mean(methods[CONTROL], SEEN) >= HIGH_SEEN} | {
        f"low unseen accuracy for {title}": mean(runs, UNSEEN) <= LOW_UNSEEN
        for title, runs in present.items()
    }
    seen = figure_of(methods[CONTROL], SEEN)
    return checked(conditions, f"Factor-0's seen accuracy is {seen}. Unseen: {unseen}.")


def _isolated_is_best(data: str, models: Population) -> Outcome:
    methods = _methods(models, (IL, *RIVALS))
    if outcome := lacking(methods):
        return outcome
    ours, control = methods[IL], methods[CONTROL]
    rival = max(RIVALS, key=lambda name: mean(methods[name]))
    conditions = {"far above Factor-0": mean(ours) - mean(control) >= FAR_ABOVE}
    if data == ANIMAL:
        conditions["the best HM"] = mean(ours) > mean(methods[rival])
        conditions["lower seen accuracy than Factor-0"] = clearly_above(control, ours, SEEN)
    return checked(
        conditions,
        f"HM {figure_of(ours)}, against {figure_of(control)} for Factor-0 and "
        f"{figure_of(methods[rival])} for the best other, {method_title(rival)}. Seen accuracy "
        f"{figure_of(ours, SEEN)}, against Factor-0's {figure_of(control, SEEN)}.",
    )


def _published(data: str, regime: str, method: str) -> str:
    if regime == "full" and method == IL:
        return published(BY_FACTOR_COUNT.get(data, {}).get(5))
    if regime == "full" and method in CALIBRATED.get(data, {}):
        return f"{published(CALIBRATED[data][method][2])}, calibrated"
    return MISSING


def _table(data: str, regime: str, models: Population) -> Table:
    entries = [
        (title_of(runs), runs, _published(data, regime, runs.rows[0].options["method"]))
        for runs in models.by("configuration").values()
    ]
    caption = f"{data}{REGIMES[regime]}."
    return pair_table(f"pairs-{data}-{regime}", caption, "Method", entries, ACCURACIES | LABELS)


def _figure(data: str, models: Population) -> Figure:
    groups = list(models.by("configuration").values())
    drawing, (axes,) = panels(width=min(9, 2.5 + 0.6 * len(groups)), height=3.6)
    titles = [title_of(runs).replace(" ", "\n") for runs in groups]
    bars(axes, titles, {name: [g.column(c) for g in groups] for c, name in ACCURACIES.items()})
    axes.set_xticks(range(len(titles)), titles, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_ylim(0, 100)
    label(axes, data, y="Both labels right (%)")
    legend(drawing)
    return Figure(f"pairs-{data}", f"{data}: means, and standard deviations over seeds.", drawing)


def _gains(data: str, models: Population) -> list[str]:
    isolated = runs_with(models, method=IL)
    return [
        f"{data}: {title_of(runs)} changes HM by {gap(runs, isolated, HM).shown()} against "
        "FactorSRC-IL on the same images."
        for runs in having(models, HM).where(method=VIEWS).by("configuration").values()
        if len(isolated)
    ]


def analyse(population: Population) -> Section:
    text = [
        "An image counts when its attribute and its object are both right. Seen pairs are those of "
        "training, and HM is the harmonic mean of the two accuracies. No bias is added to unseen "
        "pairs here; the paper's calibrated figures are tuned on the test's answers.",
        *[ORDERINGS] * bool(CALIBRATED.keys() & targets(population).keys()),
    ]
    for origin in population.where(method=BASELINES).by("word_vectors"):
        text.append(f"The baselines' word vectors: {origin or TEXT_MODEL}.")
    tables, figures = [], []
    for data, models in targets(population).items():
        regimes = {regime: with_settings(models, correlation=regime) for regime in REGIMES}
        tables += [_table(data, regime, part) for regime, part in regimes.items() if part.rows]
        if len(regimes["full"]):
            figures.append(_figure(data, regimes["full"]))
            text += _gains(data, regimes["full"])
    findings = judged(
        "factors-1",
        population,
        (ANIMAL, FRUIT, CLEVR, FASHION),
        _without_a_source,
        f"Factor-0's mean seen accuracy is at least {100 * HIGH_SEEN:.0f}. Its mean unseen "
        f"accuracy, and each baseline's, is at most {100 * LOW_UNSEEN:.0f}.",
    ) + judged(
        "factors-2",
        population,
        (ANIMAL, FRUIT),
        _isolated_is_best,
        f"Its mean HM is {100 * FAR_ABOVE:.0f} points or more above Factor-0's. On diagvib-animal "
        "it is also the highest of the paper's methods, and seen accuracy is clearly below "
        "Factor-0's.",
    )
    return Section("Seen and unseen pairs", text, tables, figures, findings)
