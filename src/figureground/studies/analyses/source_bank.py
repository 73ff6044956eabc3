"""Finding 5: Caltech's silhouettes against MNIST's digits."""

from dataclasses import replace

from figureground.recipes.silhouettes import FIRST_OF_CALTECH
from figureground.report.study_parts import Section
from figureground.studies.analyses.pair_models import (
    CLEARLY,
    ORDERINGS,
    clearly_above,
    figure_of,
    mean,
    pair_table,
    published,
    setting,
    targets,
)
from figureground.studies.judging import Outcome, checked
from figureground.studies.population import Population
from figureground.studies.published.factors import BY_BANK, IL
from figureground.studies.published.factors_claims import CLAIMS

DIGITS = list("0123456789")
NEEDS_BOTH = "Needs Caltech's silhouettes as --shapes, and MNIST as --set source_bank=FOLDER."


def _bank_of(runs: Population) -> str:
    """The paper's banks are known by their classes, whatever their files are called."""
    row = runs.rows[0]
    target = runs.benchmarks.get(row.job)
    classes = target.source.classes if target and target.source else [""]
    if classes[0].lower().startswith(FIRST_OF_CALTECH):
        return "Caltech"
    if classes == DIGITS:
        return "MNIST"
    given = setting(row, "source_bank") or setting(row, "shapes")
    return f"the classes of {given}" if given else "built-in families"


def _banks(models: Population) -> list[tuple[str, Population]]:
    """Without a second bank, two configurations are the same jobs, which count once."""
    groups = models.where(method=IL).by("configuration").values()
    return [(_bank_of(runs), runs) for runs in {g.rows[0].job: g for g in groups}.values()]


def _judge(parts: dict[str, Population]) -> Outcome:
    pairs = {}
    for data in BY_BANK.keys() & parts.keys():
        banks = [(name, runs) for name, runs in _banks(parts[data]) if len(runs)]
        if sorted(name for name, _ in banks) == ["Caltech", "MNIST"]:
            pairs[data] = dict(banks)["Caltech"], dict(banks)["MNIST"]
    if not (pairs := {data: pairs[data] for data in BY_BANK if data in pairs}):
        return Outcome(None, NEEDS_BOTH)
    conditions = {f"higher on {data}": mean(a) > mean(b) for data, (a, b) in pairs.items()}
    conditions["clearly higher on one"] = any(clearly_above(*pair) for pair in pairs.values())
    ours = (f"{figure_of(a)} against {figure_of(b)} on {data}" for data, (a, b) in pairs.items())
    return checked(conditions, f"HM {'; '.join(ours)}.")


def analyse(population: Population) -> Section:
    parts, tables = targets(population), []
    for data, models in parts.items():
        theirs = BY_BANK.get(data, {})
        entries = [(name, runs, published(theirs.get(name))) for name, runs in _banks(models)]
        caption = f"FactorSRC-IL on {data}, as in the paper's Table 6."
        tables.append(pair_table(f"table-6-{data}", caption, "The source's bank", entries))
    section = Section("The source's shapes", [ORDERINGS], tables)
    if not BY_BANK.keys() & parts.keys():
        return section
    outcome = _judge(parts)
    rule = f"With Caltech, mean HM is higher on every target, and clearly so on one. {CLEARLY}"
    return replace(
        section, findings=[CLAIMS["factors-5"].judged(outcome.holds, outcome.ours, rule)]
    )
