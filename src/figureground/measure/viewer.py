"""Showing images to a model, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from figureground.models.classifier import Classifier, evaluating
from figureground.models.taps import Taps

# Pixels a batch. A CPU is fastest while activations stay in its cache; a GPU wants far more.
CPU_PIXELS = 8 * 224**2
GPU_PIXELS = 128 * 224**2
EDITED_TOGETHER = 16


def default_batch_size(size: int, device: torch.device) -> int:
    pixels = CPU_PIXELS if device.type == "cpu" else GPU_PIXELS
    return min(max(pixels // size**2, 1), 1024)


@dataclass(frozen=True)
class Viewer:
    taps: Taps
    batch_size: int
    device: torch.device

    @property
    def classifier(self) -> Classifier:
        return self.taps.classifier

    @property
    def layers(self) -> list[str]:
        return self.taps.layers

    def chunks(self, rows: np.ndarray, images_each: int = 1) -> Iterator[np.ndarray]:
        """`rows` in runs that are worth editing together."""
        step = max(1, max(self.batch_size, EDITED_TOGETHER) // images_each)
        return (rows[start : start + step] for start in range(0, len(rows), step))

    def logits(self, images: Tensor) -> Tensor:
        return torch.cat([self.classifier(batch) for batch in images.split(self.batch_size)])

    def features(
        self, images: Tensor, reduce: Callable[[Tensor], Tensor] = lambda features: features
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Logits, and each layer's features after `reduce`."""
        seen = [
            (logits, {layer: reduce(features[layer]) for layer in self.layers})
            for logits, features in map(self.taps, images.split(self.batch_size))
        ]
        if len(seen) == 1:
            return seen[0]
        joined = {layer: torch.cat([part[layer] for _, part in seen]) for layer in self.layers}
        return torch.cat([logits for logits, _ in seen]), joined


@contextmanager
def viewing(
    classifier: Classifier,
    layers: Sequence[str],
    device: str | torch.device | None,
    batch_size: int | None = None,
) -> Iterator[Viewer]:
    with evaluating(classifier, device) as place:
        batch_size = batch_size or default_batch_size(classifier.size, place)
        yield Viewer(Taps(classifier, layers), batch_size, place)
