"""How near automatic masks come to true ones, what they cost, and how far they move an audit.

    python bench/masks.py PHOTOS [--prompt box] [--class-map FILE] [--generator 3] [--device cpu]

PHOTOS has `images/<class>` and `masks/<class>`. The settings were chosen on every third image of
the Caltech and pet sets, so the rest are reported apart. Set FIGUREGROUND_CACHE to a folder to keep
the masks between runs; the time then means nothing once they are all there.
"""

import argparse
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.stats import spearmanr

import figureground
from figureground.core.devices import choose_device
from figureground.masking.makers import Picture
from figureground.masking.masked import make_masks, scores_of
from figureground.masking.proposals import BestProposal
from figureground.masking.regions import filled_box, iou
from figureground.workflows.automatic_masks import outliner

MODEL = "timm:resnet18.a1_in1k"


def smudged(mask):
    """As if painted with a broad brush: no detail, and a margin."""
    return ndimage.gaussian_filter(mask.astype(float), 0.08 * np.sqrt(mask.sum())) > 0.2


PROMPTS = {"none": lambda mask: None, "box": filled_box, "rough": smudged}


def prompted(data, prompt):
    def read(record):
        example = data.read(record)
        return replace(example, mask=prompt(example.mask), others=None)

    return replace(data, read=read, has_masks=False)


def overlaps(made, true):
    """IoU with an undecided band counted as background, and with that band left out."""
    mask = np.zeros_like(true.mask) if made.mask is None else made.mask
    decided = mask if true.others is None else mask & ~true.others
    return iou(mask, true.mask), iou(decided, true.mask)


def report_overlap(made, truth):
    strict, lenient = np.array([overlaps(*pair) for pair in zip(made, truth, strict=True)]).T
    scores = [score for _, score in scores_of(made)]
    quality, doubtful = np.array([(score.quality, score.doubtful) for score in scores]).T
    third = np.arange(len(truth)) % 3 == 0
    for name, rows in ("all", third | ~third), ("every third", third), ("the rest", ~third):
        error = strict[rows].std(ddof=1) / np.sqrt(rows.sum())
        flagged = strict[rows & (doubtful > 0)]
        print(
            f"{name}: {rows.sum()} images, IoU {strict[rows].mean():.3f} ± {error:.3f} "
            f"({lenient[rows].mean():.3f} without any band), rank correlation with quality "
            f"{spearmanr(quality[rows], strict[rows]).statistic:.2f}, {len(flagged)} doubtful"
            + (f" with IoU {flagged.mean():.3f}" if len(flagged) else "")
        )
    bad = strict < 0.5
    print(f"IoU under 0.5: {bad.sum()} images, of which {doubtful[bad].sum():.0f} are doubtful")


def with_half_band(data):
    """A trimap's outline lies within its band: give each pixel of it to the nearer side."""

    def read(record):
        example = data.read(record)
        ground = ~(example.mask | example.others)
        nearer = ndimage.distance_transform_edt(~example.mask) <= ndimage.distance_transform_edt(
            ~ground
        )
        return replace(example, mask=nearer, others=example.others & ~nearer)

    return replace(data, read=read)


def report_reliance(kinds, class_map, device, seeds):
    for name, data in kinds.items():
        audits = [
            figureground.audit(
                MODEL, data, class_map=class_map, seed=seed, device=device, images=False
            )
            for seed in range(seeds)
        ]
        for kind in "background", "flips":
            points = [100 * audit.reliance[kind].value for audit in audits]
            print(
                f"{name} masks, {kind}: {np.mean(points):.1f} points, by seed {np.round(points, 1)}"
            )
        print(f"{name} masks, causes of the verdicts: {[audit.cause for audit in audits]}")


def report_generator(made, truth, count, device):
    """SAM's automatic generator, which is even told the true mask to choose by."""
    generator, rows = BestProposal(choose_device(device)), range(1, len(truth), len(truth) // count)
    pictures = [Picture(truth[row].image, truth[row].mask) for row in rows[:count]]
    BestProposal(choose_device(device), points=2)(pictures[:1])  # downloads and warms up
    start = time.perf_counter()
    best = [outline.quality for outline in generator(pictures)]
    seconds = (time.perf_counter() - start) / count
    ours = [overlaps(made[row], truth[row])[0] for row in rows[:count]]
    print(f"generator: {seconds:.1f} s an image, IoU {np.mean(best):.3f}; ours {np.mean(ours):.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--prompt", choices=PROMPTS, default="none", help="made from true masks")
    parser.add_argument("--every", type=int, default=1, help="take every Nth image")
    parser.add_argument("--class-map", help=f"also audit {MODEL} with both kinds of mask")
    parser.add_argument("--generator", type=int, default=0, metavar="IMAGES")
    parser.add_argument("--seeds", type=int, default=3, help="of those audits")
    parser.add_argument("--device")
    options = parser.parse_args()
    truth = figureground.load_data(options.photos / "images", masks=options.photos / "masks")
    truth = truth[:: options.every]

    maker = outliner(options.device)
    maker([Picture(truth[0].image)])  # loads the networks
    start, busy = time.perf_counter(), time.process_time()
    made = make_masks(prompted(truth, PROMPTS[options.prompt]), maker)
    seconds, busy = time.perf_counter() - start, time.process_time() - busy
    print(f"{seconds / len(made):.3f} s an image ({busy / len(made):.3f} s of CPU)")
    report_overlap(made, truth)
    if options.class_map:
        kinds = {"true": truth, "automatic": made}
        if all(example.others is not None for example in truth):
            kinds["half-band"] = with_half_band(truth)
        report_reliance(kinds, options.class_map, options.device, options.seeds)
    if options.generator:
        report_generator(made, truth, options.generator, options.device)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ.setdefault("FIGUREGROUND_CACHE", empty)
        main()
