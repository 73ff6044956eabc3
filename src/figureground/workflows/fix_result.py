"""What `fix` returns."""

from dataclasses import dataclass
from pathlib import Path

from figureground.models.classifier import Classifier
from figureground.repair.result import Fix
from figureground.report.fix_page import fix_page
from figureground.report.fix_wording import headline
from figureground.report.gallery import Case
from figureground.report.page import in_a_frame
from figureground.workflows.audit_result import AuditResult
from figureground.workflows.comparison import Comparison

REPORTS = "fix.json", "comparison.json", "report.html"


@dataclass(frozen=True, repr=False)
class FixResult:
    """It stands for its run folder wherever a MODEL is wanted. `summary` is `fix.json`."""

    folder: Path
    model: Classifier
    summary: Fix
    comparison: Comparison
    views: list[Case]  # pictures of what a model that ignores colour reads

    @property
    def before(self) -> AuditResult:
        return self.comparison["before"]

    @property
    def after(self) -> AuditResult:
        return self.comparison["after"]

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def html(self) -> str:
        found = self.comparison
        return fix_page(self.summary, found.summary, list(found), found.disagreements, self.views)

    def write_report(self) -> None:
        summary = {self.folder / "fix.json": self.summary.model_dump_json(indent=1) + "\n"}
        self.comparison.write_into(self.folder, self.html(), summary)

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"<Fix of {self.summary.model}: {headline(self.summary)}.>"

    def _repr_html_(self) -> str:
        return in_a_frame(self.html())
