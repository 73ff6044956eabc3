"""One job's work: train its model unless that is done, then take the measures that it lacks."""

import io
import shutil
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle
import torch

from figureground.core.errors import InputError, cause_of
from figureground.core.shortages import explain
from figureground.data.batches import Benchmark
from figureground.data.preprocess import Preprocess
from figureground.models.run_folder import load_run, read_record
from figureground.studies.ledger import JobFolder
from figureground.studies.measures import Trained, find_measure
from figureground.training.loop import Job
from figureground.training.run import holds_another_job, run_job


@dataclass(frozen=True)
class Failure:
    cause: str  # for the report
    details: str = ""  # a traceback, where the fault is not the user's
    cut_short: bool = False  # by the machine, so that another try may succeed


@dataclass(frozen=True)
class Task:
    key: str  # of the settings and the data
    job: Job
    preprocess: Preprocess
    measures: list[str]
    scale: str
    redraw: Callable[[], Benchmark] | None = None  # where the job's data has given up its splits

    def data(self) -> Benchmark:
        return self.redraw() if self.redraw else self.job.benchmark

    def folder_in(self, jobs: Path) -> JobFolder:
        return JobFolder(jobs / self.key, self.measures, self.scale)

    def without_data(self) -> bytes:
        """For a worker, which gets the data apart because many tasks share it."""
        module = sys.modules.get(self.job.method.__module__)
        if module and not module.__name__.startswith(("figureground.", "__main__")):
            cloudpickle.register_pickle_by_value(module)  # the worker may not have the user's file
        nothing: Any = None
        return cloudpickle.dumps(
            replace(self, job=replace(self.job, benchmark=nothing), redraw=None)
        )


def perform(
    parcel: bytes, data: Benchmark, jobs: Path, device: str, threads: int
) -> Failure | None:
    """Runs in a worker. Whatever was finished before a failure stays in the job's folder."""
    torch.set_num_threads(threads)
    try:
        task: Task = cloudpickle.loads(parcel)
        job = replace(task.job, benchmark=data, device=torch.empty(0, device=device).device)
        with redirect_stderr(io.StringIO()):
            _complete(replace(task, job=job), task.folder_in(jobs))
    except Exception as error:
        if shortage := explain(error, "Lower --workers, --batch-size or --size."):
            return Failure(shortage, cut_short=True)
        if isinstance(error, InputError):
            return Failure(str(error))
        return Failure(cause_of(error), traceback.format_exc())
    return None


def _complete(task: Task, folder: JobFolder) -> None:
    job = task.job
    if not folder.trained():
        if holds_another_job(folder.run, job, task.preprocess):
            shutil.rmtree(folder.run)  # half trained on another kind of device
        run_job(job, task.preprocess, folder.run)
    if missing := folder.missing_measures():
        classifier = load_run(folder.run).to(job.device)
        trained = Trained(
            classifier, read_record(folder.run), job.benchmark, task.scale, job.device
        )
        for name in missing:
            folder.write_measure(name, find_measure(name)(trained))
