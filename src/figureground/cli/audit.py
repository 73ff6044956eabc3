"""`figureground audit`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from figureground.cli import options
from figureground.core.errors import InputError


def _model(text: str, **settings: Any) -> Any:
    return Option(help=text, rich_help_panel="The model", **settings)


def _gate(text: str, **settings: Any) -> Any:
    return Option(help=text, rich_help_panel="Gates for CI (exit status 1)", **settings)


def _numbers(option: str, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"{option} takes numbers such as 0.5,0.5,0.5, not {text!r}.") from None


def _accuracy_limits(pairs: list[str]) -> dict[str, float]:
    try:
        return {name: float(limit) for name, limit in (pair.split("=") for pair in pairs)}
    except ValueError:
        raise InputError(
            f"--min-accuracy takes CONDITION=X, such as original=0.9, not {' '.join(pairs)!r}."
        ) from None


def audit(
    model: Annotated[
        str, Argument(help="timm:NAME, hf:NAME, FILE.py:FUNCTION, FILE.onnx or a folder.")
    ],
    data: Annotated[str, Argument(help="Class folders, a CSV, a COCO file or a recipe.")],
    masks: options.Masks = None,
    out: options.Out = None,
    backgrounds: Annotated[
        Path | None, Option(help="Folder of scenes to move the objects onto.")
    ] = None,
    split: Annotated[
        str | None, Option(help="The split to audit, or 'all'.", show_default="test, else val")
    ] = None,
    group_by: options.GroupBy = None,
    exclude: options.Exclude = None,
    objects: options.Objects = None,
    scenes: options.Scenes = None,
    exact: Annotated[
        bool, Option("--exact", help="The paper's full protocol: far slower.")
    ] = False,
    images: Annotated[bool, Option(help="Show pictures in the report.")] = True,
    seed: options.Seed = 0,
    device: options.Device = None,
    batch_size: Annotated[int | None, Option(help="Images a forward pass.")] = None,
    weights: Annotated[Path | None, _model("Checkpoint to load into MODEL.")] = None,
    classes: Annotated[Path | None, _model("Class names, one a line, in output order.")] = None,
    class_map: Annotated[Path | None, _model("CSV of label,output rows.")] = None,
    size: Annotated[int | None, _model("Side of the model's input, in pixels.")] = None,
    crop: Annotated[float | None, _model("Share kept by the centre crop; 1 is none.")] = None,
    mean: Annotated[str | None, _model("Subtracted from pixels in 0..1.", metavar="R,G,B")] = None,
    std: Annotated[str | None, _model("Divides them afterwards.", metavar="R,G,B")] = None,
    layers: Annotated[
        list[str] | None, _model("Modules to look inside.", metavar="NAME,...")
    ] = None,
    max_background_reliance: Annotated[
        float | None, _gate("Fail if a wrong background may cost more.", metavar="X")
    ] = None,
    min_accuracy: Annotated[
        list[str] | None, _gate("Fail if it may be lower. Repeatable.", metavar="CONDITION=X")
    ] = None,
) -> None:
    """Measure whether a model reads the object or its surroundings."""
    parsed: dict[str, Any] = {
        "mean": _numbers("--mean", mean),
        "std": _numbers("--std", std),
        "layers": [name.strip() for names in layers or [] for name in names.split(",")] or None,
        "min_accuracy": _accuracy_limits(min_accuracy or []),
    }
    from figureground.report.terminal import print_summary
    from figureground.workflows.audit import audit as run_audit

    result = run_audit(
        model,
        data,
        masks=masks,
        out=out,
        weights=weights,
        classes=classes,
        class_map=class_map,
        size=size,
        crop=crop,
        backgrounds=backgrounds,
        split=split,
        group_by=group_by,
        exclude=exclude or (),
        objects=objects,
        scenes=scenes,
        exact=exact,
        seed=seed,
        device=device,
        batch_size=batch_size,
        max_background_reliance=max_background_reliance,
        images=images,
        **parsed,
    )
    if out is None:
        result.save()
    print_summary(result)
    print(f"Report: {result.report}")
    raise Exit(0 if result.passed else 1)
