"""Record WRN-16-2's validation accuracy over 1,000 steps of 128, for `make bench` to aim at.

    python bench/curve.py DATA

DATA holds eth80/ and places/. The network, optimiser and schedule are the plain loop's, but the
steps are taken by figureground's loop, since the plain one needs an hour on two cores.
"""

import argparse
import csv
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import figureground
from figureground.recipes import RecipeSettings, build_recipe

STORED = Path(__file__).with_suffix(".json")


def scene_object(folder):
    """ETH-80 objects in Places scenes, without the test splits."""
    material = {"objects": folder / "eth80", "scenes": folder / "places", "object_scale": 0.75}
    whole = build_recipe("scene-object", RecipeSettings(**material, graded_p_co=()))
    return replace(whole, splits={name: whole.splits[name] for name in ("train", "val")})


def accuracies(run):
    with (run.folder / "log.csv").open() as log:
        rows = [row for row in csv.DictReader(log) if row["val_accuracy"]]
    return {int(row["step"]): float(row["val_accuracy"]) for row in rows}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, help="a run folder, from which a killed run resumes")
    parser.add_argument("--device")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = figureground.train(
            scene_object(options.data),
            model="wrn-16-2",
            steps=1000,
            batch_size=128,
            validations=5,
            out=options.out or scratch,
            device=options.device,
        )
        record = {name: getattr(run.record, name) for name in ("seed", "execution", "versions")}
        record |= {name: run.record.data[name] for name in ("hash", "images")}
        STORED.write_text(json.dumps(record | {"accuracy": accuracies(run)}, indent=2) + "\n")


if __name__ == "__main__":
    main()
