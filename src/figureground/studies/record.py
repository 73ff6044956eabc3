"""`study.json` and `runs.csv`: a study's rows and findings, as they are stored."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from figureground.core.errors import InputError
from figureground.core.files import write_atomically
from figureground.core.stored import parse_stored
from figureground.core.tables import write_table
from figureground.report.study_parts import Finding

FORMAT = 1
RECORD, RUNS = "study.json", "runs.csv"
LEADING = ("method", "seed", "data", "model")


class JobRecord(BaseModel):
    job: str
    configuration: str
    options: dict[str, Any]
    values: dict[str, float]
    error: str | None = None
    cut_short: bool = False

    def row(self) -> dict[str, Any]:
        """As in runs.csv. A measured value wins over an option of its name."""
        options = {
            name: json.dumps(value) if isinstance(value, list) else value
            for name, value in self.options.items()
        }
        leading = {name: options.get(name) for name in LEADING}
        status = {"status": "failed" if self.error else "done", "error": self.error}
        named = {"configuration": self.configuration, "job": self.job}
        return leading | named | status | self.values | options | self.values


class StudyRecord(BaseModel):
    format: int = FORMAT
    name: str
    title: str
    scale: str
    version: str
    command: str
    notes: list[str]
    findings: list[Finding]
    failed_analyses: dict[str, str] = {}
    jobs: list[JobRecord]
    files: list[str] = []  # of the report


def write_runs(folder: Path, jobs: list[JobRecord]) -> None:
    write_atomically(folder / RUNS, write_table(job.row() for job in jobs))


def write_study(folder: Path, record: StudyRecord) -> None:
    write_atomically(folder / RECORD, record.model_dump_json(indent=2) + "\n")


def read_study_record(folder: Path) -> StudyRecord:
    path = folder / RECORD
    if not path.is_file():
        raise InputError(f"{folder} has no {RECORD}. Run the same study command to finish it.")
    return parse_stored(path.read_bytes(), path, StudyRecord, FORMAT, "Run the study again.")
