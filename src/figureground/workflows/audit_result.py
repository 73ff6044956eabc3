"""What `audit` returns: the figures, and the files that show them."""

import html
import os
from pathlib import Path
from typing import Self

from pydantic import PrivateAttr

from figureground.core.files import choose_folder, claim_folder, write_atomically
from figureground.measure.result import Audit
from figureground.report.gallery import Gallery
from figureground.report.page import audit_page


def audit_job(model: str, data: str) -> str:
    """An audit may replace an earlier one of the same model and data, and nothing else."""
    return repr(("audit", model, data))


class AuditResult(Audit):
    """Has every field of `audit.json` as an attribute, and shows its report in a notebook."""

    _gallery: Gallery = PrivateAttr(default_factory=Gallery)
    _images_csv: str = PrivateAttr(default="")
    _report: Path | None = PrivateAttr(default=None)

    @classmethod
    def of(cls, audit: Audit, gallery: Gallery, images_csv: str) -> Self:
        result = cls(**dict(audit))
        result._gallery, result._images_csv = gallery, images_csv
        return result

    def html(self) -> str:
        return audit_page(self, self._gallery)

    def save(self, out: str | os.PathLike[str] | None = None) -> Path:
        """Write `report.html`, `audit.json` and `images.csv`, and return their folder."""
        job = audit_job(self.settings["model"], self.settings["data"])
        folder = choose_folder(out, job, default="figureground-audit")
        claim_folder(folder, job)
        self.write_into(folder)
        return folder

    def write_into(self, claimed: Path) -> None:
        files = {
            "images.csv": self._images_csv,
            "report.html": self.html(),
            "audit.json": self.model_dump_json(indent=1) + "\n",
        }
        for name, content in files.items():
            write_atomically(claimed / name, content)
        self._report = claimed / "report.html"

    @property
    def report(self) -> Path | None:
        """Where the page was last written."""
        return self._report

    def __repr__(self) -> str:
        return f"<Audit of {self.settings['model']}: {self.verdict}. {self.why}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles and the notebook's leave each other alone.
        page = html.escape(self.html())
        return f'<iframe srcdoc="{page}" style="width: 100%; height: 760px; border: 0"></iframe>'
