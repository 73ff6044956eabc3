"""A study as its TOML file states it: the data, a grid of models, and the analyses."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, StrictInt, ValidationError

from figureground.core.documents import read_toml
from figureground.core.errors import InputError, some_of
from figureground.core.files import AnyPath
from figureground.core.seeds import derive_seed
from figureground.recipes import RECIPES
from figureground.studies.analyses import ANALYSES
from figureground.studies.measures import MEASURES
from figureground.training.config import with_paths_from

BUILT_IN = Path(__file__).with_name("builtin")
SCALES = ("quick", "paper")
MOST_JOBS = 10_000

Options = dict[str, Any]
Seeds = list[StrictInt] | Literal["own"]  # "own": each configuration has one seed of its own


class _Part(BaseModel):
    """What a scale may change. Its settings add to the study's, and the rest replaces."""

    model_config = ConfigDict(extra="forbid")

    seeds: Seeds | None = None
    settings: Options = {}
    grid: list[Options] | None = None


class _File(_Part):
    title: str | None = None
    description: str = ""
    data: str | list[str] | None = None
    analyses: list[str] = ["accuracy"]
    measures: list[str] = []
    quick: _Part = _Part()
    paper: _Part = _Part()


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    description: str
    scale: str
    seeds: Seeds
    settings: Options  # for every job that has a use for them; a table under a data's name is its
    configurations: list[Options]  # each has "data"
    analyses: list[str]
    measures: list[str]

    def seeds_of(self, configuration: Options) -> list[int]:
        if "seed" in configuration:
            return [configuration["seed"]]
        if self.seeds == "own":
            named = {name: value for name, value in configuration.items() if name != "data"}
            return [derive_seed(0, sorted(named.items())) % 2**31]
        return list(dict.fromkeys(self.seeds))


def built_in_studies() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def read_study(study: AnyPath, scale: str) -> Study:
    """A built-in study by its name, or a user's by its file, at one scale."""
    if scale not in SCALES:
        raise InputError(f"There is no scale {scale!r}. Choose from {some_of(SCALES)}.")
    path = _file_of(study)
    file = _checked(path, read_toml(path))
    part: _Part = getattr(file, scale)
    grid: list[Options] = next((each for each in (part.grid, file.grid) if each), [{}])
    grid = [({} if file.data is None else {"data": file.data}) | entry for entry in grid]
    seeds = next((each for each in (part.seeds, file.seeds) if each is not None), [0])
    axes = [
        {name: value if isinstance(value, list) else [value] for name, value in entry.items()}
        for entry in grid
    ]
    count = sum(math.prod(map(len, entry.values())) for entry in axes)
    if not 0 < count * (1 if seeds == "own" else len(seeds)) <= MOST_JOBS:
        raise InputError(
            f"{path} must have from 1 to {MOST_JOBS:,} jobs. Check its seeds and its grid's lists."
        )
    configurations = [
        _located(path, dict(zip(entry, values, strict=True)))
        for entry in axes
        for values in itertools.product(*entry.values())
    ]
    needed = (measure for analysis in file.analyses for measure in ANALYSES[analysis])
    return Study(
        name=path.stem,
        title=file.title or path.stem,
        description=" ".join(file.description.split()),
        scale=scale,
        seeds=seeds,
        settings=_located(path, merged(file.settings, part.settings)),
        configurations=configurations,
        analyses=list(dict.fromkeys(file.analyses)),
        measures=list(dict.fromkeys([*needed, *file.measures])),
    )


def merged(settings: Options, later: Options) -> Options:
    both = (name for name in later if isinstance(later[name], dict) and name in settings)
    tables = {name: settings[name] | later[name] for name in both if type(settings[name]) is dict}
    return settings | later | tables


def _file_of(study: AnyPath) -> Path:
    if isinstance(study, str) and study.lower() in built_in_studies():
        return BUILT_IN / f"{study.lower()}.toml"
    if (path := Path(study).expanduser()).is_file():
        return path
    raise InputError(
        f"{study} is neither a file nor a built-in study. Give a FILE.toml, or one of "
        f"{some_of(built_in_studies(), 50)}."
    )


def _checked(path: Path, contents: Options) -> _File:
    try:
        file = _File.model_validate(contents)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][: 2 if first["loc"][0] in SCALES else 1]))
        if first["type"] == "extra_forbidden":
            raise InputError(
                f"{path} has an unknown key {place!r}. Settings of training go under [settings] or "
                f"[[grid]]; the other keys are {some_of(_File.model_fields, 20)}."
            ) from error
        raise InputError(f"{path} cannot use its {place!r}: {first['msg']}.") from error
    for kind, named, known in (
        ("analysis", file.analyses, list(ANALYSES)),
        ("measure", file.measures, list(MEASURES)),
    ):
        if unknown := [name for name in named if name not in known]:
            raise InputError(
                f"{path} asks for the {kind} {unknown[0]!r}. Choose from {some_of(known, 50)}."
            )
    return file


def _located(path: Path, options: Options) -> Options:
    """The options with their paths read from the file's folder."""
    options = with_paths_from(path, options)
    if isinstance(data := options.get("data"), str) and data not in RECIPES:
        options["data"] = path.parent / Path(data).expanduser()
    return {
        name: _located(path, value) if isinstance(value, dict) else value
        for name, value in options.items()
    }
