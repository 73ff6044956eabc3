"""Every configuration's accuracies, and on the paper's data its Tables 2 and 3."""

import numpy as np

from figureground.report.study_parts import Section, Table
from figureground.studies.analyses.baselines import baseline_findings
from figureground.studies.analyses.models import (
    ACCURACIES,
    BI,
    ID,
    OD,
    comparable,
    having,
    method_title,
    runs_of,
)
from figureground.studies.analyses.results_tables import beside_published, results_table
from figureground.studies.population import Population
from figureground.studies.published.context import ACCURACY, BASELINES, HEADLINE_MIX


def _paper_tables(data: str, models: Population) -> list[Table]:
    entries = {
        method: (method_title(method), runs_of(models, method), ACCURACY[data].get(method))
        for method in (*BASELINES, "augment", "fusion")
    }
    metrics = [column for column in ("probe_3", "fbps_3") if len(having(models, column))]
    return beside_published(
        f"table-2-{data}",
        f"{data}, beside the paper's Table 2. Augment has mixing weight {HEADLINE_MIX}, fixed in "
        f"advance.{' FBPS is in the units of the last layer.' * ('fbps_3' in metrics)}",
        [entries[method] for method in ("erm", "fish", "augment", "fusion")],
        [*ACCURACIES, *metrics],
    ) + beside_published(
        f"table-3-{data}",
        f"{data}, beside the paper's Table 3.",
        [entries[method] for method in BASELINES],
        [ID, BI, OD],
    )


def analyse(population: Population) -> Section:
    text = ["ID is accuracy on test images that are drawn like the training ones."]
    if len(having(population, BI)):
        text[0] += (
            " BI (Background-Invariance) puts each object on an unrelated background. OD "
            "(Object-Disambiguation) corrupts the object and keeps its usual background. Avg is "
            "the mean of BI and OD."
        )
    if restarts := int(np.nansum(population.column("restarts"))):
        text.append(f"Restarts of networks that stayed at chance: {restarts}.")
    tables = []
    for data, part in population.by("data").items():
        groups = part.by("configuration")
        tables.append(
            results_table(f"accuracy-{data}", f"{data}.", groups, ["validation", *ACCURACIES])
        )
        if data in ACCURACY:
            tables += _paper_tables(data, comparable(part))
    if population.scale != "paper" and ACCURACY.keys() & population.by("data").keys():
        text.append(
            "The published models are wide ResNets trained for 4,000 steps on COCO objects. "
            "Compare directions and orderings with them, not levels."
        )
    return Section("Accuracy", text, tables, findings=baseline_findings(population))
