"""Which of a study's models stand for the paper's, and what their numbers are called."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from figureground.report.study_cells import measured
from figureground.studies.judging import Outcome
from figureground.studies.population import Population, Row
from figureground.studies.published.context import AVG, BI, HEADLINE_MIX, ID, OD

ACCURACIES = (ID, BI, OD, AVG)
TITLES = {
    "validation": "Validation",
    ID: "ID",
    BI: "BI",
    OD: "OD",
    AVG: "Avg",
    **{f"probe_{tap}": f"Probe {tap}" for tap in (1, 2, 3)},
    **{f"rsa_{tap}": f"RSA {tap}" for tap in (1, 2, 3)},
    **{f"geometric_{tap}": f"Geometric {tap}" for tap in (1, 2, 3)},
    **{f"fbps_{tap}": f"FBPS {tap}" for tap in (1, 2, 3, "output")},
}
_METHODS = (
    *("ERM", "IRM", "VREx", "GroupDRO", "Fish", "MLDG", "Augment", "Fusion"),
    *("Plain", "Plain-source", "LabelEmbed+", "TMN", "CGE", "Factor-0", "Factor-0-views"),
    *(f"FactorSRC{end}" for end in ("", "-CI", "-IL", "-IL-LA", "-IL-LAR", "-views")),
)


def method_title(method: str) -> str:
    return next((title for title in _METHODS if title.lower().rstrip("+") == method), str(method))


def keep(population: Population, wanted: Callable[[Row], object]) -> Population:
    return replace(population, rows=[row for row in population.rows if wanted(row)])


def having(population: Population, *columns: str) -> Population:
    """The finished models with all these values."""
    return keep(
        population,
        lambda row: (
            row.error is None
            and len(measured([row.values.get(c, float("nan")) for c in columns])) == len(columns)
        ),
    )


def mix_of(row: Row) -> float:
    return row.options.get("mix", HEADLINE_MIX)


def share_of(row: Row) -> float:
    return row.options.get("train_share", 1.0)


def without_fusion(population: Population) -> Population:
    """Fusion is not the paper's, so it stays out of correlations and regressions."""
    return keep(population, lambda row: row.options.get("method") != "fusion")


def comparable(population: Population) -> Population:
    """One data set's models with its commonest network, its largest training set and true masks.

    Mixing the others in would measure those differences instead of the methods'.
    """
    population = keep(population, lambda row: not row.options.get("pseudo_masks"))
    largest = max(map(share_of, population.rows), default=1.0)
    population = keep(population, lambda row: share_of(row) == largest)
    networks = Counter(row.options.get("model") for row in without_fusion(population).rows)
    return population.where(model=networks.most_common(1)[0][0]) if networks else population


def paper_models(population: Population) -> Population:
    return without_fusion(comparable(population))


def left_out(data: str, population: Population) -> list[str]:
    """A sentence on the models that `comparable` sets aside, if it does."""
    if not (others := len(without_fusion(population)) - len(paper_models(population))):
        return []
    return [
        f"{data}: statistics cover the commonest network, with the most "
        f"training data and true masks. Other models left out: {others}."
    ]


def runs_of(population: Population, method: str, mix: float = HEADLINE_MIX) -> Population:
    """The seeds of one method. Empty where several of its settings could be meant."""
    found = population.where(method=method)
    if method == "augment":
        found = keep(found, lambda row: mix_of(row) == mix)
    return found if len(found.by("configuration")) == 1 else replace(found, rows=[])


def sweep(population: Population) -> dict[float, Population]:
    """The augmented models by mixing weight, from the lowest."""
    mixes = sorted({mix_of(row) for row in population.where(method="augment")})
    return {mix: runs for mix in mixes if len(runs := runs_of(population, "augment", mix))}


def too_few_seeds(named: Mapping[str, Population], *columns: str) -> Outcome | None:
    """Why these methods cannot be told apart from the spread between seeds, if they cannot."""
    short = [method_title(name) for name, runs in named.items() if len(having(runs, *columns)) < 2]
    if not short:
        return None
    needed = ", ".join(TITLES[column] for column in columns)
    return Outcome(None, f"Needs {needed} for two seeds of one setting of {', '.join(short)}.")


def on_each(
    population: Population, data_sets: Iterable[str], judge: Callable[[str, Population], Outcome]
) -> dict[str, Outcome]:
    """Judge the paper's models on those of `data_sets` that the study has."""
    parts = population.by("data")
    return {data: judge(data, paper_models(parts[data])) for data in data_sets if data in parts}
