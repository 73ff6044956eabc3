"""The experiments behind `factorsrc-views` and `fix --ignore colour`.

    python bench/views.py DATA WORK [VARIANT ...] [--on TARGET ...] [--seeds 1]

DATA holds `caltech101-silhouettes`, `fruits360`, `eth80` and `places`. Finished runs stay in WORK.
Designs are chosen on the default targets, which share no test image with the two benchmarks;
`--on diagvib-animal color-fruit` scores those. A variant is a name below, or a method and its
settings as JSON: '{"method": "factorsrc-views", "grid": 2}'.
"""

import argparse
import json
import shutil
import time
from pathlib import Path

import eth_places
import numpy as np
import torch
from PIL import Image

import figureground
from figureground.core.cache import key_of
from figureground.imaging.paste import to_bytes
from figureground.imaging.recolour import recolour, to_lab

VIEWS = {"method": "factorsrc-views"}
VARIANTS = {
    "views": VIEWS,
    "no source": {"method": "factor-0-views"},
    "isolated": VIEWS | {"isolate": True},
    "figure only": VIEWS | {"object_view": "figure"},
    "tones only": VIEWS | {"object_view": "tones"},
    "no object view": VIEWS | {"object_view": "original", "draws": 0},
    "no attribute view": VIEWS | {"attribute_view": "original"},
    "fixed tones": VIEWS | {"draws": 0},
    "final features": VIEWS | {"layers": []},
    "factorsrc-il": {"method": "factorsrc-il"},
}
# Caltech classes that are in neither the source nor diagvib-animal.
ANIMALS = {
    "animals-a": [31, 34, 37, 41, 58, 76, 86, 81, 87, 28],
    "animals-b": [7, 10, 14, 26, 44, 49, 68, 62, 70, 97],
}
PAINTS = {
    "red": (170, 30, 30), "yellow": (220, 200, 60), "blue": (30, 50, 130), "green": (40, 110, 50),
    "purple": (140, 60, 150), "orange": (230, 130, 40), "black": (45, 45, 45),
    "white": (215, 215, 215),
}  # fmt: skip


def other_animals(data, folder, classes):
    with np.load(data / "caltech101-silhouettes/silhouettes.npz") as bank:
        kept = np.isin(bank["labels"], classes)
        masks = np.pad(bank["masks"][kept], [(0, 0), (1, 1), (1, 1)])  # to have them normalised
        np.savez(folder / "bank.npz", masks=masks, labels=bank["labels"][kept], names=bank["names"])
    return {"data": "diagvib-animal", "animals": folder / "bank.npz", "test_size": 1000}


def training_fruit(data, folder):
    """A quarter of the training frames stand in for the test."""
    for fruit in (data / "fruits360/train").iterdir():
        files = sorted(fruit.iterdir())
        for number, file in enumerate(files):
            part = folder / ("train" if number < 0.75 * len(files) else "test") / fruit.name
            part.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, part / file.name)
    return {"data": "color-fruit", "objects": folder}


def painted_objects(data, folder):
    """ETH-80 objects in random scenes, each class in its own paint until the test."""
    random, lines = np.random.default_rng(0), ["path,label,attribute,split"]
    classes = sorted(path.name for path in (data / "eth80/train").iterdir())
    paints = to_lab(torch.tensor(list(PAINTS.values())).view(-1, 3, 1, 1) / 255).flatten(1)
    parts = {"train": (slice(4), slice(60), 1200), "test": (slice(4, 6), slice(180, 210), 600)}
    for part, (objects, scenes, count) in parts.items():
        material = eth_places.read_objects(data, "train", classes, objects)
        made = eth_places.compose(
            material, eth_places.read_scenes(data, 8, scenes), count, 0, random
        )
        images, masks = made.tensor("cpu"), torch.from_numpy(made.masks)[:, None].float()
        chosen = made.labels if part == "train" else random.integers(len(paints), size=count)
        goals = paints[chosen] + torch.from_numpy(random.normal(0, 4, (count, 3))).float()
        means = (to_lab(images) * masks).sum((2, 3)) / masks.sum((2, 3))
        for row, image in enumerate(to_bytes(recolour(images, masks, means, goals))):
            file = f"{part}-{row}.png"
            Image.fromarray(image.permute(1, 2, 0).numpy()).save(folder / file, compress_level=1)
            lines.append(f"{file},{classes[made.labels[row]]},{list(PAINTS)[chosen[row]]},{part}")
    (folder / "table.csv").write_text("\n".join(lines))
    return {"data": folder / "table.csv"}


def target(name, data, work):
    """The options of `train` that give this target."""
    if name == "diagvib-animal":
        return {"data": name}
    if name == "color-fruit":
        return {"data": name, "objects": data / "fruits360"}
    folder = work / name
    folder.mkdir(parents=True, exist_ok=True)
    if name in ANIMALS:
        return other_animals(data, folder, ANIMALS[name])
    return {"fruit": training_fruit, "scenes": painted_objects}[name](data, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("variants", nargs="*", default=list(VARIANTS))
    parser.add_argument("--on", nargs="+", default=[*ANIMALS, "fruit", "scenes"])
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()
    shapes = given.data / "caltech101-silhouettes"
    for name in given.on:
        options = target(name, given.data, given.work) | {"shapes": shapes}
        for variant in given.variants:
            settings, start, found = (
                VARIANTS.get(variant) or json.loads(variant),
                time.process_time(),
                [],
            )
            for seed in range(given.seeds):
                out = given.work / "runs" / f"{name}-{key_of(repr(settings))[:12]}-{seed}"
                found.append(
                    figureground.train(**options | settings, seed=seed, out=out).results["pairs"]
                )
            report(f"{name}, {variant}", found, time.process_time() - start)


def report(title, runs, seconds):
    figures = []
    for name in runs[0]:
        values = 100 * np.array([run[name] for run in runs])
        figures.append(f"{name} {values.mean():.1f}" + f" ± {values.std():.1f}" * (len(runs) > 1))
    print(f"{title}: {', '.join(figures)}; {seconds:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
