"""A recipe's test objects and test backgrounds, from which the analysis sets are composed."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager

import numpy as np
import torch
from torch import Tensor

from figureground.core.seeds import random_stream
from figureground.imaging.paste import paste, to_float
from figureground.measure.layer_metrics import in_turns
from figureground.measure.viewer import Viewer, default_batch_size, viewing
from figureground.models.layers import find_layers
from figureground.recipes.composed import ComposedSplit
from figureground.recipes.pairing import INVARIANCE
from figureground.recipes.splits import RecipeSplit
from figureground.recipes.synthetic import IRRELEVANT_MEAN, UNIT, ZERO, SyntheticSplit
from figureground.studies.measures import Trained


class HeldOut(ABC):
    """Objects and backgrounds are each numbered from 0."""

    labels: np.ndarray  # by object
    groups: np.ndarray  # by object: the physical thing that it shows
    background_labels: np.ndarray

    @abstractmethod
    def move(self, objects: np.ndarray, backgrounds: np.ndarray) -> Tensor: ...

    @abstractmethod
    def lone_objects(self, objects: np.ndarray) -> Tensor: ...

    @abstractmethod
    def bare_backgrounds(self, backgrounds: np.ndarray) -> Tensor: ...


class _Pictures(HeldOut):
    def __init__(self, split: ComposedSplit) -> None:
        self._split = split
        self._objects, self._scenes = split.object_rows.numpy(), split.scenes.rows["test"]
        self.labels, self.groups = split.labels.numpy(), numbered_groups(split)
        self.background_labels = split.scenes.labels[self._scenes]

    def move(self, objects: np.ndarray, backgrounds: np.ndarray) -> Tensor:
        return paste(*self._cut_outs(objects), self.bare_backgrounds(backgrounds))

    def lone_objects(self, objects: np.ndarray) -> Tensor:
        return torch.mul(*self._cut_outs(objects))

    def bare_backgrounds(self, backgrounds: np.ndarray) -> Tensor:
        split = self._split
        scenes = split.scenes.images.take(torch.from_numpy(self._scenes[backgrounds]), split.device)
        return to_float(scenes).expand(-1, -1, *split.objects.images.shape[1:])

    def _cut_outs(self, objects: np.ndarray) -> tuple[Tensor, Tensor]:
        rows, split = torch.from_numpy(self._objects[objects]), self._split
        images, masks = split.objects.images, split.objects.masks
        return to_float(images.take(rows, split.device)), to_float(masks.take(rows, split.device))


class _Blocks(HeldOut):
    """Swaps hold the irrelevant block at its mean. A block that is left out is zero."""

    def __init__(self, split: SyntheticSplit) -> None:
        self._pixels = split.pixels
        self.labels, self.groups = split.labels.numpy(), np.arange(len(split))
        self.background_labels = split.backgrounds.numpy()

    def move(self, objects: np.ndarray, backgrounds: np.ndarray) -> Tensor:
        shape = len(objects), *self._pixels.shape[1:]
        pixels = self._pixels.new_full(shape, ZERO + UNIT * IRRELEVANT_MEAN)
        pixels[:, 0, 0], pixels[:, 0, 1] = (
            self._pixels[objects, 0, 0],
            self._pixels[backgrounds, 0, 1],
        )
        return pixels.expand(-1, 3, -1, -1)

    def lone_objects(self, objects: np.ndarray) -> Tensor:
        return self._without(objects, 1)

    def bare_backgrounds(self, backgrounds: np.ndarray) -> Tensor:
        return self._without(backgrounds, 0)

    def _without(self, rows: np.ndarray, block: int) -> Tensor:
        pixels = self._pixels[rows]
        pixels[:, :, block] = ZERO
        return pixels.expand(-1, 3, -1, -1)


def find_material(trained: Trained) -> HeldOut | None:
    """None unless the data is a recipe of objects and backgrounds."""
    # This split shows each test object once, and no training setting changes it.
    split = trained.benchmark.splits.get(INVARIANCE)
    if isinstance(split, ComposedSplit):
        return _Pictures(split.to(trained.device))
    return _Blocks(split.to(trained.device)) if isinstance(split, SyntheticSplit) else None


def numbered_groups(split: RecipeSplit) -> np.ndarray:
    return np.unique(split.groups(), return_inverse=True)[1]


def shared_stream(trained: Trained, purpose: str) -> np.random.Generator:
    """Random choices that are the same for every model of one data set."""
    return random_stream(trained.benchmark.settings.get("data_seed", 0), "analysis", purpose)


def evenly(labels: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """`count` rows, shared evenly among the classes. None recurs until all have been used."""
    return np.resize(in_turns(labels, random), count)


def viewing_taps(trained: Trained, taps: slice = slice(None)) -> AbstractContextManager[Viewer]:
    classifier, device = trained.classifier, trained.device
    # A quarter of the usual batch leaves room for the full protocol's thousand wide centres.
    side = classifier.size * (2 if trained.scale == "paper" else 1)
    layers = find_layers(classifier)[taps]
    return viewing(classifier, layers, device, default_batch_size(side, device))
