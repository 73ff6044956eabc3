"""Finding 7: Swin-T against the convolutional network."""

from figureground.report.study_figures import legend, look, panels
from figureground.report.study_parts import Figure, Section
from figureground.studies.analyses.comparisons import (
    ONLY_A_TRIAL,
    matched_gap,
    r_shown,
    too_few_models,
    trade_off,
)
from figureground.studies.analyses.models import (
    ACCURACIES,
    AVG,
    BI,
    ID,
    OD,
    having,
    keep,
    paper_models,
    without_fusion,
)
from figureground.studies.analyses.results_tables import results_table
from figureground.studies.analyses.scatter import draw_frontier, draw_models, label_scatter
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.context import SCENE
from figureground.studies.published.context_claims import CLAIMS

SWIN = "swin-t"
CLEARLY = 0.03


def _judge(models: Population) -> Outcome:
    if models.scale != "paper":
        return ONLY_A_TRIAL
    swin = paper_models(models.where(model=SWIN))
    others = paper_models(keep(models, lambda row: row.options.get("model") != SWIN))
    effect = trade_off(swin)
    if effect is None:
        return too_few_models("Swin-T's BI and OD")
    gains = [matched_gap(swin, others, column) for column in (ID, AVG)]
    if not all(gain.testable for gain in gains):
        return Outcome(None, "Needs two seeds of the same methods on another network.")
    better = all(gain.rises and gain.size >= CLEARLY for gain in gains)
    return checked(
        {"clearly more accurate": better, "the trade-off": effect.falls},
        f"Against the other network, ID {gains[0].shown()} and Avg {gains[1].shown()}. Between "
        f"Swin-T's BI and OD, {r_shown(effect)}.",
    )


def analyse(population: Population) -> Section:
    parts = population.by("data")
    tables, figures = [], []
    for data, models in parts.items():
        caption = f"{data}, by network and method."
        tables.append(
            results_table(f"swin-{data}", caption, models.by("configuration"), ACCURACIES)
        )
        if not len(models := having(without_fusion(models), BI, OD)):
            continue
        drawing, (axes,) = panels(width=5.6, height=4.4)
        for index, (network, runs) in enumerate(models.by("model").items()):
            draw_models(axes, runs, str(network), look(index))
            draw_frontier(axes, runs, look(index)["color"])
        label_scatter(axes, str(data))
        legend(drawing)
        caption = f"{data}: models and frontiers, as in the paper's Figure 7b."
        figures.append(Figure(f"swin-{data}", caption, drawing))
    findings = CLAIMS["context-7"].judged_in_parts(
        {SCENE: _judge(parts[SCENE])} if SCENE in parts else {},
        f"With the same methods, Swin-T's ID and Avg are significantly higher, by "
        f"{100 * CLEARLY:.0f} points or more. Its BI and OD have a significant negative r.",
    )
    text = ["The paper gives no settings for Swin-T, so the ones here are this project's."]
    text += [ONLY_A_TRIAL.ours] * (population.scale != "paper")
    return Section("Swin-T", text, tables, figures, findings)
