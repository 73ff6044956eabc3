"""The summary that a command prints."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from figureground.measure.result import Audit
from figureground.report import wording

STYLES = {"background_robust": "bold green", "inconclusive": "bold yellow"}


def _plain(text: str, style: str = "") -> Text:
    """Names from users' files must not steer the terminal."""
    return Text("".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), style=style)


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
    console.print(_plain(headline, STYLES.get(audit.verdict, "bold red")))
    console.print(_plain(audit.why), "", _figures(audit), "", sep="\n")
    lines = [f"{audit.images:,} images in {len(audit.classes):,} classes."]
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
        console.print(_plain(line), soft_wrap=True)
    for gate in audit.gates:
        outcome, style = ("passed", "green") if gate.passed else ("FAILED", "bold red")
        console.print(_plain(f"Gate {outcome}: {gate.name}; {gate.why}.", style), soft_wrap=True)
