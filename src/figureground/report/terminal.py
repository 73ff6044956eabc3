"""The summary that a command prints."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from figureground.core.text import visible
from figureground.measure.comparison import Compared
from figureground.measure.result import Audit, Gate
from figureground.report import comparison_wording, wording

STYLES = {"background_robust": "bold green", "inconclusive": "bold yellow"}


def plain_text(text: str, style: str = "") -> Text:
    """Names from users' files must not steer the terminal."""
    return Text(visible(text).replace("\n", "\\n"), style=style)


def _figures(audit: Audit) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("")
    table.add_column("", justify="right")
    table.add_column("95% interval", justify="right", style="dim")
    for name, title in wording.RELIANCES.items():
        found = audit.reliance[name]
        value = found.value if found else None
        shown = wording.percent(value) if name == "flips" else f"{wording.points(value)} points"
        table.add_row(title, shown if found else "–", wording.interval(found))
    table.add_row()
    for condition, found in audit.accuracy.items():
        accuracy = wording.percent(found.value if found else None)
        table.add_row(f"Accuracy: {condition}", accuracy, wording.interval(found))
    return table


def print_summary(audit: Audit) -> None:
    console = Console(highlight=False)
    headline = f"{wording.HEADLINES[audit.verdict]} ({audit.verdict})"
    console.print(plain_text(headline, STYLES.get(audit.verdict, "bold red")))
    console.print(plain_text(audit.why), "", _figures(audit), "", sep="\n")
    size = audit.settings["preprocess"]["size"]
    lines = [f"{audit.images:,} images in {len(audit.classes):,} classes, shown at {size} px."]
    if audit.skipped:
        first = audit.skipped[0]
        lines.append(f"Skipped {len(audit.skipped):,}, such as {first.file}: {first.why}")
    if faults := audit.edits.mask_faults:
        counts = ", ".join(f"{count:,} {fault}" for fault, count in faults.items())
        lines.append(f"Left out of the edits for their masks: {counts}.")
    if worst := audit.worst_group:
        accuracy = wording.percent(worst.accuracy.value)
        lines.append(f"Worst group: {worst.label} with {worst.by} {worst.value}, {accuracy}.")
    lines += [f"Note: {note}" for note in audit.notes]
    lines += [f"Next: {step}" for step in wording.next_steps(audit)]
    for line in lines:
        console.print(plain_text(line), soft_wrap=True)
    _print_gates(console, audit.gates)


def _print_gates(console: Console, gates: list[Gate], whose: str = "") -> None:
    for gate in gates:
        outcome, style = ("passed", "green") if gate.passed else ("FAILED", "bold red")
        line = f"Gate {outcome}{whose}: {gate.name}; {gate.why}."
        console.print(plain_text(line, style), soft_wrap=True)


def _side_by_side(compared: Compared) -> Table:
    models = compared.models
    table = Table(box=None, pad_edge=False)
    table.add_column("", no_wrap=len(models) <= 4, overflow="fold")
    for model in models:
        table.add_column(plain_text(model.name), justify="right", overflow="fold")
    verdicts = (
        Text(wording.SHORT_VERDICTS[m.verdict], STYLES.get(m.verdict, "bold red")) for m in models
    )
    table.add_row("Verdict", *verdicts)
    for name, title in wording.RELIANCES.items():
        show, unit = (wording.percent, "") if name == "flips" else (wording.points, ", points")
        figures = (model.reliance[name] for model in models)
        table.add_row(title + unit, *(show(found.value if found else None) for found in figures))
    table.add_row()
    for condition in models[0].accuracy:
        figures = (model.accuracy[condition] for model in models)
        cells = (wording.percent(found.value if found else None) for found in figures)
        table.add_row(f"Accuracy: {condition}", *cells)
    return table


def print_comparison(compared: Compared) -> None:
    console = Console(highlight=False)
    console.print(plain_text(comparison_wording.headline(compared), "bold"), soft_wrap=True)
    for warning in comparison_wording.warnings(compared):
        console.print(plain_text(warning, "yellow"), soft_wrap=True)
    for name in compared.differences:
        console.print(plain_text(comparison_wording.sentence(compared, name)), soft_wrap=True)
    console.print("", _side_by_side(compared), "", sep="\n")
    lines = [f"{compared.images:,} images in {len(compared.classes):,} classes."]
    lines += [f"Skipped {compared.skipped:,}; each model's report lists them."] * bool(
        compared.skipped
    )
    for line in *lines, *(f"Note: {note}" for note in compared.notes):
        console.print(plain_text(line), soft_wrap=True)
    for model in compared.models:
        _print_gates(console, model.gates, f" for {model.name}")
