"""About how long tasks will take here, from a few timed steps of each kind of job."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from figureground.core.devices import has_bf16
from figureground.methods.pairs import PairMethod
from figureground.studies.ledger import JobFolder
from figureground.studies.tasks import Task
from figureground.training.isolation import isolated
from figureground.training.loop import Job
from figureground.training.sampling import batches, step_rows
from figureground.training.together import batched_with

TIMED_STEPS = 2
MOST_TIMED_IMAGES = 32
TIMED_FEATURES = 8
SHARE_OF_A_STEP_WHEN_BATCHED = 0.1
# Images that a measure shows the model, for each test image.
SHOWN = {"layers": 20, "severity": 4, "dial": 5, "interventions": 60, "conditions": 8}


def _seconds(work: Callable[[int], object], device: torch.device) -> float:
    times = []
    for number in range(TIMED_STEPS + 1):  # the first one sets kernels up
        start = time.perf_counter()
        work(number)
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        times.append(time.perf_counter() - start)
    return min(times[1:])


def _rates(job: Job) -> tuple[float, float]:
    """Seconds an image, in training and in scoring."""
    parts = job.environment_rows()
    count = job.settings.batch_size
    if job.device.type == "cpu" and job.settings.model != "mlp":
        count = min(count, max(2, MOST_TIMED_IMAGES // len(parts)) * len(parts))
    changes = {"batch_size": count, "compile": False, "cuda_graphs": False, "pretrained": False}
    trial = replace(job, settings=job.settings.model_copy(update=changes))
    split = job.benchmark.splits["train"].to(job.device)
    batch = next(batches(split, step_rows(parts, count, 0), job.method.needs_masks))
    batch = replace(batch, scenes=batch.images)  # any picture costs the same
    with isolated(job.device):
        trainer = trial.trainer()
        training = _seconds(lambda _: trainer.step(job.settings.steps - 1, batch), job.device)
        with torch.no_grad():
            trainer.scorer.bf16 = False
            scoring = _seconds(lambda _: trainer.scorer.eval()(batch.images), job.device)
    return training / count, scoring / count


def _frozen_rates(job: Job) -> tuple[float, float]:
    """Seconds an image, in training the heads and in the backbone."""
    with isolated(job.device):
        network: Any = job.architecture.build().to(job.device).eval()
        images = torch.rand(TIMED_FEATURES, 3, *[job.benchmark.size] * 2, device=job.device)
        with torch.no_grad(), torch.autocast(job.device.type, enabled=has_bf16(job.device)):
            reading = _seconds(lambda _: network(images), job.device) / len(images)
        # The heads are plain layers, so one layer with as many weights stands in for them.
        weights = sum(each.numel() for each in network.heads.parameters())
        layer = torch.nn.Linear(512, 1 + weights // 512, device=job.device)
        rows = torch.rand(job.settings.batch_size, 512, device=job.device)
        step = _seconds(lambda _: layer(rows).sum().backward(), job.device)
    return step / len(rows), reading


def _images_shown(task: Task, folder: JobFolder, read: set[object]) -> int:
    """Outside training steps. `read` has the splits whose features are counted already."""
    job, data = task.job, task.job.benchmark
    if issubclass(job.method, PairMethod):
        splits = [*data.splits.values(), *(data.source.splits.values() if data.source else ())]
        new = {(id(split), job.settings.model): len(split) for split in splits}
        count = sum(size for key, size in new.items() if key not in read)
        read.update(new)
        return count
    tests = len(data.splits.get("test", data.splits["val"]))
    shown = sum(SHOWN.get(name, 1) for name in folder.missing_measures()) * tests
    if folder.trained():
        return shown
    scored = sum(len(split) for name, split in data.splits.items() if name != "train")
    return shown + scored + job.settings.validations * len(data.splits["val"])


def estimate(tasks: list[Task], jobs: Path, threads: int) -> dict[str, float]:
    """Seconds of one worker, by key. Compiling and SAM's pseudo-masks are not counted."""
    rates: dict[object, tuple[float, float]] = {}
    read: set[object] = set()
    seconds, before = {}, torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        for task in tasks:
            task = replace(task, job=replace(task.job, benchmark=task.data()))
            job, folder = task.job, task.folder_in(jobs)
            kind = job.method, repr(job.architecture), job.settings.batch_size
            if kind not in rates:
                rates[kind] = (_frozen_rates if issubclass(job.method, PairMethod) else _rates)(job)
            training, scoring = rates[kind]
            if batched_with(job):
                training *= SHARE_OF_A_STEP_WHEN_BATCHED
            trained = 0 if folder.trained() else job.settings.steps * job.settings.batch_size
            seconds[task.key] = trained * training + _images_shown(task, folder, read) * scoring
    finally:
        torch.set_num_threads(before)
    return seconds
