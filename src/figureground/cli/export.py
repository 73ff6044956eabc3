"""`figureground export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from figureground.cli.model_options import model_option, read_value


def export(
    model: Annotated[str, Argument(help="A run folder, timm:NAME, hf:NAME or FILE.py:FUNCTION.")],
    out: Annotated[
        Path, Option(metavar="FILE", help="Ends in .onnx or .pt2. Never overwrites other contents.")
    ],
    context: Annotated[str | None, model_option("context")] = None,
    weights: Annotated[str | None, model_option("weights")] = None,
    classes: Annotated[str | None, model_option("classes")] = None,
    size: Annotated[str | None, model_option("size")] = None,
    crop: Annotated[str | None, model_option("crop")] = None,
    mean: Annotated[str | None, model_option("mean")] = None,
    std: Annotated[str | None, model_option("std")] = None,
) -> None:
    """Save a model as one file that runs without figureground."""
    given = {"context": context, "size": size, "crop": crop, "mean": mean, "std": std}
    values = {name: read_value(name, text) for name, text in given.items()}
    from figureground.workflows.export import export as run_export

    print(f"Exported: {run_export(model, out, weights=weights, classes=classes, **values)}")
