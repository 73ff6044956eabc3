"""The `figureground` command."""

import sys
from typing import Annotated

import typer

from figureground.cli.audit import audit
from figureground.cli.demo import demo
from figureground.cli.export import export
from figureground.cli.fix import fix
from figureground.cli.make import make
from figureground.cli.masks import masks
from figureground.cli.model_options import join_channels
from figureground.cli.study import study
from figureground.cli.train import train
from figureground.core.errors import InputError
from figureground.core.version import VERSION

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
    try:
        app(join_channels(sys.argv[1:]), prog_name="figureground")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
