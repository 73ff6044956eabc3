"""A frozen network's features of whole splits, computed once and kept on disk."""

from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from figureground.core.cache import key_of
from figureground.core.devices import has_bf16
from figureground.core.errors import InputError
from figureground.core.progress import progress
from figureground.core.seeds import derive_seed
from figureground.data.batches import Benchmark, Split
from figureground.data.feature_split import FeatureSplit
from figureground.models.classifier import Classifier
from figureground.models.networks.backbone import Sight
from figureground.models.networks.frozen import FrozenNetwork
from figureground.models.networks.views import VIEWS
from figureground.models.run_folder import RunRecord
from figureground.models.tensor_cache import cached

ROWS_A_DRAW = 128  # fixed, since a view's random draws depend on it
PIXELS_AT_ONCE = {"cpu": 2**19, "cuda": 2**23}  # on a CPU, activations then stay in its cache
SAMPLED_ROWS = 8


class FeatureReader:
    """Splits come back as the backbone gave them, before `network.standardised`."""

    def __init__(self, network: FrozenNetwork, device: torch.device, bf16: bool) -> None:
        self.network, self.device, self.bf16 = network, device, bf16
        backbone = network.backbone
        framing = backbone.name, backbone.size, backbone.side, backbone.mean, backbone.std
        self._digest = key_of(*framing, device.type, bf16, *backbone.state_dict().values())

    def target(self, benchmark: Benchmark, name: str) -> FeatureSplit:
        split: Any = benchmark.splits[name]
        return self._read(benchmark, name, split.labels, split.attributes)

    def source(self, source: Benchmark, name: str) -> FeatureSplit:
        """Its attributes are the network's factors, and its label is the first of them."""
        split: Any = source.splits[name]
        factors = torch.stack([split.factors[key] for key in self.network.architecture.factors], 1)
        return self._read(source, name, factors[:, 0], factors)

    def _read(self, data: Benchmark, name: str, labels: Tensor, attributes: Tensor) -> FeatureSplit:
        """In training, each random draw of an image is a row of its own."""
        sights = self.network.architecture.sights
        counts = [sight.draws if name == "train" else 0 for sight in sights]
        laps = max(1, *counts)
        columns = []
        for sight, count in zip(sights, counts, strict=True):
            draws = [self._features(data, name, sight, draw) for draw in range(count) or [None]]
            columns.append(torch.cat([draws[lap % len(draws)] for lap in range(laps)]))
        features = torch.cat(columns, 1).to(self.device, torch.float32)
        return FeatureSplit(features, labels.repeat(laps), torch.cat([attributes] * laps))

    def _features(self, data: Benchmark, name: str, sight: Sight, draw: int | None) -> Tensor:
        split = data.splits[name]
        pixels = getattr(split, "digest", None) or (data.digest, name)
        # A sample of what the backbone would see notices any change to a renderer or a view.
        rows = torch.linspace(0, len(split) - 1, SAMPLED_ROWS).long()
        sample = _viewed(split, rows, sight, draw).mul(255).round()
        inputs = self._digest, pixels, len(split), sight.model_dump(exclude={"draws"}), draw, sample
        task = f"Reading {data.name} ({name}), once"
        make = partial(self._compute, split, sight, draw, task)
        return cached("features", inputs, make)["features"]

    @torch.no_grad()
    def _compute(
        self, split: Split, sight: Sight, draw: int | None, task: str, _: Path
    ) -> dict[str, Tensor]:
        backbone = self.network.backbone.accelerated(sight, self.device, self.bf16)
        at_once = PIXELS_AT_ONCE.get(self.device.type, PIXELS_AT_ONCE["cuda"]) // backbone.size**2
        # Filled in place: small results kept among large activations would fragment the heap.
        trial = backbone.trial(sight)
        features = torch.empty(len(split), trial.shape[1], dtype=trial.dtype)
        split, done = split.to(self.device), 0
        with progress(task, len(split)) as advance:
            for rows in torch.arange(len(split)).split(ROWS_A_DRAW):
                images = _viewed(split, rows, sight, draw)
                for batch in images.chunk(-(-len(rows) // max(1, at_once)), int(images.ndim == 5)):
                    part = backbone(batch, sight)
                    features[done : done + len(part)] = part
                    done += len(part)
                advance(len(rows))
        if not features.isfinite().all():
            raise InputError(f"{backbone.name} gave NaN or infinite values. Try --precision fp32.")
        return {"features": features}


def reader_of(model: Classifier, run: RunRecord, device: torch.device) -> FeatureReader | None:
    """It finds the features that the run was trained on. None if no backbone was frozen."""
    if not isinstance(model.network, FrozenNetwork):
        return None
    return FeatureReader(model.network, device, run.execution["bf16"] and has_bf16(device))


def _viewed(split: Split, rows: Tensor, sight: Sight, draw: int | None) -> Tensor:
    # The run's seed plays no part, so that every run shares these features.
    seed = derive_seed(0, "view", draw, int(rows[0]))
    generator = None if draw is None else torch.Generator().manual_seed(seed)
    return VIEWS[sight.view](split.batch(rows).images, generator)
