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
    """Draw a biased data set, train a small network on it and audit that. Needs no download."""
    from figureground.report.terminal import print_summary
    from figureground.workflows.demo import demo as run_demo

    result = run_demo(out=out, seed=seed, steps=steps, device=device)
    print_summary(result)
    print(f"Report: {result.report}")
