"""A study's `report.html`, and its figures and tables as files."""

import base64
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from figureground.core.files import write_atomically
from figureground.core.text import visible
from figureground.report.page import render
from figureground.report.study_parts import Finding, Section, Table
from figureground.report.study_tables import as_latex, as_markdown

VERDICT_WORDS = {"holds": "holds", "fails": "fails", "not_tested": "not tested"}
SHOWN_RUNS = 1000
PIXELS_AN_INCH = 104
TERMS = {
    "ID": "accuracy in distribution",
    "BI": "accuracy on unrelated backgrounds (Background-Invariance)",
    "OD": "accuracy on corrupted objects with their usual backgrounds (Object-Disambiguation)",
    "Avg": "the mean of BI and OD",
    "HM": "the harmonic mean of the accuracies on seen and on unseen pairs, in per cent",
    "FBPS": "how much more a layer responds to the object than to the background",
}


def _findings_of(sections: Sequence[Section], given: Sequence[Finding] | None) -> list[Finding]:
    own = (finding for section in sections for finding in section.findings)
    return list(own if given is None else given)


def _terms_in(findings: Sequence[Finding]) -> list[str]:
    words = set(re.findall(r"\w+", " ".join(f"{f.claim} {f.ours} {f.rule}" for f in findings)))
    return [f"{term} is {meaning}." for term, meaning in TERMS.items() if term in words]


def _tally(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.verdict for finding in findings)
    holding, failing = counts["holds"], counts["fails"]
    return (
        f"{holding} {'finding holds' if holding == 1 else 'findings hold'}, "
        f"{failing} {'fails' if failing == 1 else 'fail'}, {counts['not_tested']} not tested"
    )


def findings_text(sections: Sequence[Section], findings: Sequence[Finding] | None = None) -> str:
    """For the terminal: each tested finding with our figures, then the count of each verdict."""
    findings = _findings_of(sections, findings)
    lines = []
    for finding in findings:
        if finding.verdict != "not_tested":
            lines.append(f"{finding.verdict}  {finding.key}: {finding.claim}")
            lines += [f"       {line}" for line in finding.ours.splitlines()]
    lines += [f"{_tally(findings)}."] * bool(findings)
    return visible("\n".join(lines))


def _file_stems(names: Sequence[str]) -> list[str]:
    """Safe on any file system, and distinct even where it ignores letter case."""
    stems: list[str] = []
    for name in names:
        stem = wanted = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:80].strip("-") or "untitled"
        copies = 1
        while stem in stems:
            copies += 1
            stem = f"{wanted}-{copies}"
        stems.append(stem)
    return stems


def write_study_report(
    folder: Path,
    title: str,
    description: str,
    notes: Sequence[str],
    sections: Sequence[Section],
    runs: Table,
    failures: Sequence[tuple[str, str]],
    command: str,
    findings: Sequence[Finding] | None = None,
) -> list[str]:
    """Write report.html, figures/ and tables/, and list the files.

    `failures` pairs a job with its cause. The summary lists `findings`, or else the sections'.
    """
    from figureground.report.study_figures import svg_and_png

    figures = [figure for section in sections for figure in section.figures]
    tables = [table for section in sections for table in section.tables]
    files: dict[str, bytes | str] = {}
    drawn, named = {}, {}
    for figure, stem in zip(figures, _file_stems([f.name for f in figures]), strict=True):
        svg, png = svg_and_png(figure.drawing)
        files |= {f"figures/{stem}.svg": svg, f"figures/{stem}.png": png}
        drawn[id(figure)] = {
            "stem": stem,
            "source": f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}",
            "width": round(PIXELS_AN_INCH * figure.drawing.get_figwidth()),
        }
    for table, stem in zip(tables, _file_stems([t.name for t in tables]), strict=True):
        files |= {f"tables/{stem}.md": as_markdown(table), f"tables/{stem}.tex": as_latex(table)}
        named[id(table)] = stem
    findings = _findings_of(sections, findings)
    files["report.html"] = render(
        "study.html",
        title=title,
        description=description,
        notes=notes,
        sections=[s for s in sections if s.text or s.tables or s.figures],
        findings=findings,
        tally=_tally(findings),
        terms=_terms_in(findings),
        verdicts=VERDICT_WORDS,
        drawn=lambda figure: drawn[id(figure)],
        stem_of=lambda table: named[id(table)],
        runs=runs,
        shown_runs=SHOWN_RUNS,
        failures=failures,
        command=command,
    )
    for name, content in files.items():  # the page comes last, once all that it names is there
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)
    return list(files)
