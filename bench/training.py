"""WRN-16-2 at batch 128 in its steady state: an ordinary PyTorch loop against figureground's.

    python bench/training.py [--only erm fish] [--device cuda] [--without-bf16]

Both loops start from the same weights and take their first steps on the same batches, and must
then have seen the same losses and moved the weights the same way.
"""

import argparse
import os
from itertools import cycle, islice
from typing import NamedTuple

import torch
from plain import PlainLoop
from row import Row, apart, clock, main
from torch.utils.data import DataLoader, TensorDataset

from figureground.core.devices import choose_device
from figureground.training.isolation import isolated, reseed
from figureground.training.sampling import batches, step_rows
from figureground.workflows.train import plan_training

MODEL, BATCH_SIZE = "wrn-16-2", 128
OBJECTIVES = "erm", "irm", "vrex", "groupdro", "fish", "mldg", "augment"
WITH_WARM_UP = "irm", "vrex", "mldg"
COMPARED_STEPS = 2
# The steps that compile, capture or fill the allocator, and then those that are timed.
PLAIN_STEPS = {"cpu": (1, 4), "cuda": (10, 100)}
OUR_STEPS = {"cpu": (2, 8), "cuda": (10, 320)}
LIKE_AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


class Steps(NamedTuple):
    seconds: float  # a step
    losses: list
    change: object  # of all weights, in the first step
    how: str = ""

    def cosine(self, other):
        return float(torch.cosine_similarity(*map(torch.tensor, (self.change, other.change)), 0))

    def agrees_with(self, other):
        losses = torch.allclose(torch.tensor(self.losses), torch.tensor(other.losses), rtol=0.02)
        return losses and self.cosine(other) > 0.98


def planned(objective, device, **settings):
    """The paper's run, on a small scene-object of the built-in drawings."""
    settings |= {"method": objective, "model": MODEL, "scale": "paper", "per_class": 40}
    settings |= {"warm_up": 0} if objective in WITH_WARM_UP else {}
    job, _ = plan_training("scene-object", settings, choose_device(device))
    return job, step_rows(job.environment_rows(), BATCH_SIZE, job.settings.seed)


def take_steps(step, network, counts, device):
    def weights():
        return torch.cat([weight.detach().flatten().cpu() for weight in network.parameters()])

    (untimed, timed), before, losses = counts[device.type], weights(), []
    for number in range(untimed + timed):
        if number == untimed:
            torch.get_device_module(device).synchronize()
            start = clock()
        loss = step(number)
        if number < COMPARED_STEPS:
            losses.append(float(loss))
        if number == 0:
            change = weights() - before
    torch.get_device_module(device).synchronize()
    return Steps((clock() - start) / timed, losses, change.numpy())


def plain_steps(objective, device):
    job, rows = planned(objective, device)
    reseed(job.device, job.settings.seed, "initial weights", 0)
    loop = PlainLoop(job.architecture.build(), job.device)
    # Composed beforehand and held as float32, as the published code has it.
    order = torch.cat([torch.from_numpy(each) for each in islice(rows, 20)])
    held = job.benchmark.splits["train"].batch(order, with_masks=True)
    images = (held.images - job.benchmark.mean) / job.benchmark.std
    more = (held.masks, held.backgrounds) if job.method.needs_masks else ()
    data = TensorDataset(images, held.labels, *more)
    loader = DataLoader(data, BATCH_SIZE, pin_memory=job.device.type == "cuda")
    stream = (batch for epoch in cycle([loader]) for batch in epoch)

    def step(number):
        batch = next(stream)
        reseed(job.device, job.settings.seed, "step", number)  # for augment's donors
        return loop.step(objective, batch)

    return take_steps(step, loop.network, PLAIN_STEPS, job.device)


def our_steps(objective, device, settings):
    job, rows = planned(objective, device, **settings)
    with isolated(job.device):
        trainer = job.trainer()
        split = job.benchmark.splits["train"].to(job.device)
        stream = batches(split, rows, job.method.needs_masks)

        def step(number):
            if job.device.type != "cuda" or number < OUR_STEPS["cuda"][0]:
                return trainer.step(number, next(stream))
            torch.cuda.set_sync_debug_mode("error")  # a step must never make the host wait
            loss = trainer.step(number, next(stream))
            torch.cuda.set_sync_debug_mode("default")
            return loss

        taken = take_steps(step, trainer.network, OUR_STEPS, job.device)
    used = [name.replace("_", " ") for name, on in vars(trainer.execution).items() if on]
    return taken._replace(how=", ".join(used) or "eager fp32")


def compare(work, objective, device, target, note="", **settings):
    plain, _ = apart(plain_steps, objective, device)
    ours, peak = apart(our_steps, objective, device, settings)
    costs = 1000 * ours.seconds, 1000 * plain.seconds
    note = f"{ours.how}; first update's cosine {ours.cosine(plain):.3f}{note}"
    return Row(work, *costs, "ms a step", target, peak, note, ours.agrees_with(plain))


def rows(options):
    if options.without_bf16:
        os.environ |= LIKE_AVX2
        note = "; a stand-in: this CPU held to AVX2, and no compiler"
        work = "WRN-16-2 training on a CPU without bf16"
        yield compare(work, "erm", "cpu", 1, note, compile=False)
        return
    for objective in options.only:
        work = f"WRN-16-2 training, steady state: `{objective}`"
        yield compare(work, objective, options.device, 3.5 if objective == "erm" else 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=OBJECTIVES, default=OBJECTIVES)
    parser.add_argument("--without-bf16", action="store_true")
    main(rows, parser)
