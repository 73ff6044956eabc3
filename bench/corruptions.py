"""Time the 75 corruption cells against `imagecorruptions-imaug`, on one CPU thread.

    python bench/corruptions.py PHOTO_FOLDER [--sizes 64 224] [--device cuda]

Figures are milliseconds an image: the best of several rounds, in which the two take turns.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import cv2
import imagecorruptions
import numpy as np
import torch
from PIL import Image

from figureground.imaging.corruptions import KINDS, SEVERITIES, corrupt
from figureground.imaging.paste import to_float

BATCH = 32
CELLS = [(kind, severity) for kind in range(len(KINDS)) for severity in SEVERITIES]


def ours(images, batches):
    for cells in batches:
        kinds, severities = torch.tensor(cells).T
        corrupt(images, kinds, severities, torch.arange(BATCH))
    if images.is_cuda:
        torch.cuda.synchronize()


def theirs(photos, kind):
    for severity in SEVERITIES:
        for photo in photos:
            imagecorruptions.corrupt(photo, severity, kind)


def best_times(jobs, rounds, clock):
    """Each job's shortest time in milliseconds, after a round to compile and fill caches."""
    times = np.empty((rounds + 1, len(jobs)))
    for round_, job in np.ndindex(times.shape):
        start = clock()
        jobs[job]()
        times[round_, job] = 1000 * (clock() - start)
    return times[1:].min(0)


def show(name, our_time, their_time):
    print(f"{name:<28}{our_time:8.3f}{their_time:8.3f}{their_time / our_time:7.1f}x")


def compare(paths, size, device, rounds):
    photos = np.stack([Image.open(path).convert("RGB").resize((size, size)) for path in paths])
    images = to_float(torch.from_numpy(photos).permute(0, 3, 1, 2).contiguous()).to(device)
    clock = time.process_time if device == "cpu" else time.perf_counter
    sample = photos[::8]
    print(f"\n{f'{size} px, {device}':<28}{'ours':>8}{'theirs':>8}{'ratio':>8}")
    rows = []
    for index, kind in enumerate(KINDS):
        batches = [[(index, severity)] * BATCH for severity in SEVERITIES]
        jobs = partial(ours, images, batches), partial(theirs, sample, kind)
        rows.append(best_times(jobs, rounds, clock) / len(SEVERITIES) / (BATCH, len(sample)))
        show(kind, *rows[-1])
    our_mean, their_mean = np.mean(rows, axis=0)
    show("all 75, one cell a batch", our_mean, their_mean)
    mixed = [[CELLS[(first + row % 12) % 75] for row in range(BATCH)] for first in range(0, 75, 3)]
    (total,) = best_times([partial(ours, images, mixed)], rounds, clock)
    show("all 75, 12 cells a batch", total / len(mixed) / BATCH, their_mean)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help=f"a folder with at least {BATCH} .jpg files")
    parser.add_argument("--sizes", type=int, nargs="+", default=[64, 224])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    paths = sorted(options.photos.rglob("*.jpg"))[:BATCH]
    if len(paths) < BATCH:
        parser.error(f"{options.photos} holds fewer than {BATCH} .jpg files")
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    for size in options.sizes:
        compare(paths, size, options.device, options.rounds)


if __name__ == "__main__":
    main()
