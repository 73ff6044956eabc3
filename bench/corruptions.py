"""The 75 corruption cells against `imagecorruptions-imaug`.

    python bench/corruptions.py [--device cuda]

Figures are the best of several rounds, in which the two take turns. Each kind's own figures go to
standard error.
"""

import sys
from functools import partial

import imagecorruptions
import numpy as np
import torch
from PIL import Image
from row import Row, apart, clock, main

from figureground.imaging.corruptions import KINDS, SEVERITIES, corrupt
from figureground.imaging.paste import to_float

BATCH, ROUNDS = 32, 3
CELLS = [(kind, severity) for kind in range(len(KINDS)) for severity in SEVERITIES]
MIXED = [[CELLS[(first + row % 12) % 75] for row in range(BATCH)] for first in range(0, 75, 3)]
NOT_RANDOM = "defocus_blur", "zoom_blur", "brightness", "contrast", "pixelate", "jpeg_compression"


def load(folder, size, device):
    paths = sorted(folder.rglob("*.jpg"))[:BATCH]
    photos = np.stack([Image.open(path).convert("RGB").resize((size, size)) for path in paths])
    return photos, to_float(torch.from_numpy(photos).permute(0, 3, 1, 2).contiguous()).to(device)


def ours(images, batches, threads):
    torch.set_num_threads(threads)
    for cells in batches:
        corrupted = corrupt(images, *torch.tensor(cells).T, torch.arange(len(images)))
    torch.get_device_module(images.device).synchronize()
    return corrupted


def theirs(photos, kind):
    for severity in SEVERITIES:
        for photo in photos:
            imagecorruptions.corrupt(photo, severity, kind)


def best_times(jobs):
    """Each job's shortest time in milliseconds, after a round to compile and fill caches."""
    times = np.empty((ROUNDS + 1, len(jobs)))
    for round_, job in np.ndindex(times.shape):
        start = clock()
        jobs[job]()
        times[round_, job] = 1000 * (clock() - start)
    return times[1:].min(0)


def agree(photos, images):
    """At 224 px the constants are the peer's, so the kinds with no randomness must match it."""
    gaps = []
    for kind, severity in CELLS:
        if KINDS[kind] in NOT_RANDOM:
            found = ours(images[:1], [[(kind, severity)]], 1)[0].permute(1, 2, 0).cpu().numpy()
            expected = imagecorruptions.corrupt(photos[0], severity, KINDS[kind])
            gaps.append(np.abs(255 * found - expected).mean())
    return max(gaps) < 1.5


def all_cells(folder, size, device):
    job = partial(ours, load(folder, size, device)[1], MIXED, torch.get_num_threads())
    return best_times([job])[0] / len(MIXED) / BATCH


def rows(options):
    folder, threads = options.data / "imagenette", torch.get_num_threads()
    equal = agree(*load(folder, 224, options.device))
    for size in 64, 224:
        photos, images = load(folder, size, options.device)
        times = {}  # ours on every core, ours on one, and theirs
        for index, kind in enumerate(KINDS):
            batches = [[(index, severity)] * BATCH for severity in SEVERITIES]
            jobs = [partial(ours, images, batches, count) for count in (threads, 1)]
            jobs.append(partial(theirs, photos[::8], kind))
            times[kind] = best_times(jobs) / len(SEVERITIES) / (BATCH, BATCH, len(photos[::8]))
            print(size, kind, times[kind].round(3), file=sys.stderr)
        mixed, peak = apart(all_cells, folder, size, options.device)
        _, single, peer = np.mean(list(times.values()), axis=0)
        note = f"`imagecorruptions-imaug`; 12 cells a batch; {peer / single:.1f}x on one thread"
        work = f"the 75 corruption cells at {size} px"
        yield Row(work, mixed, peer, "ms an image", 5, peak, note, equal)
        weakest = min(times, key=lambda kind: times[kind][2] / times[kind][0])
        alone = min(times, key=lambda kind: times[kind][2] / times[kind][1])
        note = f"{weakest}; on one thread, {alone} at {times[alone][2] / times[alone][1]:.2f}x"
        yield Row(
            f"{work}: weakest kind", *times[weakest][::2], "ms an image", 1, peak, note, equal
        )


if __name__ == "__main__":
    main(rows)
