"""`report.html`: one file that needs no network."""

import html
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from figureground.measure.comparison import Compared
from figureground.measure.result import Audit, Pull
from figureground.report import comparison_wording, wording
from figureground.report.axes import axis
from figureground.report.disagreements import Disagreement
from figureground.report.gallery import Gallery

PULL_GRID = 12


@dataclass(frozen=True)
class PullGrid:
    backgrounds: list[str]
    predictions: list[str]
    cells: dict[tuple[str, str], Pull]


def _pull_grid(pulls: list[Pull]) -> PullGrid:
    by_background: Counter[str] = Counter()
    by_prediction: Counter[str] = Counter()
    for pull in pulls:
        by_background[pull.background] += pull.flipped
    backgrounds = [name for name, _ in by_background.most_common(PULL_GRID)]
    shown = [pull for name in backgrounds for pull in pulls if pull.background == name]
    for pull in shown:
        by_prediction[pull.prediction] += pull.flipped
    # Each background's strongest pull comes first, so that a shortcut shows as a diagonal.
    strongest = [next(p.prediction for p in shown if p.background == b) for b in backgrounds]
    ranked = dict.fromkeys([*strongest, *(name for name, _ in by_prediction.most_common())])
    cells = {(pull.background, pull.prediction): pull for pull in shown}
    return PullGrid(backgrounds, list(ranked)[:PULL_GRID], cells)


@cache
def _environment() -> Environment:
    """It keeps the templates that it has compiled."""
    environment = Environment(
        loader=PackageLoader("figureground.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"words": wording, "versus": comparison_wording, "axis": axis}
    environment.filters |= {
        "percent": wording.percent,
        "points": wording.points,
        "interval": wording.interval,
        "short": wording.short_name,
        "thousands": "{:,}".format,
    }
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def audit_page(audit: Audit, gallery: Gallery) -> str:
    return render("audit.html", audit=audit, gallery=gallery, grid=_pull_grid(audit.pulls))


def comparison_page(
    compared: Compared,
    audits: Sequence[Audit],
    disagreements: Sequence[Disagreement],
    template: str = "comparison.html",
    **values: Any,
) -> str:
    """Another `template` may extend this page's blocks, with `values` of its own."""
    return render(template, compared=compared, audits=audits, disagreements=disagreements, **values)


def in_a_frame(page: str) -> str:
    """For a notebook, whose styles and the page's must leave each other alone."""
    source = html.escape(page)
    return f'<iframe srcdoc="{source}" style="width: 100%; height: 760px; border: 0"></iframe>'
