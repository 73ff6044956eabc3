"""What `audit` returns: the figures, and the files that show them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import PrivateAttr

from figureground.core.files import AnyPath, write_together
from figureground.core.folders import claimed
from figureground.measure.audit import Measured
from figureground.measure.outcomes import Outcomes
from figureground.measure.result import Audit
from figureground.report.gallery import Gallery
from figureground.report.images_table import images_table
from figureground.report.page import audit_page, in_a_frame


def audit_job(audits: Iterable[Mapping[str, Any]]) -> str:
    """An audit may replace an earlier one of the same weights and examples, and nothing else."""
    subject = "model", "model_sha256", "data", "split", "examples"
    return repr(("audit", [[settings[name] for name in subject] for settings in audits]))


class AuditResult(Audit):
    """Has every field of `audit.json` as an attribute, and shows its report in a notebook."""

    _gallery: Gallery = PrivateAttr(default_factory=Gallery)
    _images_csv: str = PrivateAttr(default="")
    _report: Path | None = PrivateAttr(default=None)
    _outcomes: Outcomes = PrivateAttr()
    _files: list[str] = PrivateAttr()

    @classmethod
    def of(cls, measured: Measured, gallery: Gallery) -> Self:
        result = cls(**dict(measured.audit))
        result._gallery, result._images_csv = gallery, images_table(measured)
        result._outcomes = measured.outcomes
        result._files = [record.name for record in measured.editor.frames.records]
        return result

    def __eq__(self, other: object) -> bool:
        # The table stands for the outcomes, whose arrays have no one truth value.
        same = isinstance(other, AuditResult) and self._images_csv == other._images_csv
        return same and vars(self) == vars(other)

    @property
    def outcomes(self) -> Outcomes:
        """What the model said of each of `files`, such as `outcomes.correct["original"]`."""
        return self._outcomes

    @property
    def files(self) -> list[str]:
        return self._files

    def html(self) -> str:
        return audit_page(self, self._gallery)

    def save(self, out: AnyPath | None = None) -> Path:
        """Write `report.html`, `audit.json` and `images.csv`, and return their folder."""
        with claimed(out, audit_job([self.settings]), "figureground-audit", wait=True) as folder:
            self.write_into(folder)
        return folder

    def write_into(self, folder: Path) -> None:
        files = {
            "images.csv": self._images_csv,
            "report.html": self.html(),
            "audit.json": self.model_dump_json(indent=1) + "\n",
        }
        write_together({folder / name: content for name, content in files.items()})
        self._report = folder / "report.html"

    @property
    def report(self) -> Path | None:
        """Where the page was last written."""
        return self._report

    def __repr__(self) -> str:
        return f"<Audit of {self.settings['model']}: {self.verdict}. {self.why}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return in_a_frame(self.html())
