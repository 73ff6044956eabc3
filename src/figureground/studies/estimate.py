"""About how long tasks will take here, from a few timed steps of each kind of job."""

import time
from collections.abc import Callable
from pathlib import Path

import torch

from figureground.studies.tasks import Task
from figureground.training.isolation import isolated
from figureground.training.loop import Job
from figureground.training.sampling import batches, step_rows
from figureground.training.together import batched_with

TIMED_STEPS = 2
MOST_TIMED_IMAGES = 32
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
    trial = Job(
        job.benchmark,
        job.method,
        job.method_settings,
        job.settings.model_copy(update=changes),
        job.device,
    )
    split = job.benchmark.splits["train"].to(job.device)
    batch = next(batches(split, step_rows(parts, count, 0), job.method.needs_masks))
    batch = type(batch)(**vars(batch) | {"scenes": batch.images})
    with isolated(job.device):
        trainer = trial.trainer()
        training = _seconds(lambda _: trainer.step(job.settings.steps - 1, batch), job.device)
        with torch.no_grad():
            trainer.scorer.bf16 = False
            scoring = _seconds(lambda _: trainer.scorer.eval()(batch.images), job.device)
    return training / count, scoring / count


def estimate(tasks: list[Task], jobs: Path, threads: int) -> dict[str, float]:
    """Seconds of one worker, by key. Compiling and SAM's pseudo-masks are not counted."""
    rates: dict[object, tuple[float, float]] = {}
    seconds, before = {}, torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        for task in tasks:
            job, folder, splits = task.job, task.folder_in(jobs), task.job.benchmark.splits
            kind = job.method, job.architecture, job.settings.batch_size
            training, scoring = rates[kind] = rates.get(kind) or _rates(job)
            if batched_with(job):
                training *= SHARE_OF_A_STEP_WHEN_BATCHED
            tests = len(splits.get("test", splits["val"]))
            shown = sum(SHOWN.get(name, 1) for name in folder.missing_measures()) * tests
            trained = 0
            if not folder.trained():
                trained = job.settings.steps * job.settings.batch_size
                shown += job.settings.validations * len(splits["val"])
                shown += sum(len(split) for name, split in splits.items() if name != "train")
            seconds[task.key] = trained * training + shown * scoring
    finally:
        torch.set_num_threads(before)
    return seconds
