"""`figureground audit`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from figureground.cli import options
from figureground.cli.model_options import is_number, model_option, read_value
from figureground.core.errors import InputError

Each = list[str] | None


def _model(name: str) -> Any:
    return model_option(name, "The model (of several: once for all, or once each; - skips one)")


def _gate(text: str, **settings: Any) -> Any:
    return Option(help=text, rich_help_panel="Gates for CI (exit status 1)", **settings)


def _models_and_data(words: list[str]) -> tuple[list[str], str]:
    for word in words:
        if is_number(word) and not Path(word).exists():
            raise InputError(
                f"{word} is neither a model nor data. If it belongs to an option, write that as "
                "in --mean 0.485,0.456,0.406 or --size 224."
            )
    if len(words) < 2:
        raise InputError(f"Give MODEL and then DATA; there is only {words[0]!r}.")
    return words[:-1], words[-1]


def _accuracy_limits(pairs: list[str]) -> dict[str, float]:
    try:
        limits = [(name, float(limit)) for name, limit in (pair.split("=") for pair in pairs)]
        return dict(sorted(limits))  # of a condition's several limits, the strictest stays
    except ValueError:
        raise InputError(
            f"--min-accuracy takes CONDITION=X, such as original=0.9, not {' '.join(pairs)!r}."
        ) from None


def audit(
    inputs: Annotated[
        list[str],
        Argument(
            metavar="MODEL [MODEL ...] DATA",
            help="MODEL: timm:NAME, hf:NAME, FILE.py:FUNCTION, FILE.onnx or a folder. "
            "DATA: class folders, a CSV, annotations (COCO, VOC, YOLO, ...) or a recipe.",
        ),
    ],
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
    shapes: options.Shapes = None,
    exact: Annotated[
        bool, Option("--exact", help="The paper's full protocol: far slower.")
    ] = False,
    images: Annotated[bool, Option(help="Show pictures in the report.")] = True,
    seed: options.Seed = 0,
    device: options.Device = None,
    batch_size: Annotated[int | None, Option(help="Images a forward pass.")] = None,
    weights: Annotated[Each, _model("weights")] = None,
    classes: Annotated[Each, _model("classes")] = None,
    class_map: Annotated[Each, _model("class_map")] = None,
    size: Annotated[Each, _model("size")] = None,
    crop: Annotated[Each, _model("crop")] = None,
    mean: Annotated[Each, _model("mean")] = None,
    std: Annotated[Each, _model("std")] = None,
    context: Annotated[Each, _model("context")] = None,
    layers: Annotated[Each, model_option("layers", "Inside every model")] = None,
    max_background_reliance: Annotated[
        float | None, _gate("Fail if a wrong background may cost more.", metavar="X")
    ] = None,
    min_accuracy: Annotated[
        list[str] | None, _gate("Fail if it may be lower. Repeatable.", metavar="CONDITION=X")
    ] = None,
) -> None:
    """Measure whether a model reads the object or its surroundings, or compare several."""
    models, data = _models_and_data(inputs)
    repeatable = {
        "weights": weights, "classes": classes, "class_map": class_map, "size": size,
        "crop": crop, "mean": mean, "std": std, "context": context,
    }  # fmt: skip
    values = {
        name: [read_value(name, t) for t in texts or []] for name, texts in repeatable.items()
    }
    parsed: dict[str, Any] = {
        "layers": [name.strip() for names in layers or [] for name in names.split(",")] or None,
        "min_accuracy": _accuracy_limits(min_accuracy or []),
    }
    from figureground.report.terminal import print_comparison, print_summary
    from figureground.workflows.audit import audit as run_audit
    from figureground.workflows.comparison import Comparison
    from figureground.workflows.line_up import PerModel

    for name, given in values.items():
        # With one model the last value holds, but a second checkpoint is surely meant for a second.
        if len(given) > 1 and (len(models) > 1 or name == "weights"):
            parsed[name] = PerModel(*given)
        elif given:
            parsed[name] = given[-1]
    result = run_audit(
        models if len(models) > 1 else models[0],
        data,
        masks=masks,
        out=out,
        backgrounds=backgrounds,
        split=split,
        group_by=group_by,
        exclude=exclude or (),
        objects=objects,
        scenes=scenes,
        shapes=shapes,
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
    if isinstance(result, Comparison):
        print_comparison(result.summary)
    else:
        print_summary(result)
    print(f"Report: {result.report}")
    raise Exit(0 if result.passed else 1)
