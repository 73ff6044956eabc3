"""`figureground study`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from figureground.cli.options import Exclude, GroupBy, Masks, Objects, Out, Scenes
from figureground.cli.output import show
from figureground.cli.train import read_setting
from figureground.core.errors import InputError

BUILT_IN = sorted(path.stem for path in Path(__file__).parents[1].glob("studies/builtin/*.toml"))
NOT_SETTINGS = {"name", "scale", "seed", "method", "dry_run", "workers", "threads", "ray", "gpus"}


def _settings(texts: list[str]) -> dict[str, Any]:
    """`DATA.NAME=VALUE` is for one data set alone."""
    settings: dict[str, Any] = {}
    for text in texts:
        data, _, _ = text.partition("=")[0].rpartition(".")
        name, value = read_setting(text.removeprefix(f"{data}."))
        if name in NOT_SETTINGS or data in NOT_SETTINGS:
            raise InputError(f"--set cannot set {text!r}. See `figureground study --help`.")
        if data and not isinstance(settings.get(data), dict):
            settings[data] = {}
        (settings[data] if data else settings)[name] = value
    return settings


def study(
    name: Annotated[str, Argument(help=f"FILE.toml, or one of: {', '.join(BUILT_IN)}.")],
    out: Out = None,
    scale: Annotated[str, Option(help="quick, or paper for the full protocol.")] = "quick",
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the jobs and estimate the time.")
    ] = False,
    images: Annotated[bool, Option(help="Show samples of the data in the report.")] = True,
    objects: Objects = None,
    scenes: Scenes = None,
    shapes: Annotated[Path | None, Option(help="The bank of silhouettes.")] = None,
    data: Annotated[str | None, Option(help="Run the study on this DATA instead.")] = None,
    masks: Masks = None,
    group_by: GroupBy = None,
    exclude: Exclude = None,
    method: Annotated[
        list[str] | None, Option(help="Add a method, such as FILE.py:CLASS. Repeatable.")
    ] = None,
    model: Annotated[str | None, Option(help="The network, unless the grid names one.")] = None,
    seed: Annotated[
        list[int] | None, Option(help="Replaces the study's seeds. Repeatable.")
    ] = None,
    size: Annotated[int | None, Option(help="Side of the images, in pixels.")] = None,
    steps: Annotated[int | None, Option(help="Warm-ups and milestones scale with it.")] = None,
    batch_size: Annotated[int | None, Option(help="Images a step, over all environments.")] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="[DATA.]NAME=VALUE", help="Any setting of train. Repeatable."),
    ] = None,
    device: Annotated[
        str | None, Option(help="cpu, cuda or cuda:N.", show_default="every GPU, else every core")
    ] = None,
    workers: Annotated[
        int | None, Option(help="Jobs at once.", show_default="one a core, or four a GPU")
    ] = None,
    threads: Annotated[int, Option(help="Cores for each job.")] = 1,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the jobs on this Ray cluster.")
    ] = None,
    gpus: Annotated[
        float | None,
        Option(help="Share of a GPU that a job asks of Ray.", show_default="0.25 or 1"),
    ] = None,
) -> None:
    """Train many models and analyse them. The same command again does only what is left."""
    flags = {name: value for name, value in locals().items() if value is not None}
    others = _settings(flags.pop("settings", []))

    from figureground.workflows.study import study as run

    result = run(**others | flags)
    show(result)
    if not dry_run and (jobs := [job for job in result.record.jobs if job.cut_short]):
        raise InputError(
            f"{len(jobs)} of the jobs could not be finished here, and the report lacks them. The "
            f"same command tries them again. The first: {jobs[0].error}"
        )
