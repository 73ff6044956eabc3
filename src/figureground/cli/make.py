"""`figureground make`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from figureground.cli import options
from figureground.cli.output import show


def make(
    recipe: Annotated[
        str,
        Argument(
            help="color-object, scene-object, synthetic, diagvib, diagvib-animal, color-fruit, "
            "ao-clevr or color-fashion."
        ),
    ],
    out: options.Out = None,
    objects: options.Objects = None,
    masks: options.Masks = None,
    group_by: options.GroupBy = None,
    exclude: options.Exclude = None,
    scenes: options.Scenes = None,
    shapes: options.Shapes = None,
    animals: Annotated[
        Path | None, Option(help="diagvib-animal's silhouettes.", show_default="those of --shapes")
    ] = None,
    size: Annotated[
        int | None, Option(help="Image side in pixels.", show_default="the recipe's")
    ] = None,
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
    val_size: Annotated[int | None, Option(help="Validation images.")] = None,
    test_size: Annotated[int | None, Option(help="Test images.")] = None,
    full_disambiguation: Annotated[
        bool, Option("--full-disambiguation", help="All 75 corruptions of each test object.")
    ] = False,
    noise: Annotated[
        float | None, Option(help="Noise on synthetic's causal block.", show_default="1")
    ] = None,
    correlation: Annotated[
        str | None,
        Option(
            help="full or semi; for diagvib, zso, zgo, fgo-5, -10, -20, cgo-1, -2, -3 or chgo.",
            show_default="full; zgo",
        ),
    ] = None,
    class_count: Annotated[
        int | None,
        Option(help="diagvib-animal's classes, or ao-clevr's colours.", show_default="10; 3"),
    ] = None,
    keep_lightness: Annotated[
        bool, Option("--keep-lightness", help="color-fruit recolours without changing lightness.")
    ] = False,
    predict: Annotated[
        str | None,
        Option(
            help="diagvib's label: shape, hue, lightness, texture, scale or position.",
            show_default="shape",
        ),
    ] = None,
    cue: Annotated[
        str | None, Option(help="The factor that diagvib ties to it.", show_default="hue")
    ] = None,
    draw: Annotated[
        int | None, Option(help="diagvib's draw of classes, 0 to 4.", show_default="0")
    ] = None,
) -> None:
    """Write a benchmark as ordinary folders, with masks, metadata.csv and a contact sheet."""
    given = {name: value for name, value in locals().items() if value not in (None, [])}
    from figureground import make as write_benchmark

    show(write_benchmark(**given))
