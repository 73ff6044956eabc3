"""Time the DiagViB renderer at 128 px against Pillow, which makes one image at a time.

    python bench/diagvib.py [--data FOLDER] [--device cuda]

Both sides draw the same layouts of MNIST digits, and end with float batches, as training needs.
"""

import sys
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from row import Row, apart, clock, main

from figureground.imaging.paste import to_bytes, to_float
from figureground.recipes import RecipeSettings, build_recipe

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from imaging.diagvib_reference import pictures_of

IMAGES, BATCH, ROUNDS = 6144, 64, 5
GOAL = 7000  # images a second


def training_split(data):
    mnist = data / "mnist"
    settings = RecipeSettings(shapes=mnist if mnist.is_dir() else None, draw=1, train_size=IMAGES)
    return build_recipe("diagvib", settings).splits["train"]


def with_pillow(split):
    """The function from rows to images. Silhouettes and textures are opened once, outside it."""
    renderer = split.renderer
    draw = pictures_of(F.pad(renderer.silhouettes, (renderer.margin,) * 4), renderer.textures, 128)

    def images(rows):
        pixels = np.stack([np.asarray(picture) for picture in draw(split.layout.take(rows))])
        return to_float(torch.from_numpy(pixels).permute(0, 3, 1, 2))

    return images


def milliseconds(images):
    times = []
    for _ in range(ROUNDS):
        start = clock()
        for rows in torch.arange(IMAGES).split(BATCH):
            batch = images(rows)
        batch[0, 0, 0, 0].item()  # waits for a GPU
        times.append(clock() - start)
    return 1000 * min(times) / IMAGES


def ours(data, device, threads):
    torch.set_num_threads(threads)
    split = training_split(data).to(torch.device(device))
    return milliseconds(lambda rows: split.batch(rows).images)


def rows(options):
    torch.set_num_threads(1)
    split, device = training_split(options.data), options.device
    pillow, sample = with_pillow(split), torch.arange(256)
    rendered = split.to(torch.device(device)).batch(sample).images.cpu()
    equal = bool((to_bytes(rendered).int() - to_bytes(pillow(sample))).abs().max() <= 2)
    baseline = milliseconds(pillow)
    (one, _), (two, peak) = (apart(ours, options.data, device, threads) for threads in (1, 2))
    note = f"our own Pillow renderer, an image at a time; {baseline / one:.1f}x on one thread"
    yield Row("DiagViB rendering at 128 px", two, baseline, "ms an image", 10, peak, note, equal)
    note = f"{1000 / two:,.0f} images a second against a goal of {GOAL:,}"
    yield Row("DiagViB rendering: rate", two, 1000 / GOAL, "ms an image", 1, peak, note, equal)


if __name__ == "__main__":
    main(rows)
