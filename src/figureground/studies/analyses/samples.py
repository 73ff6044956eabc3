"""What the models see: a few images of each test."""

import numpy as np
import torch
from torch.nn.functional import interpolate

from figureground.data.batches import Benchmark, Split
from figureground.report.study_figures import TEXT_SIZE, label, panels
from figureground.report.study_parts import Figure, Section
from figureground.report.wording import short_name
from figureground.studies.analyses.models import BI, OD
from figureground.studies.analyses.pair_samples import pair_figures
from figureground.studies.population import Population

SPLITS = {
    "train": "Training",
    "test": "In distribution (ID)",
    BI: "Background-Invariance (BI)",
    OD: "Object-Disambiguation (OD)",
    "test_unseen": "Scored combinations",
}
MOST_IMAGES, LARGEST_SIDE, LONGEST_NAME = 10, 64, 13


def _strip(split: Split, stretch: bool) -> tuple[np.ndarray, list[int]]:
    """Images side by side, with the classes taking turns, and their labels."""
    classes = split.labels.unique()[:MOST_IMAGES].tolist()
    each = MOST_IMAGES // len(classes)
    members = [(split.labels == label).nonzero().flatten() for label in classes]
    # Rows are often sorted, as by severity, so the middle ones are the typical ones.
    rows = torch.cat([rows[len(rows) // 2 :][:each] for rows in members])
    images = split.batch(rows).images.float().cpu()
    if images.shape[-1] > LARGEST_SIDE:
        images = interpolate(images, LARGEST_SIDE, mode="bilinear", antialias=True)
    if stretch:
        images = (images - images.min()) / (images.max() - images.min()).clamp(min=1e-6)
    framed = torch.nn.functional.pad(images.clamp(0, 1), (1, 1), value=1.0)
    return torch.cat(list(framed), dim=2).permute(1, 2, 0).numpy(), split.labels[rows].tolist()


def _figure(data: str, benchmark: Benchmark) -> Figure:
    splits = {
        title: split for name, title in SPLITS.items() if (split := benchmark.splits.get(name))
    }
    drawing, grid = panels(rows=len(splits), width=8, height=1.3)
    for axes, (title, split) in zip(grid, splits.items(), strict=True):
        pixels, labels = _strip(split, stretch=benchmark.grey)
        axes.imshow(pixels, interpolation="none", extent=(-0.5, len(labels) - 0.5, 0, 1))
        names = [short_name(benchmark.classes[index])[:LONGEST_NAME] for index in labels]
        axes.set_xticks(range(len(labels)), names, fontsize=TEXT_SIZE - 2)
        axes.set_yticks([])
        axes.tick_params(length=0)
        axes.grid(False)
        axes.spines[:].set_visible(False)
        label(axes, title)
    stretched = " Contrast is stretched." * benchmark.grey
    return Figure(f"samples-{data}", f"{data}: images with their labels.{stretched}", drawing)


def analyse(population: Population) -> Section:
    figures = []
    for data, models in population.by("data").items():
        if job := next((row.job for row in models if row.job in population.benchmarks), None):
            benchmark = population.benchmarks[job]
            figures += pair_figures(data, benchmark) or [_figure(data, benchmark)]
    return Section("The data", figures=figures)
