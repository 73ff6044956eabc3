"""`synthetic`: 100 Gaussian inputs, laid out as a 10×10 grey picture.

The top row is the causal block, the second the spurious block, and the rest is irrelevant.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from figureground.core.seeds import random_stream
from figureground.data.batches import Benchmark
from figureground.recipes.material import digest_of
from figureground.recipes.pairing import (
    DISAMBIGUATION,
    PARTS,
    Plan,
    draw_backgrounds,
    plan_splits,
)
from figureground.recipes.settings import RecipeSettings
from figureground.recipes.splits import RecipeSplit

SIDE = 10
USUAL_BACKGROUNDS = {"low": "dark", "high": "bright"}
BLOCK_MEANS = np.array([0.2, 0.8])
IRRELEVANT_MEAN = 0.5
SPREAD = 0.2
DISAMBIGUATION_NOISE = 1.5
SAMPLES = 1000
ZERO, UNIT = 0.45, 0.1  # an input x is the pixel ZERO + UNIT · x


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SyntheticSplit(RecipeSplit):
    name: str
    pixels: Tensor  # float N×1×10×10

    def to(self, device: torch.device) -> Self:
        return replace(super().to(device), pixels=self.pixels.to(device))

    def _compose(self, rows: Tensor, with_masks: bool) -> tuple[Tensor, Tensor]:
        pixels = self.pixels[rows]
        masks = torch.zeros_like(pixels)
        masks[:, :, 0] = 1
        return pixels.repeat(1, 3, 1, 1), masks

    def bare_backgrounds(self, rows: Tensor) -> Tensor:
        images, masks = self._compose(rows, with_masks=True)
        return images.masked_fill(masks.bool(), ZERO)

    def groups(self) -> list[str]:
        return [f"{self.name}-{row}" for row in range(len(self))]


def _sample(name: str, plan: Plan, settings: RecipeSettings) -> SyntheticSplit:
    random = random_stream(settings.data_seed, "synthetic", name)
    count = SAMPLES * len(plan.forced)
    if name == "train" and settings.train_size:
        count = settings.train_size
    environments = np.arange(count) * len(plan.forced) // count
    labels = random.integers(0, 2, count)
    backgrounds = draw_backgrounds(labels, np.array(plan.forced)[environments], 2, random)
    means = np.full((count, SIDE), IRRELEVANT_MEAN)
    means[:, 0], means[:, 1] = BLOCK_MEANS[labels], BLOCK_MEANS[backgrounds]
    inputs = random.normal(means[..., None], SPREAD, (count, SIDE, SIDE))
    noises = {**dict.fromkeys(PARTS, settings.noise), DISAMBIGUATION: DISAMBIGUATION_NOISE}
    inputs[:, 0] += random.normal(0, noises.get(name, 0), (count, SIDE))
    return SyntheticSplit(
        name=name,
        pixels=torch.from_numpy(ZERO + UNIT * inputs[:, None]).clamp(0, 1).float(),
        labels=torch.from_numpy(labels),
        backgrounds=torch.from_numpy(backgrounds),
        environments=torch.from_numpy(environments),
    )


def synthetic_benchmark(name: str, settings: RecipeSettings) -> Benchmark:
    plans = plan_splits(settings, len(USUAL_BACKGROUNDS))
    splits = [_sample(split, plan, settings) for split, plan in plans.items()]
    tables = (table for split in splits for table in (split.pixels, split.labels))
    return Benchmark(
        name=name,
        classes=list(USUAL_BACKGROUNDS),
        size=SIDE,
        splits={split.name: split for split in splits},
        has_masks=True,
        digest=digest_of(list(plans), *tables),
        usual_backgrounds=dict(USUAL_BACKGROUNDS),
        grey=True,
        mean=ZERO,
        std=UNIT,
    )
