"""`study`: many models, trained and measured here or on a Ray cluster, and what they show."""

import shlex
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, overload

from figureground.core.devices import choose_device
from figureground.core.errors import InputError
from figureground.core.files import AnyPath, write_atomically
from figureground.core.folders import choose_folder, claimed
from figureground.core.progress import note, progress
from figureground.methods import Method
from figureground.recipes.settings import flag
from figureground.studies.batched import train_perceptrons
from figureground.studies.cluster import connected, run_on_ray
from figureground.studies.definition import read_study
from figureground.studies.estimate import estimate
from figureground.studies.local import run_locally, worker_devices
from figureground.studies.tasks import Failure, Task
from figureground.workflows.study_plan import plan_study, shown
from figureground.workflows.study_report import gather, report_study
from figureground.workflows.study_result import StudyPlan, StudyResult, job_name, load_study

__all__ = ["StudyPlan", "StudyResult", "load_study", "study"]

JOBS, DETAILS = "jobs", "failure.txt"
OWN_FLAGS = ("data", "objects", "scenes", "shapes", "masks", "model", "size", "steps", "batch_size")


@overload
def study(name: AnyPath, *, dry_run: Literal[True], **options: Any) -> StudyPlan: ...


@overload
def study(name: AnyPath, **options: Any) -> StudyResult: ...


def study(
    name: AnyPath,
    *,
    out: AnyPath | None = None,
    scale: str = "quick",
    data: object = None,
    method: Sequence[str | type[Method]] | str | type[Method] = (),
    seed: Sequence[int] | int = (),
    dry_run: bool = False,
    images: bool = True,
    device: str | None = None,
    workers: int | None = None,
    threads: int = 1,
    ray: str | None = None,
    gpus: float | None = None,
    **settings: Any,
) -> StudyResult | StudyPlan:
    """Run a built-in study or a TOML file. The same call again does only what is not yet done.

    `data` and `seed` replace the study's, and `method` adds to its grid. `settings` are those of
    `train`, such as `objects`, `scenes` or `steps`, and reach each job that has a use for them; a
    dict under a data set's name is for that data alone. `workers` is how many jobs run at once on
    this machine, and `gpus` the share of a GPU that each asks of the cluster at `ray`.
    Returns a `StudyResult`, or with `dry_run` a `StudyPlan`, and then writes nothing.
    """
    _refuse_bad_resources(workers, threads, ray, gpus)
    definition = read_study(name, scale)
    if seeds := [seed] if isinstance(seed, int) else list(seed):
        definition = replace(definition, seeds=seeds)
    if not images:
        definition = replace(
            definition, analyses=[a for a in definition.analyses if a != "samples"]
        )
    stamp = f"study {definition.name}"
    default = f"studies/{definition.name}" + "-paper" * (scale == "paper")
    folder = choose_folder(out, stamp, default)
    given = {key: value for key, value in settings.items() if value is not None}
    methods = [method] if isinstance(method, str | type) else list(method)
    device = None if device is None else str(device)
    command = _command(
        name, scale, seeds, methods, given | ({} if data is None else {"data": data})
    )

    with ExitStack() as stack:
        cluster = stack.enter_context(connected(ray)) if ray and not dry_run else None
        here = choose_device("cpu" if ray else device)
        planned = plan_study(definition, given, here, data, methods)
        tasks = list({each.task.key: each.task for each in planned}.values())
        jobs = folder / JOBS
        if dry_run:
            left = [task for task in tasks if not task.folder_in(jobs).finished()]
            count = len(worker_devices(left, "cpu" if ray else device, workers, threads))
            return StudyPlan([each.row for each in planned], estimate(left, jobs, threads), count)

        stack.enter_context(claimed(folder, stamp))
        left = _unfinished(tasks, jobs)
        if cluster:
            ending = run_on_ray(cluster, left, jobs, device, gpus, threads)
        else:
            ending = run_locally(
                left, jobs, worker_devices(left, device, workers, threads), threads
            )
        names = {
            each.task.key: job_name(each.row.options, each.row.configuration) for each in planned
        }
        failures = _follow(ending, jobs, names, len(left))
        result = report_study(definition, gather(planned, jobs, failures, scale), folder, command)
    if len(failures) == len(tasks):
        raise InputError(
            f"Every job failed; {result.report} lists them. The first: {result.failures[0][1]}"
        )
    return result


def _refuse_bad_resources(
    workers: int | None, threads: int, ray: str | None, gpus: float | None
) -> None:
    if min(threads, 1 if workers is None else workers) < 1:
        raise InputError("--workers and --threads must be at least 1.")
    if gpus is not None and (ray is None or not 0 <= gpus <= 1):
        raise InputError("--gpus is the share of one GPU, 0 to 1, that a job asks of --ray.")
    if ray and workers:
        raise InputError("With --ray, the cluster decides how many jobs run. Leave out --workers.")


def _unfinished(tasks: list[Task], jobs: Path) -> list[Task]:
    """Those left for the workers."""
    jobs.mkdir(exist_ok=True)
    folders = [task.folder_in(jobs) for task in tasks]
    for folder in folders:
        if not folder.finished():
            folder.forget_orphans()
            folder.borrow()
    if done := sum(folder.finished() for folder in folders):
        note(f"{done} of {len(tasks)} jobs are already done.")
    train_perceptrons(tasks, jobs)
    for folder in folders:
        if folder.finished():
            folder.announce()
    return [task for task, folder in zip(tasks, folders, strict=True) if not folder.finished()]


def _follow(
    ending: Generator[tuple[Task, Failure | None]], jobs: Path, names: dict[str, str], left: int
) -> dict[str, Failure]:
    """Wait for the tasks, and return why each failed one did."""
    failures = {}
    with closing(ending), progress("Jobs", len(names), len(names) - left) as advance:
        for task, failure in ending:
            folder = task.folder_in(jobs)
            if failure is None:
                (folder.path / DETAILS).unlink(missing_ok=True)
                folder.announce()
            else:
                failures[task.key] = failure
                note(f"Failed: {names[task.key]}: {failure.cause}")
                folder.path.mkdir(exist_ok=True)
                write_atomically(folder.path / DETAILS, f"{failure.cause}\n{failure.details}")
            advance(1)
    return failures


def _command(
    name: AnyPath, scale: str, seeds: list[int], methods: list[Any], given: dict[str, Any]
) -> str:
    """The command that repeats the study, with paths cut down to their last part."""
    words = ["figureground", "study", Path(name).name, *["--scale", scale] * (scale != "quick")]
    words += [word for seed in seeds for word in ("--seed", str(seed))]
    words += [word for each in methods for word in ("--method", str(shown(each)))]
    for key, value in given.items():
        if key in OWN_FLAGS:
            words += [flag(key), str(shown(value))]
            continue
        inner = (
            {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        )
        for setting, each in inner.items():
            text = str(each).lower() if isinstance(each, bool) else shown(each)
            words += ["--set", f"{setting}={text}"]
    return shlex.join(words)
