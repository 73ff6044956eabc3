"""The before-and-after page of a repair, and its summary in a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table

from figureground.measure.comparison import Compared
from figureground.measure.intervals import Estimate
from figureground.measure.result import Audit
from figureground.repair.result import Fix
from figureground.report import fix_wording, wording
from figureground.report.comparison_wording import signed
from figureground.report.disagreements import Disagreement
from figureground.report.gallery import Case
from figureground.report.page import comparison_page
from figureground.report.terminal import plain_text

STYLES = {"better": "bold green", "worse": "bold red"}


def fix_page(
    fix: Fix,
    compared: Compared,
    audits: Sequence[Audit],
    disagreements: Sequence[Disagreement],
    views: Sequence[Case],
) -> str:
    own = {"fix": fix, "said": fix_wording, "views": views}
    return comparison_page(compared, audits, disagreements, "fix.html", **own)


def _figures(fix: Fix) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("")
    for title in "Before", "After", "Change", "95% interval", "Plain refit":
        table.add_column(title, justify="right", no_wrap=True)
    standings = fix.before, fix.after, fix.controls["refit"]

    def row(title: str, figures: list[Estimate | None], change: Estimate | None) -> None:
        show = wording.points if title == fix_wording.TITLES["colour"] else wording.percent
        before, after, refit = (show(found.value if found else None) for found in figures)
        gain = (signed(change.value), wording.interval(change)) if change else ("", "")
        table.add_row(title, before, after, *gain, refit)

    for name, title in (fix_wording.gains(fix) | fix_wording.costs(fix)).items():
        row(title, [each.figures[name] for each in standings], fix.after.change[name])
    row("Worst class, untouched", [each.worst_class.accuracy for each in standings], None)
    return table


def _gated(before: Audit, after: Audit) -> list[str]:
    """What a reliance gate tests, which can worsen while accuracy improves."""
    lines = []
    for name, show in ("background", wording.points), ("flips", wording.percent):
        if (old := before.reliance[name]) and (new := after.reliance[name]):
            lines.append(f"Reliance `{name}`: {show(old.value)} before, {show(new.value)} after.")
    return lines


def print_fix(fix: Fix, before: Audit, after: Audit) -> None:
    console = Console(highlight=False)
    headline = f"{fix_wording.headline(fix)} ({fix.outcome})"
    console.print(plain_text(headline, STYLES.get(fix.outcome, "bold yellow")))
    for warning in fix.warnings:
        console.print(plain_text(warning, "yellow"), soft_wrap=True)
    console.print(
        plain_text(f"{fix_wording.changes(fix)} {fix_wording.advice(fix)}"), soft_wrap=True
    )
    console.print("", _figures(fix), "", sep="\n")
    how = "chosen on validation images" if fix.context_chosen else "as given"
    dial = "" if fix.context is None else f" The dial is at {fix.context:g}, {how}."
    lines = [
        f"{fix.images:,} test images.{dial}",
        *_gated(before, after),
        f"Controls, by {fix_wording.aim(fix)}. {fix_wording.against_controls(fix)}",
        *[fix_wording.HUE_FREE] * ("colour" in fix.ignore),
        *(f"Note: {note}" for note in fix.notes),
    ]
    for line in lines:
        console.print(plain_text(line), soft_wrap=True)
