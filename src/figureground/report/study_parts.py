"""What an analysis hands to a study's report. All text is plain; each format escapes it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import matplotlib.figure

Verdict = Literal["holds", "fails", "not_tested"]


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    caption: str
    header: list[str]
    rows: list[list[str]]
    left: int = 1  # how many leading columns hold names, not numbers


@dataclass(frozen=True)
class Figure:
    name: str  # of its files
    caption: str
    drawing: "matplotlib.figure.Figure"


@dataclass(frozen=True)
class Finding:
    key: str  # such as "context-10" or "factors-3"
    claim: str
    verdict: Verdict
    ours: str  # the figures behind the verdict, or why it was not tested
    published: str = ""
    rule: str = ""  # what decides the verdict


@dataclass(frozen=True)
class Section:
    title: str
    text: list[str] = field(default_factory=list)  # paragraphs
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
