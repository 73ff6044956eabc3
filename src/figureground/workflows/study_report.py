"""From a study's job folders to its tables, findings and report."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from figureground.core.errors import InputError, cause_of
from figureground.core.progress import progress
from figureground.core.version import VERSION
from figureground.report.study_page import write_study_report
from figureground.report.study_parts import Section, Table
from figureground.studies.analyses import find_analysis
from figureground.studies.definition import Study
from figureground.studies.population import Population, Row
from figureground.studies.published import every_finding
from figureground.studies.record import (
    JobRecord,
    StudyRecord,
    read_study_record,
    write_runs,
    write_study,
)
from figureground.studies.tasks import Failure
from figureground.workflows.study_plan import Planned
from figureground.workflows.study_result import StudyResult, job_name

FOLDERS_OF_A_PATH = re.compile(r"""(?<![\w:/.])(?:[A-Za-z]:)?(?:[/\\][^/\\\s'"]+)+[/\\]""")
QUICK = "At quick scale: smaller networks, schedules or populations than the paper's."
HEADLINES = {
    "validation": "Validation",
    "original": "Test",
    "background_invariance": "Background-Invariance",
    "object_disambiguation": "Object-Disambiguation",
    "seen": "Seen",
    "unseen": "Unseen",
    "harmonic_mean": "Harmonic mean",
}


def _without_paths(text: str) -> str:
    return FOLDERS_OF_A_PATH.sub("", text)


def gather(
    planned: list[Planned], jobs: Path, failures: Mapping[str, Failure], scale: str
) -> Population:
    rows = []
    for each in planned:
        values, arrays = each.task.folder_in(jobs).read()
        row = replace(each.row, values=values, arrays=arrays)
        if failure := failures.get(each.task.key):
            row = replace(row, error=_without_paths(failure.cause), cut_short=failure.cut_short)
        rows.append(row)
    held = (each.task for each in planned if each.task.redraw is None)
    return Population(rows, scale, {task.key: task.job.benchmark for task in held})


def _table_of(rows: list[Row]) -> Table:
    columns = [name for name in HEADLINES if any(name in row.values for row in rows)]
    cells = [
        [
            job_name(row.options, row.configuration),
            row.job,
            "failed" if row.error else "done",
            *(f"{100 * row.values[name]:.1f}" if name in row.values else "" for name in columns),
        ]
        for row in rows
    ]
    header = ["Model", "Job", "Status", *(HEADLINES[name] for name in columns)]
    return Table(
        "runs", "Accuracies in percent. runs.csv has every measure.", header, cells, left=3
    )


def _analyse(study: Study, population: Population) -> tuple[list[Section], dict[str, str]]:
    sections, failed = [], {}
    with progress("Analysing", len(study.analyses)) as advance:
        for name in study.analyses if len(population) else []:
            try:
                sections.append(find_analysis(name)(population))
            except Exception as error:  # hours of training deserve the rest of their report
                failed[name] = _without_paths(cause_of(error))
            advance(1)
    return sections, failed


def report_study(study: Study, population: Population, folder: Path, command: str) -> StudyResult:
    jobs = [
        JobRecord(**{name: getattr(row, name) for name in JobRecord.model_fields})
        for row in population.rows
    ]
    write_runs(folder, jobs)
    sections, failed = _analyse(study, population)
    notes = [note for data in population.benchmarks.values() for note in data.notes]
    if study.scale == "quick" and any(section.findings for section in sections):
        notes.insert(0, QUICK)
    record = StudyRecord(
        name=study.name,
        title=study.title,
        scale=study.scale,
        version=VERSION,
        command=command,
        notes=list(dict.fromkeys(notes)),
        findings=every_finding(sections),
        failed_analyses=failed,
        jobs=jobs,
    )
    result = StudyResult(folder, record)
    record.files = write_study_report(
        folder,
        study.title,
        study.description,
        record.notes,
        sections,
        _table_of(population.rows),
        result.failures,
        command,
        record.findings,
    )
    _remove_outdated(folder, record.files)
    write_study(folder, record)
    return result


def _remove_outdated(folder: Path, current: list[str]) -> None:
    """Figures and tables of the last report that this one has not redrawn."""
    with suppress(InputError):
        outdated = set(read_study_record(folder).files) - set(current)
        for path in (*folder.glob("figures/*"), *folder.glob("tables/*")):
            if path.relative_to(folder).as_posix() in outdated:
                path.unlink()
