"""Accuracy tables: a study's own, and ours beside the paper's."""

from collections.abc import Iterable, Mapping, Sequence

from figureground.report.study_cells import MISSING, cell, plus_minus
from figureground.report.study_parts import Table
from figureground.studies.analyses.models import TITLES, having
from figureground.studies.population import Population
from figureground.studies.published.context import Result


def with_units(caption: str, rows: Iterable[Sequence[str]]) -> str:
    spread = any("±" in text for row in rows for text in row)
    return f"{caption} Per cent{'; ± is the standard deviation over seeds' * spread}."


def count_of(runs: Population) -> str:
    failed = len(runs.rows) - len(runs)
    return f"{len(runs)} ({failed} failed)" if failed else str(len(runs))


def _digits(column: str) -> int:
    return 3 if column.startswith("fbps") else 2


def cells_of(runs: Population, columns: Iterable[str]) -> list[str]:
    return [cell(runs.column(c), 1 if c.startswith("fbps") else 100, _digits(c)) for c in columns]


def results_table(
    name: str, caption: str, groups: Mapping[str, Population], columns: Sequence[str]
) -> Table:
    """One row a group, with those of `columns` that any of them has."""
    columns = [c for c in columns if any(len(having(runs, c)) for runs in groups.values())]
    rows = [[title, count_of(runs), *cells_of(runs, columns)] for title, runs in groups.items()]
    header = ["Configuration", "Models", *(TITLES[column] for column in columns)]
    return Table(name, with_units(caption, rows), header, rows)


def beside_published(
    name: str,
    caption: str,
    entries: Iterable[tuple[str, Population, Mapping[str, Result] | None]],
    columns: Sequence[str],
) -> list[Table]:
    """Each entry's row above the published one. Entries that the study lacks are left out."""
    rows = []
    for title, runs, published in entries:
        if not runs.rows:
            continue
        rows.append([title, "ours", count_of(runs), *cells_of(runs, columns)])
        if published:
            theirs = (
                plus_minus(*published[c], _digits(c)) if c in published else MISSING
                for c in columns
            )
            rows.append(["", "published", "10", *theirs])
    header = ["Method", "Source", "Models", *(TITLES[column] for column in columns)]
    return [Table(name, with_units(caption, rows), header, rows, left=2)] if rows else []
