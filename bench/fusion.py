"""Fusion against ERM, the paper's method and its own ablations, on ETH-80 in Places scenes.

python bench/fusion.py FOLDER [--development]
"""

import re
import shutil
from dataclasses import replace
from functools import cache

import eth_places
import numpy as np
import seeded
import torch
from safetensors.numpy import load_file, save_file

import figureground
from figureground.core.devices import choose_device
from figureground.data.cleared import ClearedSplit
from figureground.methods import METHODS
from figureground.methods.remix import Remix


class Unclear:
    """Gives another method fusion's faded and occluded objects, in their own scenes."""

    needs_masks = True

    def prepare(self, splits, size):
        return {**splits, "train": ClearedSplit(splits["train"], size)}

    def edit(self, objects, batch):
        return torch.lerp(batch.images, objects, batch.masks)

    def loss(self, model, batch):
        objects = Remix().obscure(batch.images, batch.scenes)
        return super().loss(model, replace(batch, images=self.edit(objects, batch)))


class UnclearERM(Unclear, METHODS["erm"]):
    static = True


class UnclearAugment(Unclear, METHODS["augment"]):
    static = True


class RemixedERM(UnclearERM):
    static = True

    def edit(self, objects, batch):
        return Remix().compose(objects, batch.masks, batch.scenes)


VARIANTS = {
    "ERM": {},
    **{f"augment, mix {n / 10}": {"method": "augment", "mix": n / 10} for n in range(11)},
    "ERM with ambiguity": {"method": UnclearERM},
    "ERM with ambiguity and moves": {"method": RemixedERM},
    **{
        f"augment with ambiguity, mix {mix}": {"method": UnclearAugment, "mix": mix}
        for mix in (0.3, 0.7, 1.0)
    },
    "fusion without ambiguity": {"method": "fusion", "fade": 0, "occlude": 0},
    "fusion without moves": {"method": "fusion", "shrink": 1, "shift": 0, "zoom": 1},
    "fusion": {"method": "fusion"},
}


def prepare(args):
    if not (args.out / "tests.safetensors").exists():
        shutil.rmtree(args.out / "training", ignore_errors=True)
        data = eth_places.build(args.folder, args.development)
        data.write_training_folders(args.out / "training")
        swapped, corrupted = data.background_invariance, data.object_disambiguation
        arrays = {
            "images": np.stack([swapped.images, corrupted.images]),
            "labels": np.stack([swapped.labels, corrupted.labels]),
            "hazy": np.isin(corrupted.corruptions, ["fog", "frost"]),
        }
        save_file(arrays, args.out / "tests.safetensors")


@cache
def tests(out):
    return {name: torch.from_numpy(a) for name, a in load_file(out / "tests.safetensors").items()}


@torch.no_grad()
def score(run, args, context=None):
    device, data = choose_device(args.device), tests(args.out)
    model = figureground.load_model(run, context=context).to(device)
    batches = data["images"].flatten(0, 1).permute(0, 3, 1, 2).split(250)
    answers = torch.cat([model(batch.to(device) / 255).argmax(1).cpu() for batch in batches])
    swapped, corrupted = (answers.view(2, -1) == data["labels"]).float()
    first, second, clear = (float(x.mean()) for x in (swapped, corrupted, corrupted[~data["hazy"]]))
    return {
        "Background-Invariance": first,
        "Object-Disambiguation": second,
        "Mean": (first + second) / 2,
        "Mean without fog and frost": (first + clear) / 2,
    }


def measure(args, variant, seed):
    out = args.out / re.sub(r"[ ,]+", "-", f"{variant} {args.steps or 'default'} {seed}")
    options = {"seed": seed, "out": out, "steps": args.steps, "device": args.device}
    run = figureground.train(args.out / "training", **options, **VARIANTS[variant])
    rows = {variant: score(run, args)}
    if variant == "fusion":
        rows |= {f"fusion, context {p}": score(run, args, p) for p in (0, 0.25, 0.5, 0.75, 0.95)}
        print(f"Seed {seed} chose context {run.results['context']:g}.")
    return rows


if __name__ == "__main__":
    parser = seeded.parser(__doc__, "runs/fusion", list(VARIANTS))
    parser.add_argument("--development", action="store_true", help="the set that chooses designs")
    arguments = parser.parse_args()
    arguments.out /= "development" if arguments.development else "test"
    prepare(arguments)
    seeded.print_table(measure, arguments)
