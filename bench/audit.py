"""What a whole `figureground audit` command costs, in plain fp32 passes over the same images.

    python bench/audit.py PHOTOS [--images 2000] [--model resnet18.a1_in1k] [--device cpu]

PHOTOS has `images/<class>` and `masks/<class>`, and is repeated to reach `--images`. The plain
pass is ordinary timm code in a process of its own; only its loop is timed, not its start-up.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

PLAIN_PASS = """
import sys, time, timm, torch, torchvision
name, folder, device = sys.argv[1:]
model = timm.create_model(name, pretrained=True).eval().to(device)
transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
images = torchvision.datasets.ImageFolder(folder, transform)
with torch.no_grad():
    model(images[0][0][None].to(device))
    start, forward = time.perf_counter(), 0
    for batch, _ in torch.utils.data.DataLoader(images, batch_size=32):
        before = time.perf_counter()
        model(batch.to(device)).argmax(1).cpu()
        forward += time.perf_counter() - before
print(time.perf_counter() - start, forward)
"""


def repeat(photos, count, folder):
    files = sorted((photos / "images").glob("*/*"), key=lambda file: file.name)
    for number, image in enumerate(islice(cycle(files), count)):
        mask = photos / "masks" / image.parent.name / f"{image.stem}.png"
        for kind, file in ("images", image), ("masks", mask):
            link = folder / kind / image.parent.name / f"{number}{file.suffix}"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file.resolve())


def timed(command):
    """Seconds and peak GiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The audit failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--images", type=int, nargs="+", default=[201, 2010])
    parser.add_argument("--model", default="resnet18.a1_in1k")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    class_map = Path(__file__).parents[1] / "examples" / "caltech-animals.csv"

    print("| Images | Plain pass, s | Audit, s | Passes | Forward-only passes | Peak GiB |")
    print("|---|---|---|---|---|---|")
    for count in options.images:
        with tempfile.TemporaryDirectory() as scratch:
            data = Path(scratch, "data")
            repeat(options.photos, count, data)
            plain = [sys.executable, "-c", PLAIN_PASS, options.model, data / "images"]
            whole, forward = map(float, subprocess.check_output([*plain, options.device]).split())
            command = [sys.executable, "-m", "figureground", "audit", f"timm:{options.model}", data]
            command += ["--class-map", class_map, "--device", options.device]
            seconds, peak = timed([*command, "--out", Path(scratch, "out")])
        print(
            f"| {count:,} | {whole:.1f} | {seconds:.1f} | {seconds / whole:.1f} "
            f"| {seconds / forward:.1f} | {peak:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
