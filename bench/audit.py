"""What a whole `figureground audit` command costs, the first time and the second.

python bench/audit.py first [--images 400]
python bench/audit.py second [--images 24]
"""

import argparse
import csv
import json

import command
from photographs import CLASS_MAP, MODEL, write_photographs
from row import Row, apart, clock, main

SIZE = 500, 375  # ImageNet's commonest
MOST_PASSES = 15
OTHER_MODEL = "resnet50.a1_in1k"


def plain_pass(folder, device):
    """Ordinary timm code. Only its loop is timed, not its start-up."""
    import timm
    import torch
    import torchvision

    model = timm.create_model(MODEL, pretrained=True).eval().to(device)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    images = torchvision.datasets.ImageFolder(folder / "images", transform)
    with torch.no_grad():
        model(images[0][0][None].to(device))
        start, chances = clock(), []
        for batch, _ in torch.utils.data.DataLoader(images, batch_size=32):
            chances += model(batch.to(device)).softmax(1).cpu()
        seconds = clock() - start
    files = (path.removeprefix(f"{folder}/") for path, _ in images.samples)
    return seconds, {file: row.tolist() for file, row in zip(files, chances, strict=True)}


def audit(model, data, out, options, *arguments, **running):
    asked = f"timm:{model}", data, "--class-map", CLASS_MAP, "--device", options.device
    finished = command.run("audit", *asked, "--out", out, *arguments, **running)
    return finished, json.loads((out / "audit.json").read_text())


def first(options):
    count, out = options.images or 400, options.scratch / "audit"
    data = write_photographs(options.data, options.scratch / "data", count, SIZE)
    (plain, chances), _ = apart(plain_pass, data, options.device)
    ours, result = audit(MODEL, data, out, options)
    right = {
        label: [int(output.split(":")[0]) for output in outputs]
        for label, outputs in result["settings"]["label_outputs"].items()
    }
    with (out / "images.csv").open(encoding="utf-8-sig") as file:
        gaps = [
            float(row["original_confidence"])
            - sum(chances[row["file"]][output] for output in right[row["label"]])
            for row in csv.DictReader(file)
        ]
    yield Row(
        "default audit of ResNet-18 at 224 px, whole command",
        ours.seconds,
        plain,
        "s",
        None,
        ours.peak,
        f"{ours.seconds / plain:.1f} plain fp32 passes, against a limit of {MOST_PASSES}; "
        f"{count} photographs, empty cache",
        equal=len(gaps) == count and max(map(abs, gaps)) < 0.01,
        met=ours.seconds <= MOST_PASSES * plain,
    )


def second(options):
    count, scratch = options.images or 24, options.scratch
    data = write_photographs(options.data, scratch / "data", count, SIZE) / "images"
    (before, old), (after, new) = (
        audit(model, data, scratch / model, options, "--masks", "auto", count=True)
        for model in (MODEL, OTHER_MODEL)
    )
    made = (", ".join(f"{n} {name}" for name, n in run.counts.items()) for run in (after, before))
    yield Row(
        "a second audit of the same data with another model",
        after.seconds,
        before.seconds,
        "s",
        None,
        after.peak,
        "{} (the first: {}); ResNet-50 after ResNet-18, automatic masks".format(*made),
        equal=(old["edits"], old["settings"]["data_sha256"])
        == (new["edits"], new["settings"]["data_sha256"]),
        met=all(before.counts.values()) and not any(after.counts.values()),
    )


if __name__ == "__main__":
    parts = {"first": first, "second": second}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--images", type=int)
    main(lambda options: parts[options.part](options), parser)
