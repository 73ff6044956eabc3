"""`train`: one model, from data to a run folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

from figureground.core.devices import choose_device
from figureground.core.errors import InputError
from figureground.core.files import AnyPath
from figureground.core.folders import STAMP, choose_folder
from figureground.core.progress import note
from figureground.data.batches import Benchmark
from figureground.data.preprocess import Preprocess
from figureground.methods import Method
from figureground.methods.lookup import find_method
from figureground.methods.pairs import PairMethod, PairSettings
from figureground.models.networks import default_preprocess
from figureground.recipes import RecipeSettings, build_recipe, settings_of
from figureground.recipes.settings import flag
from figureground.training.config import read_config, sort_options, source_options
from figureground.training.loop import Job
from figureground.training.run import Run, run_job
from figureground.training.sampling import environment_rows
from figureground.training.settings import Settings, checked
from figureground.workflows import train_pairs as pairs
from figureground.workflows.benchmark import benchmark_of
from figureground.workflows.load_data import is_recipe, load_data, refuse_automatic_masks

__all__ = ["Run", "train"]

Opened = dict[str, Any]
Framing = Callable[[int | None], Preprocess]
READING = {"masks", "group_by", "exclude", "size"}


def train(
    data: object,
    *,
    method: str | type[Method] | None = None,
    model: str | None = None,
    out: AnyPath | None = None,
    masks: AnyPath | None = None,
    seed: int | None = None,
    device: str | torch.device | None = None,
    size: int | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    mix: float | None = None,
    scale: str | None = None,
    config: AnyPath | None = None,
    objects: AnyPath | None = None,
    scenes: AnyPath | None = None,
    shapes: AnyPath | None = None,
    **settings: Any,
) -> Run:
    """Train one model and write its run folder. The same call again resumes or returns it.

    `data` is a path, a recipe's name, `Data`, a torch `Dataset` or a `Benchmark`. `settings` are
    any others of the loop (`lr`), the method (`penalty`) or the data (`group_by`, `train_size`).
    What is None comes from the TOML file `config`, and then from the defaults: the `quick`
    network, `erm`, seed 0 and the `quick` scale.
    """
    if isinstance(model, torch.nn.Module):
        raise InputError(
            "train builds its network from a name, such as model='timm:resnet18'. To go on from a "
            "module of your own, use figureground.fix(module, data, finetune=True)."
        )
    settings |= {"method": method, "model": model, "seed": seed, "scale": scale, "mix": mix}
    settings |= {"steps": steps, "batch_size": batch_size, "size": size}
    settings |= {"masks": masks, "objects": objects, "scenes": scenes, "shapes": shapes}
    options = {} if config is None else read_config(config)
    options |= {name: value for name, value in settings.items() if value is not None}
    target = choose_device(device)
    if out is not None and not (Path(out).expanduser() / STAMP).exists():
        choose_folder(out, job="", default="")  # refuse before the images are read
    return run_job(*plan_training(data, options, target), out)


def plan_training(
    data: object, options: dict[str, Any], device: torch.device, opened: Opened | None = None
) -> tuple[Job, Preprocess]:
    """Check the options and read every file, so that the job can run on any machine.

    Jobs planned with one `opened` share the data that they have in common.
    """
    options, opened = dict(options), {} if opened is None else opened
    name, kind = find_method(options.pop("method", "erm"))
    if issubclass(kind, PairMethod):
        options = pairs.with_defaults(data, options, kind)
    for_loop, for_method, for_data = sort_options(options, kind)
    given = checked(Settings, kind.loop_defaults | for_loop, "Training")
    own = checked(kind.Settings, for_method, name)
    framing: Framing = partial(default_preprocess, given.model)
    if isinstance(own, PairSettings):
        for_source, framing = pairs.take_source_options(data, for_data), partial(pairs.framing, own)

    key = repr((data, sorted(for_data.items()), kind.needs_masks, framing(None)))
    if not is_recipe(data):  # the seed chooses what is held out
        key += repr((given.val_share, given.seed))
    if key not in opened:
        opened[key] = _open(data, for_data, given, kind, device, framing)
    benchmark, preprocess = opened[key]
    if issubclass(kind, PairMethod):
        pairs.check_pairs(benchmark, name)
        if kind.needs_source:
            benchmark = pairs.with_source(benchmark, for_source, opened)
        if "steps" not in for_loop:
            given = given.model_copy(update={"steps": pairs.paper_steps(benchmark, given)})
    if name == "augment" and benchmark.name == "color-object":
        for_method.setdefault("loss_scale", 1.0)  # the published code sums two half-batches there
    completed = _with_even_batches(given.completed_for(benchmark), benchmark, kind)
    job = Job(benchmark, kind, checked(kind.Settings, for_method, name), completed, device)
    return pairs.with_words(job, opened) if issubclass(kind, PairMethod) else job, preprocess


def usable_options(data: object, method: type[Method]) -> set[str]:
    """The names of all the options that this method has a use for on this data."""
    of_data = settings_of(str(data)) if is_recipe(data) else READING
    own = *method.Settings.model_fields, *source_options(method)
    return {"method", *Settings.model_fields, *own, *of_data}


def _open(
    source: object,
    options: dict[str, Any],
    settings: Settings,
    method: type[Method],
    device: torch.device,
    framing: Framing,
) -> tuple[Benchmark, Preprocess]:
    if isinstance(options.get("exclude"), str):
        options["exclude"] = [options["exclude"]]
    typed = RecipeSettings(**options)
    preprocess = framing(typed.size if "size" in options else None)
    masks = options.get("masks")  # as given: a Path would turn ./auto into auto
    if is_recipe(source):
        refuse_automatic_masks(source, masks)
        source = build_recipe(str(source), typed)
    elif unused := options.keys() - (set() if isinstance(source, Benchmark) else READING):
        raise InputError(f"{flag(min(unused))} has no use with this data. Leave it out.")
    if not isinstance(source, Benchmark):
        source = load_data(
            source, masks=masks, group_by=typed.group_by, exclude=typed.exclude, device=device
        )
    if method.needs_masks and not source.has_masks:
        raise InputError(
            f"{method.__name__} needs masks, and {source.name} has none. Give --masks DIR or auto."
        )
    if isinstance(source, Benchmark):
        return source, Preprocess(source.size)
    held_out: dict[str, Any] = {"val_share": settings.val_share, "seed": settings.seed}
    return benchmark_of(source, preprocess, masked_only=method.needs_masks, **held_out), preprocess


def _with_even_batches(settings: Settings, benchmark: Benchmark, method: type[Method]) -> Settings:
    parts = len(environment_rows(benchmark, method, settings.batch_size))
    even = settings.batch_size // parts * parts
    if even != settings.batch_size:
        note(f"A batch has {even} images, so that its {parts} environments have equal shares.")
    return settings.model_copy(update={"batch_size": even})
