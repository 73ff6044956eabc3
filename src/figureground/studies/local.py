"""Running tasks on this machine: one worker process a core, or several a GPU."""

import os
import shutil
import signal
import threading
import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import lru_cache
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

import joblib
import torch
from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from figureground.core.files import writing
from figureground.data.batches import Benchmark
from figureground.models.networks import timm_name
from figureground.studies.tasks import Failure, Task, perform

SMALL_JOBS_A_GPU = 4  # one small network leaves most of a card idle
ATTEMPTS = 2
DIED = "Its process died twice, most likely for want of memory. Try fewer --workers."
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def jobs_a_gpu(tasks: list[Task]) -> int:
    large = any(timm_name(task.job.settings.model) for task in tasks)
    return 1 if large else SMALL_JOBS_A_GPU


def worker_devices(
    tasks: list[Task], device: str | None, workers: int | None, threads: int
) -> list[str]:
    """One entry a worker. `device` is as the user gave it."""
    cores = max(1, cpu_count() // threads)
    if device in (None, "auto", "cuda") and torch.cuda.is_available():
        devices = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    else:
        devices = ["cpu" if device in (None, "auto") else str(device)]
    if workers is None:
        on_gpus = len(devices) * jobs_a_gpu(tasks)
        workers = cores if devices == ["cpu"] else max(len(devices), min(on_gpus, cores))
    return [devices[number % len(devices)] for number in range(min(workers, len(tasks)))]


def _follow(parent: int) -> None:
    """Makes a worker end with its parent, however that ends, and only then."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@lru_cache(maxsize=2)
def _load(file: Path) -> Benchmark:
    return joblib.load(file, mmap_mode="c")  # all workers share one copy of the pixels


def _work(parcel: bytes, data: Path, jobs: Path, device: str, threads: int) -> Failure | None:
    return perform(parcel, _load(data), jobs, device, threads)


class _Worker:
    """A pool of its own, because one death breaks a whole pool."""

    def __init__(self, device: str, threads: int) -> None:
        self.device, self.threads = device, threads
        self.start()

    def start(self) -> None:
        limits = dict.fromkeys(THREAD_VARIABLES, str(self.threads))
        self.pool = ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),), env=limits)

    def submit(self, *work: Any) -> Future[Failure | None]:
        """The first call starts the process, which must not hear Ctrl-C while it is importing."""
        if os.name != "posix":
            return self.pool.submit(_work, *work)
        resource_tracker.ensure_running()  # starting it would unblock the signal again
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return self.pool.submit(_work, *work)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _shelved_as(task: Task) -> str:
    return str(id(task.job.benchmark))


def run_locally(
    tasks: list[Task], jobs: Path, devices: list[str], threads: int
) -> Generator[tuple[Task, Failure | None]]:
    """Yields each task as it ends."""
    shelf = jobs / ".data"
    shutil.rmtree(shelf, ignore_errors=True)  # only what this process wrote is ever unpickled
    shelf.mkdir(mode=0o700)
    workers = [_Worker(device, threads) for device in devices]
    idle, waiting = list(workers), deque((task, 1) for task in tasks)
    running: dict[Future[Failure | None], tuple[_Worker, Task, int]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                worker, (task, attempt) = idle.pop(), waiting.popleft()
                data = shelf / _shelved_as(task)
                if not data.exists():
                    with writing(data):
                        joblib.dump(task.data(), data)
                work = task.without_data(), data, jobs.absolute(), worker.device, threads
                running[worker.submit(*work)] = worker, task, attempt
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, task, attempt = running.pop(future)
                idle.append(worker)
                if task.redraw:
                    with suppress(OSError):  # Windows keeps a file that a worker has mapped
                        (shelf / _shelved_as(task)).unlink()
                if not isinstance(future.exception(), BrokenProcessPool):
                    yield task, future.result()
                    continue
                worker.start()
                if attempt < ATTEMPTS:
                    waiting.append((task, attempt + 1))
                else:
                    yield task, Failure(DIED, cut_short=True)
    finally:
        for worker in workers:
            worker.pool.shutdown(kill_workers=bool(running))
        shutil.rmtree(shelf, ignore_errors=True)
