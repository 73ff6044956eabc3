"""The `figureground` command."""

import sys
import warnings
from typing import Annotated

import typer

from figureground.cli.audit import audit
from figureground.cli.demo import demo
from figureground.cli.export import export
from figureground.cli.fix import fix
from figureground.cli.interrupt import interruptible
from figureground.cli.make import make
from figureground.cli.masks import masks
from figureground.cli.model_options import join_channels
from figureground.cli.study import study
from figureground.cli.train import train
from figureground.core.errors import InputError
from figureground.core.shortages import explain
from figureground.core.version import VERSION

SMALLER_BATCHES = "Lower --batch-size, or close other programs."
LESS_MEMORY = {
    "audit": SMALLER_BATCHES,
    "masks": SMALLER_BATCHES,
    "train": "Lower --batch-size or --size, or close other programs.",
    "fix": "Lower --batch-size or --views, or close other programs.",
    "make": "Lower --size, or close other programs.",
    "study": "Lower --workers, --batch-size or --size, or close other programs.",
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in demo, audit, masks, train, fix, export, make, study:
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"figureground {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find out whether an image classifier looks at the object or at its background and colour."""


def main() -> None:
    # Pillow warns from 89 megapixels, below our own limit. A program that calls us keeps its say.
    warnings.filterwarnings("ignore", "Image size .* decompression bomb")
    words = join_channels(sys.argv[1:])
    try:
        with interruptible():
            app(words, prog_name="figureground")
    except Exception as error:
        remedy = LESS_MEMORY.get(words[0] if words else "", "Close other programs.")
        message = explain(error, remedy)
        if message is None and not isinstance(error, InputError | OSError):
            raise
        print(f"Error: {message or error}", file=sys.stderr)
        sys.exit(2)
