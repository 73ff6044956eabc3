"""Whole `figureground train` commands, against the plain loop's steps alone.

    python bench/whole_runs.py train | accuracy | curve

The plain loop is timed for a few steps and extrapolated. The data is scene-object, made of ETH-80
objects and Places scenes. Every command starts with an empty compile cache.
"""

import argparse
import csv
import json

import command
from curve import STORED
from row import Row, apart, main
from sweep import matched_by_fusion
from training import BATCH_SIZE, MODEL, plain_steps

WRN = "--model", MODEL, "--batch-size", BATCH_SIZE
SWEEP = (9 * 3 + 2 * 2) / 3  # in runs with all three views, since a mix of 0 or 1 needs only two
CURVE_STEPS, TAKEN_STEPS = 1000, 30


def train(options, *arguments):
    """The finished command, its `run.json` and its log."""
    folder = options.scratch / str(len(list(options.scratch.iterdir())))
    material = "--objects", options.data / "eth80", "--scenes", options.data / "places"
    data = *material, "--set", "object_scale=0.75", "--set", "graded_p_co=[]"
    finished = command.run(
        *("train", "scene-object", *data, *arguments),
        *("--device", options.device, "--out", folder / "run"),
        environment={"TORCHINDUCTOR_CACHE_DIR": str(folder / "compiled")},
    )
    with (folder / "run" / "log.csv").open() as log:
        entries = list(csv.DictReader(log))
    return finished, json.loads((folder / "run" / "run.json").read_text()), entries


def plain_seconds(objective, steps, options):
    return apart(plain_steps, objective, options.device)[0].seconds * steps


def whole_command(options):
    ours, record, _ = train(options, *WRN, "--steps", options.steps or 500)
    steps, accuracy = record["settings"]["steps"], record["results"]["accuracy"]["val"]
    yield Row(
        f"`train`, {steps} steps of 128, whole command, cold compile cache",
        ours.seconds,
        plain_seconds("erm", steps, options),
        "s",
        3,
        ours.peak,
        f"validation accuracy {accuracy:.1%}; the plain loop is extrapolated",
        equal=accuracy > 2 / len(record["classes"]),  # the steady rows compare the steps themselves
    )


def time_to_accuracy(options):
    stored = json.loads(STORED.read_text())
    goal = stored["accuracy"]["1000"]
    ours, record, _ = train(options, "--set", "select=last")
    same_data = record["data"]["hash"] == stored["hash"]
    warning = "" if same_data else f"; {STORED.name} is of other data, so run bench/curve.py"
    reached = record["results"]["accuracy"]["val"]
    yield Row(
        "time to WRN-16-2's validation accuracy at 1,000 steps",
        ours.seconds,
        plain_seconds("erm", 1000, options),
        "s",
        20,
        ours.peak,
        f"`quick`, whole command: {reached:.1%} against a stored {goal:.1%}; the plain loop is "
        f"extrapolated{warning}",
        equal=same_data and reached >= goal,
    )


def trade_off_curve(options):
    asked = "--method", "fusion", "--steps", TAKEN_STEPS, "--compile"
    ours, _, (*_, before, last) = train(options, *WRN, *asked)
    seconds, steps = (float(last[name]) - float(before[name]) for name in ("seconds", "step"))
    data = {"folder": options.data, "out": options.scratch / "sweep", "development": False}
    (matched, mixes), _ = apart(
        matched_by_fusion, argparse.Namespace(**data, device=options.device)
    )
    yield Row(
        "the whole trade-off curve: one fusion run against the `augment` sweep",
        ours.seconds + (CURVE_STEPS - TAKEN_STEPS) * seconds / steps,
        SWEEP * plain_seconds("augment", CURVE_STEPS, options),
        "s",
        50,
        ours.peak,
        f"WRN-16-2, {CURVE_STEPS:,} steps; both extrapolated, ours from a whole command of "
        f"{TAKEN_STEPS}; with `quick`, the dial matches {matched} of the {mixes} stored mixes",
        equal=matched == mixes,
    )


if __name__ == "__main__":
    parts = {"train": whole_command, "accuracy": time_to_accuracy, "curve": trade_off_curve}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--steps", type=int, help="of `train`")
    main(lambda options: parts[options.part](options), parser)
