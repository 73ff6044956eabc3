"""An image of each pair of an attribute and an object, in training and in the test."""

from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate

from figureground.data.batches import Benchmark
from figureground.report.study_figures import TEXT_SIZE, label, panels
from figureground.report.study_parts import Figure
from figureground.report.wording import short_name

MOST_CLASSES, SIDE, GAP, LONGEST_NAME = 10, 48, 2, 13
SPLITS = {"train": "Training", "test": "Test"}


def _sheet(split: Any, objects: int, attributes: int) -> np.ndarray:
    """A row an object and a column an attribute; white where the split lacks the pair."""
    sheet = torch.ones(objects, SIDE + GAP, attributes, SIDE + GAP, 3)
    for thing, attribute in np.ndindex(objects, attributes):
        rows = ((split.labels == thing) & (split.attributes == attribute)).nonzero()[:1, 0]
        if len(rows):
            images = split.batch(rows).images.float().cpu()
            small = interpolate(images, SIDE, mode="bilinear", antialias=True)
            sheet[thing, :SIDE, attribute, :SIDE] = small[0].permute(1, 2, 0).clamp(0, 1)
    return sheet.flatten(2, 3).flatten(0, 1).numpy()


def _figure(name: str, caption: str, data: Benchmark, splits: dict[str, str]) -> Figure:
    objects, attributes = (
        [short_name(each)[:LONGEST_NAME] for each in names[:MOST_CLASSES]]
        for names in (data.classes, data.attributes)
    )
    drawing, grid = panels(len(splits), width=4.2, height=4.5)
    for axes, (split, title) in zip(grid, splits.items(), strict=True):
        sheet = _sheet(data.splits[split], len(objects), len(attributes))
        extent = -0.5, len(attributes) - 0.5, len(objects) - 0.5, -0.5
        axes.imshow(sheet, interpolation="none", extent=extent)
        axes.set_xticks(range(len(attributes)), attributes, rotation=90, fontsize=TEXT_SIZE - 1)
        axes.set_yticks(range(len(objects)), objects, fontsize=TEXT_SIZE - 1)
        axes.tick_params(length=0)
        axes.grid(False)
        axes.spines[:].set_visible(False)
        label(axes, title)
    return Figure(name, caption, drawing)


def pair_figures(data: str, benchmark: Benchmark) -> list[Figure]:
    """None for data without attributes."""
    if not benchmark.attributes:
        return []
    splits = {name: title for name, title in SPLITS.items() if name in benchmark.splits}
    return [_figure(f"samples-{data}", f"{data}: one image of each pair.", benchmark, splits)]
