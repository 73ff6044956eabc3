"""FactorSRC-IL on `diagvib-animal` with fewer classes."""

from figureground.recipes.animals import ANIMALS
from figureground.report.study_parts import Section
from figureground.studies.analyses.pair_models import (
    ACCURACIES,
    ORDERINGS,
    pair_table,
    published,
    runs_with,
    setting,
    targets,
)
from figureground.studies.population import Population
from figureground.studies.published.factors import ANIMAL, BY_CLASS_COUNT, IL


def analyse(population: Population) -> Section:
    models = targets(population).get(ANIMAL, Population([])).where(method=IL)
    entries = []
    for given in dict.fromkeys(setting(row, "class_count") for row in models.rows):
        count = given or len(ANIMALS)
        theirs = (published(BY_CLASS_COUNT.get(count, {}).get(column)) for column in ACCURACIES)
        runs = runs_with(models, class_count=given)
        entries.append((f"{count} × {count}", runs, " / ".join(theirs)))
    caption = f"FactorSRC-IL on {ANIMAL}."
    table = pair_table(
        "small-target", caption, "Target", entries, theirs="Published seen / unseen / HM"
    )
    text = [
        "FactorSRC-IL's seen accuracy is low on this target alone. The paper finds that the number "
        "of classes explains only a part of that.",
        ORDERINGS,
    ]
    return Section("A smaller target", text, [table] * bool(entries))
