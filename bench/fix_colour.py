"""`fix --ignore colour` on a model that has learnt the colours of five fruits.

    python bench/fix_colour.py DATA WORK [--seeds 3] [--scratch]

The model is a frozen ResNet-18 with a fitted head, or with `--scratch` a small network trained on
the fruit alone.

DATA holds `fruits360`. `fix` gets the images without their masks. The test is `color-fruit`'s,
where each fruit takes the others' colours, lightness included: no turn of hue would give those.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import eth_places
import numpy as np
from fix import FRAME, NAME, fit_biased_head

import figureground


def pretrained(fruit, work):
    training = fruit.keeping(record for record in fruit.records if record.split == "train")
    images, labels = zip(*((np.asarray(x.image), x.label) for x in training), strict=True)
    weights = work / "biased.safetensors"
    fit_biased_head(eth_places.Pictures(np.stack(images), None, np.array(labels), None), weights, 1)
    return FRAME | {"model": f"timm:{NAME}", "weights": weights}


def from_scratch(fruit, work):
    seen = fruit.keeping(record for record in fruit.records if record.split != "test")
    return {"model": figureground.train(seen, size=FRAME["size"], steps=100, out=work / "scratch")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--scratch", action="store_true")
    given = parser.parse_args()
    fruit = figureground.load_data(
        "color-fruit", objects=given.data / "fruits360", size=FRAME["size"]
    )
    given.work.mkdir(parents=True, exist_ok=True)
    options = from_scratch(fruit, given.work) if given.scratch else pretrained(fruit, given.work)

    def without_mask(record):
        return replace(fruit.read(record), mask=None, scene=None)

    plain = replace(fruit, read=without_mask, has_masks=False)
    options |= {"data": plain, "ignore": "colour", "device": "cpu"}
    scores = {}
    for seed in range(given.seeds):
        out = given.work / f"seed{seed}{'-scratch' * given.scratch}"
        found = figureground.fix(seed=seed, out=out, **options).summary
        for name, model in {"before": found.before, **found.controls, "after": found.after}.items():
            for figure in "original", "recoloured":
                scores.setdefault((name, figure), []).append(100 * model.figures[figure].value)
    for (name, figure), values in scores.items():
        print(f"{name}, {figure}: {np.mean(values):.1f} ± {np.std(values):.1f}")


if __name__ == "__main__":
    main()
