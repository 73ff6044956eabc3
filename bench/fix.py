"""Default `fix` on a ResNet-18 whose head was fitted on biased ETH-80 objects in Places scenes.

    python bench/fix.py DATA WORK [--development] [--seeds 3] [--dfr] [--head-c 1] [-- OPTIONS]

DATA holds `eth80` and `places`, and OPTIONS go to `fix`. Finished seeds are kept in WORK. The fixed
models are scored on unseen objects and scenes, which `fix` is never given. `--dfr` gives
`fix` each image's scene class, and adds the figures of its own audit for every control.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import eth_places
import numpy as np
import timm
import torch
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression

import figureground

NAME = "resnet18.a1_in1k"
FRAME = {"size": eth_places.SIZE, "crop": 1}
TESTS = "background_invariance", "object_disambiguation"


@torch.no_grad()
def fit_biased_head(training, checkpoint, c):
    network = timm.create_model(NAME, pretrained=True, num_classes=0).eval()
    mean, std = (torch.tensor(network.pretrained_cfg[k]).view(3, 1, 1) for k in ("mean", "std"))
    features = torch.cat([network((x - mean) / std) for x in training.tensor("cpu").split(128)])
    head = LogisticRegression(C=c, max_iter=1000).fit(features.numpy(), training.labels)
    fitted = {"fc.weight": head.coef_, "fc.bias": head.intercept_}
    fitted = {name: torch.tensor(value).float().contiguous() for name, value in fitted.items()}
    save_file(network.state_dict() | fitted, checkpoint)


@torch.no_grad()
def score(model, data):
    scores = {}
    for name in TESTS:
        test = getattr(data, name)
        answers = torch.cat([model(x).argmax(1) for x in test.tensor("cpu").split(128)])
        right = answers.numpy() == test.labels
        scores[name] = 100 * right.mean()
        if test.corruptions is not None:
            unlike_fading = ~np.isin(test.corruptions, ["fog", "frost"])
            scores["without_fog_and_frost"] = 100 * right[unlike_fading].mean()
    return scores


def write_table(data, folder):
    lines = ["path,label,mask,background"]
    pairs = zip(data.training.labels, data.training.scenes, strict=True)
    for number, (label, scene) in enumerate(pairs):
        file = f"{data.classes[label]}/{number}.png"
        lines.append(f"images/{file},{data.classes[label]},masks/{file},scene {scene}")
    (folder / "labelled.csv").write_text("\n".join(lines))
    return folder / "labelled.csv"


def own_audit(out):
    summary = json.loads((out / "fix.json").read_text())
    models = {name: summary[name] for name in ("before", "after")} | summary["controls"]
    return {
        f"own audit, {name}, {test}": 100 * model["figures"][test]["value"]
        for name, model in models.items()
        for test in (*TESTS, "original")
    }


def run_fix(checkpoint, source, out, seed, options):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.monotonic(), usage.ru_utime + usage.ru_stime])

    command = [sys.executable, "-m", "figureground", "fix", f"timm:{NAME}", *source]
    command += ["--weights", checkpoint, "--out", out]
    command += [f"--{name}={value}" for name, value in {**FRAME, "seed": seed}.items()]
    start = used()
    subprocess.run([*command, "--device", "cpu", *options], check=True)
    return dict(zip(("seconds", "cpu_seconds"), (used() - start).tolist(), strict=True))


def kept(file, measure):
    if not file.exists():
        file.write_text(json.dumps(measure()))
    return json.loads(file.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--dfr", action="store_true")
    parser.add_argument("--head-c", type=float, default=1.0, help="C of the biased head")
    given, options = parser.parse_known_args()
    options = [word for word in options if word != "--"]
    work = given.work / f"{'development' if given.development else 'test'}-c{given.head_c:g}"
    data, checkpoint = eth_places.build(given.data, given.development), work / "biased.safetensors"
    if not checkpoint.exists():
        data.write_training_folders(work)
        fit_biased_head(data.training, checkpoint, given.head_c)

    def original():
        return score(figureground.load_model(f"timm:{NAME}", weights=checkpoint, **FRAME), data)

    before, runs = kept(work / "before.json", original), []
    folders = [work / "images", "--masks", work / "masks"]
    source = [write_table(data, work)] if given.dfr else folders
    for seed in range(given.seeds):
        name = "".join([f"seed{seed}", "-dfr" * given.dfr, *options])

        def repaired(seed=seed, out=work / name):
            cost = run_fix(checkpoint, source, out, seed, options)
            model = figureground.load_model(out)
            audited = own_audit(out) if given.dfr else {}
            return score(model, data) | {"context": model.context} | cost | audited

        runs.append(kept(work / f"{name}.json", repaired))
    for name in runs[0]:
        values = [run[name] for run in runs]
        spread = f" ± {np.std(values, ddof=1):.2f}" if len(values) > 1 else ""
        was = f"{before[name]:.1f} -> " if name in before else ""
        print(f"{name}: {was}{np.mean(values):.2f}{spread}")


if __name__ == "__main__":
    main()
