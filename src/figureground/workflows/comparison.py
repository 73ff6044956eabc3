"""What `audit` returns for several models."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from figureground.core.errors import some_of
from figureground.core.files import AnyPath, write_together
from figureground.core.folders import claimed
from figureground.measure.comparison import DECIDING, Compared, Difference, Entrant, Pair, leader
from figureground.measure.result import Judged
from figureground.report.comparison_wording import headline
from figureground.report.disagreements import Disagreement
from figureground.report.page import comparison_page, in_a_frame
from figureground.workflows.audit_result import AuditResult, audit_job


class Comparison:
    """Each model's `AuditResult`, by name or position, and how they differ.

    `summary` has the fields of `comparison.json`.
    """

    def __init__(
        self,
        results: Sequence[AuditResult],
        disagreements: Sequence[Disagreement] = (),
        notes: Sequence[str] = (),
    ) -> None:
        self.audits = {result.settings["model"]: result for result in results}
        self.names = list(self.audits)
        self.disagreements = list(disagreements)
        self.report: Path | None = None  # where the page was last written
        first, outcomes = self[0], {name: result.outcomes for name, result in self.audits.items()}
        self.differences = {name: self.difference(name) for name in self.names[1:]}
        self.summary = Compared(
            data=first.settings["data"],
            images=first.images,
            skipped=len(first.skipped),
            classes=first.classes,
            models=[self._entrant(place) for place in range(len(self))],
            differences=self.differences,
            leaders={condition: leader(outcomes, condition) for condition in DECIDING},
            notes=[*notes, *self._notes()],
        )

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[AuditResult]:
        return iter(self.audits.values())

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __getitem__(self, model: str | int) -> AuditResult:
        if isinstance(model, str) and model not in self:
            raise KeyError(f"No model is called {model!r}; there are {some_of(self.names, 20)}.")
        return self.audits[model if isinstance(model, str) else self.names[model]]

    def difference(self, model: str | int, against: str | int = 0) -> Difference:
        """`model`'s figures less those of `against`, paired by image."""
        return Pair(self[against].outcomes, self[model].outcomes).difference(self[0].classes)

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self)

    def _entrant(self, place: int) -> Entrant:
        result, name = self[place], self.names[place]
        safe = re.sub(r"[^A-Za-z0-9_.]+", "-", name)[:60]
        return Entrant(
            **{field: getattr(result, field) for field in Judged.model_fields},
            name=name,
            folder=f"{place + 1}-{safe.strip('-.') or 'model'}",
            same_edits=result.settings["data_sha256"] == self[0].settings["data_sha256"],
            gates=result.gates,
        )

    def _notes(self) -> list[str]:
        owners: dict[str, list[str]] = {}
        for name, result in self.audits.items():
            for note in dict.fromkeys(result.notes):
                owners.setdefault(note, []).append(name)
        return [
            note if len(names) == len(self) else f"{', '.join(names)}: {note}"
            for note, names in owners.items()
        ]

    def html(self) -> str:
        return comparison_page(self.summary, list(self), self.disagreements)

    def save(self, out: AnyPath | None = None) -> Path:
        """Write `report.html`, `comparison.json` and each model's audit, and return the folder."""
        job = audit_job(result.settings for result in self)
        with claimed(out, job, "figureground-audit", wait=True) as folder:
            self.write_into(folder)
        return folder

    def write_into(
        self, folder: Path, page: str | None = None, more: Mapping[Path, str] | None = None
    ) -> None:
        """`page` stands in for the ordinary `report.html`, and `more` files are written last."""
        for entrant, result in zip(self.summary.models, self, strict=True):
            (folder / entrant.folder).mkdir(exist_ok=True)
            result.write_into(folder / entrant.folder)
        files = {
            folder / "report.html": page or self.html(),
            folder / "comparison.json": self.summary.model_dump_json(indent=1) + "\n",
        }
        write_together({**files, **(more or {})})
        self.report = folder / "report.html"

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(self.names)}: {headline(self.summary)}.>"

    def _repr_html_(self) -> str:
        return in_a_frame(self.html())
