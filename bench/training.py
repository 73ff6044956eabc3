"""WRN-16-2 with ERM on scene-object: an ordinary PyTorch loop against figureground's.

python bench/training.py                          # steady-state images a second
python bench/training.py --accuracy --steps 300   # validation accuracy after equal steps
"""

import argparse
import multiprocessing
import platform
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, repeat

import torch
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset

from figureground.core.devices import choose_device
from figureground.methods import METHODS
from figureground.models.networks import Architecture
from figureground.recipes import RecipeSettings, build_recipe
from figureground.training.isolation import isolated
from figureground.training.loop import Job
from figureground.training.sampling import batches, step_rows
from figureground.training.settings import Settings
from figureground.workflows.train import train

MODEL, BATCH_SIZE, ROUNDS = "wrn-16-2", 128, 3


def open_benchmark(args):
    return build_recipe("scene-object", RecipeSettings(objects=args.objects, scenes=args.scenes))


def as_dataset(split):
    """Composed beforehand and held as float32, as the published code has it."""
    parts = [split.batch(rows).images for rows in torch.arange(len(split)).split(512)]
    return TensorDataset(torch.cat(parts), split.labels)


class PlainLoop:
    """Eager float32, with a DataLoader and PyTorch's defaults."""

    def __init__(self, benchmark, steps, seed, device):
        torch.manual_seed(seed)
        classes = len(benchmark.classes)
        self.network = Architecture(name=MODEL, outputs=classes, size=benchmark.size).build()
        self.network.to(device)
        self.optimiser = torch.optim.SGD(self.network.parameters(), 0.1, 0.9, weight_decay=1e-4)
        milestones = [round(steps * 3 / 8), round(steps * 3 / 4)]
        self.schedule = torch.optim.lr_scheduler.MultiStepLR(self.optimiser, milestones)
        data, cuda = as_dataset(benchmark.splits["train"]), device.type == "cuda"
        loader = DataLoader(data, BATCH_SIZE, shuffle=True, drop_last=True, pin_memory=cuda)
        self.batches, self.device = chain.from_iterable(repeat(loader)), device

    def step(self):
        images, labels = (part.to(self.device, non_blocking=True) for part in next(self.batches))
        self.optimiser.zero_grad()
        cross_entropy(self.network(images), labels).backward()
        self.optimiser.step()
        self.schedule.step()


def images_a_second(step, steps, device):
    """One figure a round. The first steps, which compile and capture, are not timed."""

    def seconds(count):
        start = time.perf_counter()
        for _ in range(count):
            step()
        if device.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - start

    first = seconds(5 if device.type == "cuda" else 2)
    return [steps * BATCH_SIZE / seconds(steps) for _ in range(ROUNDS)], first


def plain_speed(args):
    loop = PlainLoop(open_benchmark(args), 4000, 0, args.device)
    return *images_a_second(loop.step, args.steps, args.device), "eager float32"


def our_speed(args):
    benchmark, erm = open_benchmark(args), METHODS["erm"]
    settings = Settings(model=MODEL, scale="paper", compile=args.compile).completed_for(benchmark)
    job = Job(benchmark, erm, erm.Settings(), settings, args.device)
    with isolated(args.device):
        trainer = job.trainer()
        rows = step_rows(job.environment_rows(), BATCH_SIZE, settings.seed)
        stream = enumerate(batches(benchmark.splits["train"].to(args.device), rows, False))
        timings = images_a_second(lambda: trainer.step(*next(stream)), args.steps, args.device)
    return *timings, ", ".join(name for name, used in vars(trainer.execution).items() if used)


def plain_accuracy(args, seed):
    benchmark = open_benchmark(args)
    loop = PlainLoop(benchmark, args.steps, seed, args.device)
    for _ in range(args.steps):
        loop.step()
    loop.network.eval()
    validation = as_dataset(benchmark.splits["val"])
    with torch.no_grad():
        right = sum(
            (loop.network(images.to(args.device)).argmax(1).cpu() == labels).sum().item()
            for images, labels in DataLoader(validation, BATCH_SIZE)
        )
    return right / len(validation)


def our_accuracy(args, seed):
    benchmark = open_benchmark(args)
    for name in benchmark.splits.keys() - {"train", "val"}:
        del benchmark.splits[name]
    settings = {"model": MODEL, "scale": "paper", "steps": args.steps, "compile": args.compile}
    last = {"select": "last", "validations": 1}
    with tempfile.TemporaryDirectory() as out:
        run = train(benchmark, out=out, seed=seed, device=args.device, **settings, **last)
    return run.results["accuracy"]["val"]


def alone(function, *arguments):
    """In a process of its own, so that neither side inherits the other's allocator or caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def compare_speed(args):
    print("| Loop | Images/s, median (range) | Ratio | Untimed first steps |\n|---|---|---|---|")
    baseline = None
    for name, function in ("plain", plain_speed), ("figureground", our_speed):
        speeds, first, how = alone(function, args)
        speed = statistics.median(speeds)
        baseline = baseline or speed
        spread = f"{speed:.0f} ({min(speeds):.0f} to {max(speeds):.0f})"
        print(f"| {name} ({how}) | {spread} | {speed / baseline:.2f}x | {first:.1f} s |")


def compare_accuracy(args):
    print(f"| Loop | Validation accuracy after {args.steps} steps, by seed | Mean |\n|---|---|---|")
    for name, function in ("plain", plain_accuracy), ("figureground", our_accuracy):
        scores = [100 * alone(function, args, seed) for seed in range(args.seeds)]
        each = ", ".join(f"{score:.1f}" for score in scores)
        print(f"| {name} | {each} | {statistics.mean(scores):.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", type=choose_device, default="cpu")
    parser.add_argument("--accuracy", action="store_true", help="compare accuracy, not speed")
    parser.add_argument("--steps", type=int, help="of a timed round, or of a run with --accuracy")
    parser.add_argument("--seeds", type=int, default=3, help="runs a side with --accuracy")
    parser.add_argument("--compile", action=argparse.BooleanOptionalAction, default="auto")
    parser.add_argument("--objects", help="by default, the built-in drawings")
    parser.add_argument("--scenes")
    args = parser.parse_args()
    cuda = args.device.type == "cuda"
    args.steps = args.steps or (300 if args.accuracy or cuda else 4)
    hardware = torch.cuda.get_device_name(args.device) if cuda else platform.machine()
    print(f"{hardware}, {torch.get_num_threads()} threads, torch {torch.__version__}\n", flush=True)
    (compare_accuracy if args.accuracy else compare_speed)(args)


if __name__ == "__main__":
    main()
