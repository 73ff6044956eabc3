"""`figureground fix`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from figureground.cli import options
from figureground.cli.model_options import model_option, read_value


def _repair(text: str, *names: str, **settings: Any) -> Any:
    return Option(*names, help=text, rich_help_panel="The repair", **settings)


def fix(
    model: Annotated[str, Argument(help="timm:NAME, hf:NAME, FILE.py:FUNCTION or a folder.")],
    data: Annotated[str, Argument(help="Training images: a folder, a file or a recipe.")],
    masks: options.Masks = None,
    out: options.Out = None,
    ignore: Annotated[
        list[str] | None,
        Option(
            metavar="background|colour",
            help="What the model must stop relying on. Repeatable.",
            show_default="background",
        ),
    ] = None,
    test: Annotated[
        str | None,
        Option(metavar="DATA", help="Images to audit on.", show_default="a part of DATA"),
    ] = None,
    test_masks: Annotated[
        str | None, Option(metavar="DIR|auto", help="The masks of --test.")
    ] = None,
    backgrounds: Annotated[
        Path | None, Option(help="Folder of scenes to move the test objects onto.")
    ] = None,
    group_by: options.GroupBy = None,
    exclude: options.Exclude = None,
    objects: options.Objects = None,
    scenes: options.Scenes = None,
    shapes: options.Shapes = None,
    images: Annotated[bool, Option(help="Show pictures in the report.")] = True,
    seed: options.Seed = 0,
    device: options.Device = None,
    batch_size: Annotated[int | None, Option(help="Images a forward pass, or a step.")] = None,
    views: Annotated[
        int | None, _repair("Remixed images to fit the heads on.", show_default="32,000 at 64 px")
    ] = None,
    context: Annotated[
        float | None, _repair("The dial to save, 0 to 1.", show_default="best in validation")
    ] = None,
    finetune: Annotated[bool, _repair("Then train every weight.", "--finetune")] = False,
    steps: Annotated[int | None, _repair("Of --finetune.", show_default="300")] = None,
    lr: Annotated[float | None, _repair("Of --finetune.", show_default="0.0001")] = None,
    layers: Annotated[
        str | None, _repair("Modules that the heads read.", metavar="NAME,...")
    ] = None,
    weights: Annotated[str | None, model_option("weights")] = None,
    classes: Annotated[str | None, model_option("classes")] = None,
    class_map: Annotated[str | None, model_option("class_map")] = None,
    size: Annotated[str | None, model_option("size")] = None,
    crop: Annotated[str | None, model_option("crop")] = None,
    mean: Annotated[str | None, model_option("mean")] = None,
    std: Annotated[str | None, model_option("std")] = None,
) -> None:
    """Repair a copy of a model that relies on background or colour, and audit before and after."""
    framing = dict(zip(("size", "crop", "mean", "std"), (size, crop, mean, std), strict=True))
    parsed = {name: read_value(name, text) for name, text in framing.items()}
    from figureground.report.fix_page import print_fix
    from figureground.workflows.fix import fix as run_fix

    result = run_fix(
        model,
        data,
        ignore=ignore or "background",
        test=test,
        test_masks=test_masks,
        finetune=finetune,
        views=views,
        context=context,
        steps=steps,
        lr=lr,
        layers=[name.strip() for name in layers.split(",")] if layers else None,
        weights=weights,
        classes=classes,
        class_map=class_map,
        masks=masks,
        backgrounds=backgrounds,
        group_by=group_by,
        exclude=exclude or (),
        objects=objects,
        scenes=scenes,
        shapes=shapes,
        images=images,
        out=out,
        seed=seed,
        device=device,
        batch_size=batch_size,
        **parsed,
    )
    print_fix(result.summary, result.before, result.after)
    print(f"Model: {result.folder}\nReport: {result.report}")
