"""`figureground train`"""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from figureground.cli.options import Device, Exclude, GroupBy, Masks, Objects, Out, Scenes, Shapes
from figureground.cli.output import show
from figureground.core.errors import InputError

METHODS = (
    "erm, irm, vrex, groupdro, fish, mldg, augment, fusion; for data with attributes, factor-0, "
    "factorsrc, factorsrc-ci, factorsrc-il, factorsrc-il-la, factorsrc-il-lar, factorsrc-views, "
    "factor-0-views, labelembed, tmn, cge, plain, plain-source; or your own as FILE.py:CLASS."
)
NETWORKS = "quick, wrn-16-2, wrn-28-2, mlp, swin-t or timm:NAME."
NOT_SETTINGS = {"data", "out", "device", "config"}


def read_setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    name = name.strip().replace("-", "_")
    if not equals or name in NOT_SETTINGS:
        raise InputError(f"--set takes a setting as NAME=VALUE, such as penalty=10, not {text!r}.")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return name, value  # a bare word


def train(
    data: Annotated[str, Argument(help="Class folders, a CSV, annotations or a recipe.")],
    method: Annotated[str | None, Option(help=METHODS, show_default="erm")] = None,
    model: Annotated[
        str | None, Option(help=NETWORKS, show_default="quick, or a frozen ResNet-18")
    ] = None,
    out: Out = None,
    masks: Masks = None,
    group_by: GroupBy = None,
    exclude: Exclude = None,
    objects: Objects = None,
    scenes: Scenes = None,
    shapes: Shapes = None,
    correlation: Annotated[
        str | None, Option(help="How a recipe ties colours to objects, such as full or semi.")
    ] = None,
    word_vectors: Annotated[
        str | None,
        Option(metavar="FILE|hf:NAME|random", help="For labelembed, tmn and cge: GloVe's format."),
    ] = None,
    size: Annotated[int | None, Option(help="Side of the network's input, in pixels.")] = None,
    train_size: Annotated[int | None, Option(help="A recipe's number of training images.")] = None,
    scale: Annotated[
        str | None, Option(help="quick, or paper for the paper's schedule.", show_default="quick")
    ] = None,
    steps: Annotated[int | None, Option(help="Warm-ups and milestones scale with it.")] = None,
    batch_size: Annotated[int | None, Option(help="Images a step, over all environments.")] = None,
    lr: Annotated[float | None, Option(help="Peak learning rate.")] = None,
    mix: Annotated[
        float | None, Option(help="augment's weight on random backgrounds.", show_default="0.3")
    ] = None,
    context: Annotated[
        float | None,
        Option(help="fusion's dial, 0 to 1.", show_default="set by validation"),
    ] = None,
    pretrained: Annotated[
        bool | None, Option(help="Start swin-t and timm:NAME from their published weights.")
    ] = None,
    compile: Annotated[
        bool | None, Option(help="Use torch.compile.", show_default="for long runs")
    ] = None,
    precision: Annotated[
        str | None, Option(help="bf16 or fp32.", show_default="bf16 if the hardware has it")
    ] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any setting. Repeatable.")
    ] = None,
    config: Annotated[Path | None, Option(help="TOML file of settings; flags win.")] = None,
    seed: Annotated[int | None, Option(help="Seed of the training.", show_default="0")] = None,
    device: Device = None,
) -> None:
    """Train one model. The same command again resumes an interrupted run."""
    flags = {name: value for name, value in locals().items() if value is not None}
    others = dict(map(read_setting, flags.pop("settings", ())))

    from figureground.workflows.train import train as run

    show(run(**others | flags))
