"""Targets and sources whose features are planted, so that no backbone has to run.

An image is the one-hot codes of its factors plus noise, and the view "planted" flattens it.
"""

from dataclasses import dataclass

import pytest
import torch
from torch.nn.functional import one_hot, pad

from figureground.data.batches import Batch, Benchmark
from figureground.data.preprocess import Preprocess
from figureground.methods import METHODS
from figureground.methods.pairs import PairMethod
from figureground.models.networks import pair_heads
from figureground.models.networks.backbone import Sight
from figureground.models.networks.views import VIEWS
from figureground.models.networks.word_heads import CGEHeads
from figureground.training.run import run_job
from figureground.workflows import train_pairs
from figureground.workflows.train import plan_training

CLASSES, SIZE = 4, 8
FACTORS = ["shape", "hue", "lightness", "texture", "background"]
PAIR_METHODS = [name for name, kind in METHODS.items() if issubclass(kind, PairMethod)]
IMAGE_METHODS = [name for name in METHODS if name not in PAIR_METHODS]
TINY = {"model": "timm:test_resnet", "pretrained": False, "input_size": 16, "precision": "fp32"}
SHORT = TINY | {"steps": 60, "batch_size": 32, "validations": 3, "lr": 5e-3}


@dataclass(frozen=True)
class PlantedSplit:
    factors: dict
    images: torch.Tensor

    labels = property(lambda self: self.factors["shape"])
    attributes = property(lambda self: self.factors["hue"])
    environments = property(lambda self: torch.zeros_like(self.labels))

    def __len__(self):
        return len(self.images)

    def to(self, device):
        return PlantedSplit(self.factors, self.images.to(device))

    def batch(self, rows, with_masks=False):
        labels = self.labels[rows].to(self.images.device)
        return Batch(self.images[rows], None, labels, labels)


def planted_split(count, seed, shifts=None):
    """The hue is the shape plus one of `shifts`, or else independent of it."""
    generator = torch.Generator().manual_seed(seed)
    labels = torch.randint(CLASSES, (count, len(FACTORS)), generator=generator)
    if shifts is not None:
        labels[:, 1] = (labels[:, 0] + torch.tensor(shifts).repeat(count)[:count]) % CLASSES
    # Hue is the louder cue, as it is in pictures.
    loudness = torch.tensor([0.4, 0.9, 0.5, 0.5, 0.5])[:, None]
    codes = (one_hot(labels, CLASSES) * loudness).flatten(1)
    codes += 0.1 * torch.rand(codes.shape, generator=generator)
    images = pad(codes, (0, 3 * SIZE**2 - codes.shape[1])).view(count, 3, SIZE, SIZE)
    return PlantedSplit(dict(zip(FACTORS, labels.T, strict=True)), images)


def _benchmark(name, splits):
    names = {factor: [f"{factor}{n}" for n in range(CLASSES)] for factor in FACTORS}
    return Benchmark(
        name, names["shape"], SIZE, splits, False, name, attributes=names["hue"], factors=names
    )


def planted_target(shifts=(0,), seed=0, **splits):
    usual = {"train": planted_split(200, seed, shifts), "val": planted_split(64, 1, shifts)}
    name = f"target {shifts} {seed} {list(splits)}"
    return _benchmark(name, usual | {"test": planted_split(200, 2)} | splits)


def planted_source(settings):
    seed = 10 + settings.source_seed
    splits = {"train": planted_split(600, seed), "val": planted_split(100, seed + 100)}
    return _benchmark(f"source {seed}", splits)


def _flattened(images, generator):
    return 3 * images.flatten(1)[:, : CLASSES * len(FACTORS)]


@pytest.fixture
def plan(monkeypatch):
    """Plans a short job on planted features, with narrow hidden layers."""
    monkeypatch.setitem(VIEWS, "planted", _flattened)
    for name in PAIR_METHODS:
        monkeypatch.setattr(METHODS[name].Settings, "sights", lambda _: (Sight(view="planted"),))
    monkeypatch.setattr(train_pairs, "build_source", planted_source)
    monkeypatch.setattr(pair_heads, "WIDE", 32)
    monkeypatch.setattr(CGEHeads, "HIDDEN", 64)

    def planned(method, target=None, device="cpu", **options):
        if "word_vectors" in METHODS[method].Settings.model_fields:
            options.setdefault("word_vectors", "random")
        options = SHORT | options | {"method": method}
        return plan_training(target or planted_target(), options, torch.device(device))[0]

    return planned


def run(job, folder):
    return run_job(job, Preprocess(SIZE), folder)
