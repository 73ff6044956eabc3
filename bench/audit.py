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
    (before, old), (after, new), (reframed, _) = (
        audit(model, data, scratch / str(place), options, "--masks", "auto", *size, count=True)
        for place, (model, *size) in enumerate([[MODEL], [OTHER_MODEL], [MODEL, "--size", 192]])
    )

    def row(work, run, models, equal):
        made = (", ".join(f"{n} {what}" for what, n in x.counts.items()) for x in (run, before))
        note = "{} (the first: {}); {}, automatic masks".format(*made, models)
        met = all(before.counts.values()) and not any(run.counts.values())
        return Row(work, run.seconds, before.seconds, "s", None, run.peak, note, equal, met)

    first_edits, edits = ((x["edits"], x["settings"]["data_sha256"]) for x in (old, new))
    work = "a second audit of the same data with another model"
    yield row(work, after, "ResNet-50 after ResNet-18", edits == first_edits)
    yield row(f"{work}, of another input size", reframed, "192 px after 224", True)


if __name__ == "__main__":
    parts = {"first": first, "second": second}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--images", type=int)
    main(lambda options: parts[options.part](options), parser)
