"""Time and memory on large inputs, through the command. The baseline is the limit to keep within.

python bench/scale.py many-photos | large-photos | many-classes | large-data
"""

import argparse
import json
from pathlib import Path

import command
from photographs import CLASS_MAP, MODEL, write_photographs
from row import Row, main

SMALL_MODELS = Path(__file__).with_name("small_models.py")
MOST_GIB, MOST_REPORT_MB = 4, 10


def audit(options, model, count, size, *arguments, classes=None):
    """The finished command, its report's MB, and whether every photograph was audited."""
    folder = options.scratch / str(count)
    data, out = write_photographs(options.data, folder / "in", count, size, classes), folder / "out"
    finished = command.run(
        *("audit", model, data, "--out", out, "--device", options.device, *arguments),
        environment={"FIGUREGROUND_CACHE": str(folder / "cache")},
    )
    whole = json.loads((out / "audit.json").read_text())["images"] == count
    return finished, (out / "report.html").stat().st_size / 1e6, whole


def within_limits(work, note, finished, report_mb, whole):
    peak, note = finished.peak, f"{note}; {finished.seconds:.0f} s"
    yield Row(f"{work}: memory", peak, MOST_GIB, "GiB", 1, peak, note, whole)
    yield Row(f"{work}: report", report_mb, MOST_REPORT_MB, "MB", 1, peak, "", whole)


def many_photos(options):
    (few, _, all_few), (many, _, all_many) = (
        audit(options, f"{SMALL_MODELS}:six_classes", count, (128, 96), "--size", 64)
        for count in (2_000, 20_000)
    )
    for name, unit, small, large, most in (
        ("time", "s", few.seconds, many.seconds, 11),
        ("memory", "GiB", few.peak, many.peak, 1.5),
    ):
        note = f"{large / small:.2f} times, against a limit of {most}; a small network at 64 px"
        work = f"audit of 20,000 photographs against 2,000: {name}"
        whole, met = all_few and all_many, large <= most * small
        yield Row(work, large, small, unit, None, many.peak, note, whole, met)


def large_photos(options):
    audited = audit(options, f"timm:{MODEL}", 18, (6240, 4160), "--class-map", CLASS_MAP)
    work = "a 1,000-class model on 26-megapixel photographs"
    yield from within_limits(work, "ResNet-18, 18 photographs", *audited)


def many_classes(options):
    model = f"{SMALL_MODELS}:thousand_classes"
    audited = audit(options, model, 4000, (128, 96), "--size", 64, classes=1000)
    work = "photographs of 1,000 classes"
    yield from within_limits(work, "a small network at 64 px, 4,000 photographs", *audited)


def large_data(options):
    count, side, cap, out = 3000, 512, 2, options.scratch / "run"
    data = write_photographs(options.data, options.scratch / "data", count, (128, 96))
    frames = count * 4 * side**2 / 2**30  # colour and mask
    finished = command.run(
        *("train", data, "--size", side, "--steps", 50, "--batch-size", 16, "--out", out),
        *("--device", options.device),
        environment={"FIGUREGROUND_CACHE_GIB": "0"},
        cap_gib=cap * (options.device == "cpu"),  # CUDA reserves far more than it uses
    )
    used = sum(json.loads((out / "run.json").read_text())["data"]["images"].values())
    note = f"the baseline is the decoded data; allocation capped at {cap} GiB; `quick`, 50 steps"
    work, peak = "training on data larger than memory", finished.peak
    yield Row(work, peak, frames, "GiB", 1, peak, note, equal=used == count)


if __name__ == "__main__":
    parts = {
        part.__name__.replace("_", "-"): part
        for part in (many_photos, large_photos, many_classes, large_data)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    main(lambda options: parts[options.part](options), parser)
