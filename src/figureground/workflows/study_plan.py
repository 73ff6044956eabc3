"""From a study and the user's options to checked jobs, with their data read."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from figureground.core.errors import InputError, some_of
from figureground.core.progress import progress
from figureground.data.batches import Benchmark
from figureground.methods import Method
from figureground.methods.lookup import find_method
from figureground.recipes.settings import flag
from figureground.studies.definition import Options, Study
from figureground.studies.population import Row
from figureground.studies.tasks import Task
from figureground.training.run import job_key
from figureground.workflows.load_data import is_recipe
from figureground.workflows.train import Opened, plan_training, usable_options

MOST_DRAWN_SETS_HELD = 16


@dataclass(frozen=True)
class Planned:
    task: Task
    row: Row  # with nothing measured yet


def _name_of(data: object) -> str:
    if isinstance(data, str | os.PathLike):
        return Path(data).resolve().name if Path(data).exists() else os.fspath(data)
    return getattr(data, "name", type(data).__name__)


def shown(value: Any) -> Any:
    """As results record it: with no path beyond its last part."""
    if isinstance(value, os.PathLike) or (isinstance(value, str) and Path(value).is_absolute()):
        return Path(value).resolve().name
    if isinstance(value, list | tuple):
        return [shown(each) for each in value]
    if value is None or isinstance(value, str | int | float):
        return value
    return getattr(value, "__name__", None) or _name_of(value)


def _applying(settings: Options, data: object, usable: set[str]) -> Options:
    general = {name: value for name, value in settings.items() if name in usable}
    own = settings.get(_name_of(data))
    if isinstance(own, dict):
        general |= {name: value for name, value in own.items() if name in usable}
    return general


def _left_out(setting: object, usable: set[str]) -> str:
    if not isinstance(setting, str) or setting not in usable:
        raise InputError(f"without = {setting!r} names no setting that its jobs have a use for.")
    return setting


def _refuse_unused(settings: Options, usable_by_data: dict[str, set[str]], source: str) -> None:
    for name, value in settings.items():
        if not isinstance(value, dict):
            unused = [] if any(name in each for each in usable_by_data.values()) else [name]
        elif name in usable_by_data:
            unused = [each for each in value if each not in usable_by_data[name]]
        else:
            raise InputError(
                f"{source} has settings for {name!r}, but the data is {some_of(usable_by_data)}."
            )
        if unused:
            known = some_of(sorted(set().union(*usable_by_data.values())), 100)
            raise InputError(
                f"{source} sets {flag(unused[0])}, which no job has a use for. Leave it out, or "
                f"choose from {known}."
            )


def _configurations(
    study: Study, data: object, methods: Sequence[str | type[Method]]
) -> list[Options]:
    configurations = [
        each | ({} if data is None else {"data": data}) for each in study.configurations
    ]
    if any("data" not in each for each in configurations):
        raise InputError(f'The study {study.name} names no data. Add data = "..." or give --data.')
    sources = {_name_of(each["data"]): each["data"] for each in configurations}
    added = [
        {"data": source, "method": find_method(method)[1]}
        for method in methods
        for source in sources.values()
    ]
    return configurations + added


def plan_study(
    study: Study,
    given: Options,
    device: torch.device,
    data: object = None,
    methods: Sequence[str | type[Method]] = (),
) -> list[Planned]:
    """`given` are the caller's settings. They win over the study's, but not over its grid."""
    wanted: list[tuple[object, Options, Options]] = []
    usable_by_data: dict[str, set[str]] = {}
    for configuration in _configurations(study, data, methods):
        source = configuration["data"]
        own = {name: value for name, value in configuration.items() if name != "data"}
        method = (study.settings | given | own).get("method", "erm")
        usable = usable_options(source, find_method(method)[1])
        usable_by_data.setdefault(_name_of(source), set()).update(usable)
        general = _applying(study.settings, source, usable) | _applying(given, source, usable)
        if "without" in own:
            general.pop(_left_out(own["without"], usable), None)
        options = {"method": method, "scale": study.scale} | general | own
        options.pop("without", None)
        wanted += [
            (source, options | {"seed": seed}, own) for seed in study.seeds_of(configuration)
        ]
    _refuse_unused(given, usable_by_data, "The command")
    if data is None:
        _refuse_unused(study.settings, usable_by_data, f"The study {study.name}")

    opened: Opened = {}
    planned: dict[tuple[str, str], Planned] = {}
    with progress("Planning jobs", len(wanted)) as advance:
        for source, options, own in wanted:
            row = {name: shown(value) for name, value in options.items()}
            row["method"] = find_method(options["method"])[0]
            named = (name for name in own if name not in ("method", "seed"))
            varied = (f"{name}={shown(own[name])}" for name in named)
            label = " ".join([row["method"], *varied])
            # DiagViB's data sets are too many to hold, and are quickly drawn again.
            held = source != "diagvib" or len(opened) < MOST_DRAWN_SETS_HELD
            try:
                job, preprocess = plan_training(source, options, device, opened if held else None)
            except InputError as error:
                raise InputError(f"{label} on {_name_of(source)}: {error}") from error
            key = job_key(job, preprocess)
            row = {"data": _name_of(source), "model": job.settings.model} | row
            audited = job.benchmark.has_masks and not is_recipe(source)
            measures = list(dict.fromkeys(["conditions"] * audited + study.measures))
            task = Task(key, job, preprocess, measures, study.scale)
            if not held:
                bare = replace(job, benchmark=replace(job.benchmark, splits={}))
                task = replace(task, job=bare, redraw=partial(_drawn, source, options, device))
            planned.setdefault((key, label), Planned(task, Row(key, row, label)))
            advance(1)
    return _with_distinct_labels(list(planned.values()))


def _drawn(recipe: object, options: Options, device: torch.device) -> Benchmark:
    return plan_training(recipe, options, device)[0].benchmark


def _with_distinct_labels(planned: list[Planned]) -> list[Planned]:
    """Two folders of one name must not be pooled as one data set."""
    seen: dict[tuple[str, str, int], int] = {}
    distinct = []
    for each in planned:
        options = each.row.options
        place = options["data"], each.row.configuration, options["seed"]
        seen[place] = seen.get(place, 0) + 1
        label = each.row.configuration + (f" #{seen[place]}" if seen[place] > 1 else "")
        distinct.append(replace(each, row=replace(each.row, configuration=label)))
    return distinct
