"""Training heads on a frozen backbone: cached features go through the one loop."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from figureground.data.batches import Benchmark, Split
from figureground.data.feature_split import FeatureSplit
from figureground.measure.compositional import Choices, pairs_in
from figureground.methods.factorsrc import SourceLosses, SourceOnly
from figureground.models.features import FeatureReader
from figureground.models.networks.frozen import FrozenArchitecture, FrozenNetwork
from figureground.models.networks.pair_heads import FactorHeads
from figureground.models.tensor_cache import cached
from figureground.training.isolation import isolated, reseed
from figureground.training.loop import Job, Outcome, fit
from figureground.training.speed import uses_bf16
from figureground.training.trainer import Part

FITTED = "train", "val"
# Of the mean variance. Without it, a feature that the source hardly moves would swamp a target.
VARIANCE_FLOOR = 0.1


@dataclass(frozen=True, kw_only=True)
class _PartJob(Job):
    part: Part

    @property
    def trained(self) -> Part:
        return self.part


def _fit_part(
    job: Job, build: Callable[[], nn.Module], splits: dict[str, Any], folder: Path
) -> Outcome:
    on_features = replace(job, benchmark=replace(job.benchmark, splits=splits))
    return fit(_PartJob(**vars(on_features), part=Part(build)), folder)


def fit_frozen(job: Job, folder: Path) -> Outcome:
    architecture, data, settings = job.architecture, job.benchmark, job.method_settings
    assert isinstance(architecture, FrozenArchitecture)
    with isolated(job.device):
        reseed(job.device, job.settings.seed, "backbone")
        network = architecture.build(job.settings.pretrained).to(job.device).eval()
        reader = FeatureReader(network, job.device, uses_bf16(job.settings, job.device))
        source = {name: reader.source(data.source, name) for name in FITTED} if data.source else {}
        target = {name: reader.target(data, name) for name in FITTED}
        if getattr(settings, "standardise", False):
            _set_standardisation(network, (source or target)["train"].features)
        source, target = (
            {name: split.through(network.standardised) for name, split in splits.items()}
            for splits in (source, target)
        )
        validation = target["val"]
        target["val"] = validation.only(
            pairs_in(data, "train")[validation.attributes, validation.labels]
        )

        trained: nn.Module = network.heads
        if getattr(settings, "in_two_stages", False):
            assert isinstance(network.heads, FactorHeads)
            encoders, trained = network.heads.encoders, network.heads.readout
            encoders.load_state_dict(_isolated_encoders(job, network, source))
            codes = {name: split.through(encoders.codes) for name, split in target.items()}
            outcome = _fit_part(job, architecture.build_readout, codes, folder)
        else:
            splits = target | {f"source {name}": split for name, split in source.items()}
            outcome = _fit_part(job, lambda: _new_heads(job, network), splits, folder)
        trained.load_state_dict(outcome.network.state_dict())
        accuracy, results = _results(job, reader, source.get("val"))
    return replace(outcome, network=network, accuracy=accuracy, results=results)


def _set_standardisation(network: FrozenNetwork, features: Tensor) -> None:
    variances, means = torch.var_mean(features, 0, correction=0)
    floors = [part.mean().expand_as(part) for part in variances.split(network.widths)]
    network.centre.copy_(means)
    network.spread.copy_((variances + VARIANCE_FLOOR * torch.cat(floors) + 1e-12).sqrt())


def _new_heads(job: Job, network: FrozenNetwork) -> nn.Module:
    heads = network.architecture.build_heads(network.widths)
    if job.words is not None:
        heads.get_parameter("words").data.copy_(job.words.vectors)
    return heads


def _isolated_encoders(
    job: Job, network: FrozenNetwork, source: dict[str, FeatureSplit]
) -> dict[str, Tensor]:
    """They depend on no target, so every run with this source, settings and seed shares them."""
    architecture, data = network.architecture, job.benchmark.source
    assert data is not None
    losses = SourceLosses(**job.method_settings.model_dump(include=set(SourceLosses.model_fields)))
    data = replace(data, classes=data.factors[architecture.factors[0]])
    stage = replace(job, benchmark=data, method=SourceOnly, method_settings=losses)

    def train(folder: Path) -> dict[str, Tensor]:
        folder.mkdir(exist_ok=True)
        splits: dict[str, Split] = dict(source)
        outcome = _fit_part(
            stage, lambda: architecture.build_encoders(network.widths), splits, folder
        )
        shutil.rmtree(folder)
        return outcome.network.state_dict()

    shapes = network.widths, architecture.factor_sights, architecture.factor_classes
    schedule = job.settings.model_dump(), losses.model_dump(), uses_bf16(job.settings, job.device)
    tensors = [column for split in source.values() for column in vars(split).values()]
    return cached("encoders", [shapes, schedule, job.device.type, *tensors], train)


@torch.no_grad()
def _results(
    job: Job, reader: FeatureReader, source: FeatureSplit | None
) -> tuple[dict[str, float], dict[str, Any]]:
    """The object's accuracy by split, and the rest of `run.json`'s results."""
    network, data = reader.network, job.benchmark
    heads, factors = network.heads, network.architecture.factors
    choices = {name: choices_on(reader, data, name) for name in data.splits if name != "train"}
    results: dict[str, Any] = {"pairs": choices["test"].accuracies()} if "test" in choices else {}
    if source is not None:
        guesses = source.through(
            lambda features: torch.stack([x.argmax(1) for x in heads.source_logits(features)], 1)
        )
        right = (guesses.features.cpu() == source.attributes).double().mean(0)
        results["source_accuracy"] = dict(zip(factors, right.tolist(), strict=True))
    if isinstance(heads, FactorHeads) and heads.readout.free is not None:
        columns = zip(("attribute", "object"), heads.readout.association().T.tolist(), strict=True)
        results["association"] = {
            label: dict(zip(factors, column, strict=True)) for label, column in columns
        }
    return {name: each.object_accuracy() for name, each in choices.items()}, results


def choices_on(reader: FeatureReader, benchmark: Benchmark, name: str) -> Choices:
    network = reader.network
    split = reader.target(benchmark, name).through(network.standardised)
    return Choices.of(network.heads.pair_scores, split, pairs_in(benchmark, "train"))
