"""Planning for the methods that name an attribute and an object: source, words and schedule."""

import math
import os
from dataclasses import replace
from typing import Any

from figureground.core.cache import key_of
from figureground.core.errors import InputError
from figureground.data.batches import Benchmark
from figureground.data.preprocess import Preprocess
from figureground.measure.compositional import pairs_in
from figureground.methods.pairs import PairMethod, PairSettings
from figureground.models.networks.frozen import FrozenArchitecture
from figureground.models.networks.pretrained import timm_config
from figureground.models.words import read_words
from figureground.recipes import settings_of
from figureground.recipes.source import SourceSettings, build_source
from figureground.training.loop import Job
from figureground.training.settings import Settings
from figureground.workflows.load_data import is_recipe

EPOCHS, LEAST_EPOCH = 100, 30_000  # the paper's; a smaller target is topped up to its source's size
QUICK_RECIPES = {"diagvib-animal": {"train_size": 3000, "val_size": 600}}


def with_defaults(data: object, options: dict[str, Any], kind: type[PairMethod]) -> dict[str, Any]:
    scale, recipe = options.get("scale", "quick"), str(data) if is_recipe(data) else ""
    defaults = kind.defaults(scale) | (QUICK_RECIPES.get(recipe, {}) if scale == "quick" else {})
    if recipe == "color-fashion":
        defaults["crop"] = 1.0  # its garments are cropped already
    if isinstance(options.get("word_vectors"), os.PathLike):
        options = options | {"word_vectors": os.fspath(options["word_vectors"])}
    return defaults | options


def take_source_options(data: object, options: dict[str, Any]) -> dict[str, Any]:
    """Move the source's options out of the data's. A recipe may take `shapes` as well."""
    source = {name: options.pop(name) for name in SourceSettings.model_fields if name in options}
    if "shapes" in source and is_recipe(data) and "shapes" in settings_of(str(data)):
        options["shapes"] = source["shapes"]
    return source


def framing(settings: PairSettings, size: int | None) -> Preprocess:
    """For photographs. The network itself takes the central crop."""
    side = round(settings.input_size / settings.crop) if size is None else size
    return Preprocess(side, fit="both" if settings.crop == 1 else "shorter")


def with_source(target: Benchmark, options: dict[str, Any], opened: dict[str, Any]) -> Benchmark:
    settings = SourceSettings(**options)
    if (key := repr(settings)) not in opened:
        opened[key] = build_source(settings)
    source, joint = opened[key], repr((key, id(target)))
    if joint not in opened:
        opened[joint] = replace(
            target,
            source=source,
            digest=key_of(target.digest, source.digest),
            settings=target.settings | {"source": settings.recorded()},
            notes=list(dict.fromkeys([*target.notes, *source.notes])),
        )
    return opened[joint]


def paper_steps(benchmark: Benchmark, settings: Settings) -> int:
    source = LEAST_EPOCH if benchmark.source is None else len(benchmark.source.splits["train"])
    return EPOCHS * math.ceil(max(source, len(benchmark.splits["train"])) / settings.batch_size)


def check_pairs(benchmark: Benchmark, method: str) -> None:
    if not benchmark.attributes:
        raise InputError(
            f"{method} learns an attribute beside the object, and {benchmark.name} has none. Give "
            "a CSV with an `attribute` column, or a recipe such as diagvib-animal or color-fruit."
        )
    if not (pairs_in(benchmark, "train") & pairs_in(benchmark, "val")).any():
        raise InputError(
            f"No validation image of {benchmark.name} shows a pair that training has, and unseen "
            "pairs never select a model. Move some training images to validation."
        )


def with_words(job: Job, opened: dict[str, Any]) -> Job:
    """Also refuses a backbone or an association that cannot be used."""
    architecture = job.architecture
    assert isinstance(architecture, FrozenArchitecture)
    timm_config(architecture.backbone)
    if (origin := getattr(job.method_settings, "word_vectors", None)) is None:
        return job
    names = [*job.benchmark.attributes, *job.benchmark.classes]
    if (key := repr(("words", origin, names))) not in opened:
        opened[key] = read_words(origin, names)
    recorded = job.method_settings.model_copy(update={"word_vectors": opened[key].origin})
    return replace(job, method_settings=recorded, words=opened[key])
