"""Record the plain loop's validation accuracy over 1,000 steps of WRN-16-2, for `make bench`.

    python bench/curve.py DATA

DATA holds eth80/ and places/. It takes about half an hour on two cores.
"""

import argparse
import json
import sys
from pathlib import Path

import torch
from plain import PlainLoop
from torch.utils.data import DataLoader, TensorDataset

from figureground.core.memory import reusing_memory
from figureground.models.networks import Architecture
from figureground.recipes import RecipeSettings, build_recipe

STORED = Path(__file__).with_suffix(".json")
STEPS, MILESTONES, VALIDATE_EVERY, SEED = 1000, [375, 750], 200, 0


def loader(data, name, **options):
    batch = data.splits[name].batch(torch.arange(len(data.splits[name])))
    images = (batch.images - data.mean) / data.std
    return DataLoader(TensorDataset(images, batch.labels), 128, **options)


@torch.no_grad()
def accuracy(loop, batches):
    loop.network.eval()
    right = [loop.network(x.to(loop.device)).argmax(1).cpu() == y for x, y in batches]
    loop.network.train()
    return float(torch.cat(right).double().mean())


def accuracies(data, device):
    torch.manual_seed(SEED)
    network = Architecture(name="wrn-16-2", outputs=len(data.classes), size=data.size).build()
    loop = PlainLoop(network, device)
    schedule = torch.optim.lr_scheduler.MultiStepLR(loop.optimiser, MILESTONES)
    training = loader(data, "train", shuffle=True, drop_last=True)
    stream = (batch for _ in range(STEPS) for batch in training)
    for step in range(1, STEPS + 1):
        loop.step("erm", next(stream))
        schedule.step()
        if step % VALIDATE_EVERY == 0:
            print(f"Step {step}", file=sys.stderr)
            yield step, accuracy(loop, loader(data, "val"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    material = {"objects": options.data / "eth80", "scenes": options.data / "places"}
    settings = RecipeSettings(**material, object_scale=0.75, graded_p_co=())
    data = build_recipe("scene-object", settings)
    with reusing_memory():  # halves the wait, and changes no number
        curve = dict(accuracies(data, options.device))
    record = {"seed": SEED, "torch": torch.__version__, "hash": data.digest, "accuracy": curve}
    STORED.write_text(json.dumps(record, indent=2) + "\n")


if __name__ == "__main__":
    main()
