"""The main job on built-in drawings, with no download."""

import os
from dataclasses import replace

import torch

from figureground.core.files import choose_folder, claim_folder
from figureground.core.progress import note
from figureground.core.version import VERSION
from figureground.recipes import RecipeSettings, as_data, build_recipe
from figureground.workflows.audit import audit
from figureground.workflows.audit_result import AuditResult
from figureground.workflows.load_data import take_split
from figureground.workflows.train import train

DRAWINGS = RecipeSettings(per_class=500, p_co=(0.9,))


def demo(
    *,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    steps: int | None = None,
    device: str | torch.device | None = None,
) -> AuditResult:
    """Draw objects that mostly appear in one scene each, train a network on them, and audit it."""
    job = repr(("demo", VERSION, seed, steps))
    folder = choose_folder(out, job, default="figureground-demo")
    note("Drawing ten kinds of object. Nine times in ten, each is in a scene of its own.")
    benchmark = build_recipe("scene-object", DRAWINGS)
    claim_folder(folder, job)
    note("Training a small network on them in the ordinary way (ERM).")
    splits = {name: benchmark.splits[name] for name in ("train", "val")}
    run = train(
        replace(benchmark, splits=splits), out=folder / "erm", seed=seed, steps=steps, device=device
    )
    note("Auditing it on objects and scenes that it has not seen.")
    result = audit(run, take_split(as_data(benchmark), "test"), seed=seed, device=device)
    result.write_into(folder)
    return result
