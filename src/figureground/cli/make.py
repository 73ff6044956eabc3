"""`figureground make`."""

from typing import Annotated

from typer import Argument, Option

from figureground.cli import options


def make(
    recipe: Annotated[str, Argument(help="color-object, scene-object or synthetic.")],
    out: options.Out = None,
    objects: options.Objects = None,
    masks: options.Masks = None,
    group_by: options.GroupBy = None,
    exclude: options.Exclude = None,
    scenes: options.Scenes = None,
    size: Annotated[int | None, Option(help="Image side in pixels.", show_default="64")] = None,
    object_scale: Annotated[
        float | None,
        Option(help="Side of each object's picture, as a share of the frame.", show_default="1"),
    ] = None,
    per_class: Annotated[
        int | None,
        Option(help="Scenes, and drawn or COCO objects, of each class.", show_default="1000"),
    ] = None,
    data_seed: Annotated[
        int | None,
        Option("--seed", "--data-seed", help="Seed of splits and pairings.", show_default="7"),
    ] = None,
    p_co: Annotated[
        list[float] | None,
        Option(help="Co-occurrence in an environment. Repeatable.", show_default="the paper's"),
    ] = None,
    p_co_means: Annotated[
        str | None,
        Option(
            metavar="forced|matching",
            help="Whether p_co is the share made to match, or all that match.",
            show_default="forced",
        ),
    ] = None,
    graded_p_co: Annotated[
        list[float] | None,
        Option(help="Co-occurrence in a graded test. Repeatable.", show_default="0.15 to 0.6"),
    ] = None,
    train_size: Annotated[
        int | None, Option(help="Training images, all environments together.")
    ] = None,
    full_disambiguation: Annotated[
        bool, Option("--full-disambiguation", help="All 75 corruptions of each test object.")
    ] = False,
    noise: Annotated[
        float | None, Option(help="Noise on synthetic's causal block.", show_default="1")
    ] = None,
) -> None:
    """Write a benchmark as ordinary folders, with masks, metadata.csv and a contact sheet."""
    given = {name: value for name, value in locals().items() if value not in (None, [])}
    from figureground import make as write_benchmark

    print(write_benchmark(**given))
