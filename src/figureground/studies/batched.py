"""Training the jobs that are too small for a worker each, before the workers start."""

import shutil
from collections import defaultdict
from pathlib import Path

from figureground.core.progress import progress
from figureground.studies.tasks import Task
from figureground.training.loop import Outcome
from figureground.training.run import run_job
from figureground.training.together import batched_with, fit_together


def train_perceptrons(tasks: list[Task], jobs: Path) -> None:
    groups = defaultdict(list)
    for task in tasks:
        if task.redraw or task.folder_in(jobs).trained():
            continue
        if kind := batched_with(task.job):
            groups[kind].append(task)
    for group in groups.values():
        with progress("Training perceptrons together", len(group)) as advance:
            for place, outcome in fit_together([task.job for task in group]):
                _save(group[place], outcome, jobs)
                advance(1)


def _save(task: Task, outcome: Outcome, jobs: Path) -> None:
    folder = task.folder_in(jobs).run
    shutil.rmtree(folder, ignore_errors=True)
    run_job(task.job, task.preprocess, folder, fit=lambda *_: outcome)
