"""`figureground masks`."""

from typing import Annotated

from typer import Argument, Option

from figureground.cli import options
from figureground.cli.output import show


def masks(
    data: Annotated[str, Argument(help="Class folders, a CSV file or annotations.")],
    out: options.Out = None,
    masks: Annotated[
        str | None,
        Option(metavar="DIR", help="Rough masks or filled boxes that say which object is meant."),
    ] = None,
    method: Annotated[
        str,
        Option(
            metavar="outline|best-proposal",
            help="best-proposal is the paper's: the SAM proposal nearest to the true mask.",
        ),
    ] = "outline",
    points: Annotated[
        int | None, Option(help="Side of best-proposal's grid of prompts.", show_default="32")
    ] = None,
    split: Annotated[str | None, Option(help="Only this split.", show_default="all")] = None,
    exclude: options.Exclude = None,
    device: options.Device = None,
    batch_size: Annotated[
        int | None, Option(help="Images at a time.", show_default="1, or 16 on a GPU")
    ] = None,
) -> None:
    """Make object masks with pretrained models, with a score for each and a contact sheet."""
    given = {name: value for name, value in locals().items() if value is not None}
    from figureground import masks as write_masks

    show(write_masks(**given))
