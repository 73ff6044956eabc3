"""Running tasks on a Ray cluster. Data and results pass through Ray, so no disk is shared."""

import os
import socket
import tempfile
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from figureground.core.errors import InputError, cause_of
from figureground.core.extras import import_extra
from figureground.core.progress import note
from figureground.core.version import VERSION
from figureground.data.batches import Benchmark
from figureground.studies.ledger import Files
from figureground.studies.local import THREAD_VARIABLES, jobs_a_gpu
from figureground.studies.tasks import Failure, Task, perform

RETRIES = 3  # after a worker or its machine has died
MOST_IN_FLIGHT = 256
SECONDS_TO_ANSWER = 10
SECONDS_BEFORE_A_NOTE = 30


def _work(
    parcel: bytes, data: Benchmark, done: Files, device: str, threads: int, version: str
) -> tuple[Files, Failure | None]:
    if version != VERSION:
        cause = f"A worker has figureground {VERSION}. Install {version} on every node."
        return {}, Failure(cause, cut_short=True)
    with tempfile.TemporaryDirectory() as jobs:
        folder = cloudpickle.loads(parcel).folder_in(Path(jobs))
        folder.receive(done)
        failure = perform(parcel, data, Path(jobs), device, threads)
        return folder.files(), failure


def _refuse_silent(address: str) -> None:
    """Ray itself waits for many minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not (host and port.isdigit()):
        raise InputError(f"--ray takes HOST:PORT, ray://HOST:PORT or auto, not {address!r}.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), SECONDS_TO_ANSWER).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"No Ray cluster answers at {address} ({cause_of(error)}). Start one with "
            "`ray start --head`, and give the address that it prints."
        ) from error


@contextmanager
def connected(address: str) -> Iterator[ModuleType]:
    """Ray, joined to the cluster. A connection that the caller has made is used, and left open."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray = import_extra("ray", "ray")
    if ray.is_initialized():
        yield ray
        return
    if address != "auto":
        _refuse_silent(address)
    try:
        ray.init(address, log_to_driver=False, logging_level="error")
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise InputError(
            f"Cannot join the Ray cluster at {address} ({cause_of(error)}). Check the address, "
            "and that this machine has the cluster's token and its versions of Ray and Python."
        ) from error
    try:
        yield ray
    finally:
        ray.shutdown()


def run_on_ray(
    ray: ModuleType,
    tasks: list[Task],
    jobs: Path,
    device: str | None,
    gpus: float | None,
    threads: int,
) -> Generator[tuple[Task, Failure | None]]:
    """Yields each task as it ends. `gpus` is the share of a GPU that each asks for."""
    if gpus is None:
        wanted = ray.cluster_resources().get("GPU") if device in (None, "auto") else device != "cpu"
        gpus = 1 / jobs_a_gpu(tasks) if wanted else 0
    limits = {"env_vars": dict.fromkeys(THREAD_VARIABLES, str(threads))}
    request = {"num_cpus": threads, "num_gpus": gpus, "max_retries": RETRIES, "runtime_env": limits}
    work = ray.remote(**request)(_work)
    shared: dict[int, Any] = {}
    running: dict[Any, Task] = {}
    waiting = deque(tasks)
    patience: float | None = SECONDS_BEFORE_A_NOTE
    try:
        while waiting or running:
            while waiting and len(running) < MOST_IN_FLIGHT:
                task = waiting.popleft()
                name = id(task.job.benchmark)
                data = shared[name] if name in shared else ray.put(task.data())
                if not task.redraw:
                    shared[name] = data
                given = task.without_data(), data, task.folder_in(jobs).files()
                running[work.remote(*given, "cuda" if gpus else "cpu", threads, VERSION)] = task
            ended, _ = ray.wait(list(running), timeout=patience)
            if not ended:
                patience = None
                _note_what_is_lacking(ray.cluster_resources(), {"CPU": threads, "GPU": gpus})
            for reference in ended:
                task = running.pop(reference)
                try:
                    files, failure = ray.get(reference)
                except ray.exceptions.RayError as error:
                    cause = f"Ray could not run it ({cause_of(getattr(error, 'cause', error))})."
                    files, failure = {}, Failure(cause, str(error), cut_short=True)
                task.folder_in(jobs).receive(files)
                yield task, failure
    finally:
        for reference in running:
            ray.cancel(reference, force=True)


def _note_what_is_lacking(present: dict[str, float], wanted: dict[str, float]) -> None:
    for resource, amount in wanted.items():
        if present.get(resource, 0) < amount:
            note(f"Each job needs {amount:g} {resource}. Waiting for a node that has it to join.")
