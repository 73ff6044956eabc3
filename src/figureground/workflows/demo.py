"""The main job on built-in drawings, with no download."""

from dataclasses import replace
from typing import Any

import torch

from figureground.core.files import AnyPath
from figureground.core.folders import claimed
from figureground.core.progress import note
from figureground.core.version import VERSION
from figureground.recipes import RecipeSettings, as_data, build_recipe
from figureground.workflows.audit import audit
from figureground.workflows.comparison import Comparison
from figureground.workflows.load_data import take_split
from figureground.workflows.train import train

DRAWINGS = RecipeSettings(per_class=500, p_co=(0.97,), size=96)
STEPS = 1200
METHODS = {"erm": "in the ordinary way (ERM)", "fusion": "again, with fusion"}


def demo(
    *,
    out: AnyPath | None = None,
    seed: int = 0,
    steps: int | None = None,
    device: str | torch.device | None = None,
) -> Comparison:
    """Draw objects that mostly appear in one scene each, train on them twice, and compare."""
    steps = STEPS if steps is None else steps
    options: dict[str, Any] = {"seed": seed, "steps": steps, "device": device}
    job = repr(("demo", VERSION, seed, steps))
    with claimed(out, job, default="figureground-demo") as folder:
        note("Drawing ten kinds of object. Each kind is nearly always in a scene of its own.")
        benchmark = build_recipe("scene-object", DRAWINGS)
        splits = {name: benchmark.splits[name] for name in ("train", "val")}
        runs = []
        for method, how in METHODS.items():
            note(f"Training a small network {how}.")
            runs.append(
                train(
                    replace(benchmark, splits=splits), method=method, out=folder / method, **options
                )
            )
        note("Auditing both on objects and scenes that they have not seen.")
        result = audit(runs, take_split(as_data(benchmark), "test"), seed=seed, device=device)
        result.write_into(folder)
    return result
