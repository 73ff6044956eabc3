"""What `study` returns: a finished study, or with `dry_run` its plan."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from figureground.core.files import AnyPath
from figureground.report.study_page import VERDICT_WORDS, findings_text
from figureground.report.study_parts import Finding
from figureground.report.terminal import plain_text
from figureground.studies.population import Row
from figureground.studies.record import StudyRecord, read_study_record


def job_name(options: dict[str, Any], configuration: str) -> str:
    return f"{options['data']}, {configuration}, seed {options['seed']}"


def _plain(lines: list[str]) -> str:
    return "\n".join(plain_text(line).plain for line in lines)


def _duration(seconds: float) -> str:
    for unit, length in ("days", 86400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"


@dataclass(frozen=True, repr=False)
class StudyResult:
    folder: Path
    record: StudyRecord

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of runs.csv, which `pandas.DataFrame` takes as they are."""
        return [job.row() for job in self.record.jobs]

    @property
    def findings(self) -> list[Finding]:
        return self.record.findings

    @property
    def failures(self) -> list[tuple[str, str]]:
        """Each failed job or analysis, with its cause."""
        failed = (job for job in self.record.jobs if job.error)
        return [(job_name(job.options, job.configuration), str(job.error)) for job in failed] + [
            (f"the analysis {name}", cause) for name, cause in self.record.failed_analyses.items()
        ]

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def _title(self) -> str:
        jobs = self.record.jobs
        done = sum(not job.error for job in jobs)
        return f"{self.record.title}: {done} of {len(jobs)} jobs done, at {self.record.scale} scale"

    def _failure_lines(self) -> list[str]:
        return [f"Failed: {name}: {cause}" for name, cause in self.failures]

    def __repr__(self) -> str:
        head = _plain([self._title(), *self.record.notes, *self._failure_lines()])
        parts = head, findings_text([], self.findings), _plain([f"Report: {self.report}"])
        return "\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{VERDICT_WORDS[each.verdict]}</td><td>{escape(each.claim)}</td>"
            f"<td>{escape(each.ours)}</td></tr>"
            for each in self.findings
        )
        lines = [*self.record.notes, *self._failure_lines(), f"Report: {self.report}"]
        return f"<p><b>{escape(self._title())}</b></p><table>{rows}</table>" + "".join(
            f"<p>{escape(line)}</p>" for line in lines
        )


@dataclass(frozen=True, repr=False)
class StudyPlan:
    rows: list[Row]
    seconds: dict[str, float]  # of one worker, for each job that is not finished
    workers: int

    @property
    def total_seconds(self) -> float:
        return sum(self.seconds.values()) / max(1, self.workers)

    def __repr__(self) -> str:
        left = {job: _duration(seconds) for job, seconds in self.seconds.items()}
        lines = [
            f"{row.job}  {left.get(row.job, 'done'):>9}  {job_name(row.options, row.configuration)}"
            for row in self.rows
        ]
        summary = f"{len(self.rows)} jobs, {len(self.seconds)} to run"
        if self.seconds:
            workers = f"{self.workers} worker{'s' * (self.workers > 1)}"
            summary += f": roughly {_duration(self.total_seconds)} with {workers} on this machine"
        return _plain([*lines, summary + "."])


def load_study(folder: AnyPath) -> StudyResult:
    """A finished study, from the folder that it wrote."""
    path = Path(folder).expanduser()
    return StudyResult(path, read_study_record(path))
