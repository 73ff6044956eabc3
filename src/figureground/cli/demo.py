"""`figureground demo`."""

from typing import Annotated

from typer import Option

from figureground.cli import options


def demo(
    out: options.Out = None,
    seed: options.Seed = 0,
    steps: Annotated[int | None, Option(help="Training steps.")] = None,
    device: options.Device = None,
) -> None:
    """Draw a biased data set, train on it with ERM and with fusion, and compare. No download."""
    from figureground.report.terminal import print_comparison
    from figureground.workflows.demo import demo as run_demo

    result = run_demo(out=out, seed=seed, steps=steps, device=device)
    print_comparison(result.summary)
    print(f"Report: {result.report}")
