"""Record the accuracies of the eleven-run `augment` sweep, which fusion's dial must match.

    python bench/sweep.py DATA

The data, the tests and the network are those of `bench/fusion.py`, at 1,000 steps and one seed.
"""

import argparse
import json
from pathlib import Path

import fusion

import figureground
from figureground.methods.calibration import CONTEXTS

STORED = Path(__file__).with_suffix(".json")
STEPS, SEED = 1000, 0
TESTS = "Background-Invariance", "Object-Disambiguation"
SLACK = 0.01  # a little over the standard error of either test


def points(args, settings, contexts=(None,)):
    out = args.out / "-".join(map(str, settings.values()))
    options = {"steps": STEPS, "seed": SEED, "device": args.device, "out": out}
    run = figureground.train(args.out / "training", **settings, **options)
    scores = (fusion.score(run, args, context) for context in contexts)
    return [[round(each[test], 4) for test in TESTS] for each in scores]


def matched_by_fusion(args):
    """How many of the stored points some setting of the dial matches on both tests, of how many."""
    fusion.prepare(args)
    dial = points(args, {"method": "fusion"}, CONTEXTS[::4].tolist())
    sweep = json.loads(STORED.read_text())["accuracy"].values()
    matched = (any(x >= bi - SLACK and y >= od - SLACK for x, y in dial) for bi, od in sweep)
    return sum(matched), len(sweep)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds eth80/ and places/")
    parser.add_argument("--out", type=Path, default="runs/sweep", help="finished runs are reused")
    parser.add_argument("--device")
    arguments = parser.parse_args(namespace=argparse.Namespace(development=False))
    fusion.prepare(arguments)
    mixes = [n / 10 for n in range(11)]
    found = {mix: points(arguments, {"method": "augment", "mix": mix})[0] for mix in mixes}
    record = {"steps": STEPS, "seed": SEED, "tests": TESTS, "accuracy": found}
    STORED.write_text(json.dumps(record) + "\n")
