"""A whole repair, from a classifier and its training images. No test image is within reach."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, Field

from figureground.core.errors import InputError, some_of
from figureground.core.progress import note
from figureground.core.tables import write_table
from figureground.models.classifier import Classifier
from figureground.models.repaired import UNTOUCHED, Cue, Repaired
from figureground.models.repaired_backbone import freeze
from figureground.repair.controls import Control, fit_controls
from figureground.repair.features import Reader
from figureground.repair.finetune import DEFAULTS, finetune
from figureground.repair.refit import Refit, count_views, lay_out
from figureground.repair.views import TRAINING, Material
from figureground.training.isolation import isolated
from figureground.training.settings import Settings, checked


def cues_of(ignore: str | Sequence[str]) -> tuple[Cue, ...]:
    """What `--ignore` names, in any order or spelling, one by one or with commas."""
    text = ignore if isinstance(ignore, str) else ",".join(map(str, ignore))
    words = {word.strip().lower().replace("color", "colour") for word in text.split(",")}
    if not words <= set(get_args(Cue)):
        raise InputError(f"--ignore takes background, colour or both, not {text!r}.")
    return tuple(cue for cue in get_args(Cue) if cue in words)


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int = 0
    ignore: tuple[Cue, ...] = Field(("background",), repr=False)
    finetune: bool = False
    views: int | None = Field(None, ge=16)
    context: float | None = Field(None, ge=0, le=1)
    batch_size: int | None = Field(None, ge=1)
    steps: int | None = None
    lr: float | None = None

    def training(self) -> Settings | None:
        """Also refuses the options that would have no effect."""
        if self.context is not None and "background" not in self.ignore:
            raise InputError("--context weighs the scene, so it needs --ignore background too.")
        given = self.model_dump(include={"seed", "steps", "lr", "batch_size"}, exclude_none=True)
        if self.finetune:
            return checked(Settings, DEFAULTS | given, "fix")
        if stray := {"steps", "lr"} & given.keys():
            raise InputError(f"--{max(stray)} applies only with --finetune. See also --views.")
        return None


@dataclass(frozen=True)
class Repair:
    network: Repaired
    frozen: Repaired  # as it was before any fine-tuning
    controls: list[Control]
    settings: dict[str, Any]
    results: dict[str, Any]  # on validation images
    log: str
    notes: list[str]


def _limits(network: Repaired, material: Material, classes: list[str], tuned: bool) -> list[str]:
    notes = []
    if others := network.layout.cell_of_output.count(UNTOUCHED):
        kept = (
            "Fine-tuning held their probabilities close to the original's on this data only, so "
            "test them on images of their own."
            if tuned
            else "Each keeps exactly the probability that the original gave it, so the repair "
            "cannot win by silencing them, nor mend a mistake that strongly favours one. One that "
            "led only narrowly can still be overtaken by a class of the data."
        )
        notes.append(f"{others:,} of the model's outputs have no training images here. {kept}")
    if material.retones and len(network.members) < len(network.cell_of_output):
        notes.append(
            "Colour no longer decides among the data's classes, but the model's other outputs "
            "still see it. So the repaired model runs the network twice on each image."
        )
    if left := sorted(set(material.labels.tolist()) - set(material.taught.tolist())):
        names = some_of([classes[label] for label in left])
        usable = " with a usable mask" if material.donors else ""
        notes.append(f"Not repaired, for want of a training image{usable}: {names}.")
    return notes


def repair(
    classifier: Classifier,
    layers: Sequence[str],
    outputs: list[list[int]],
    material: Material,
    classes: list[str],
    options: Options,
    batch_size: int,
    checkpoints: Path,
) -> Repair:
    """`outputs` are the right ones for each of the data's `classes`.

    Fine-tuning keeps its progress in the folder `checkpoints`.
    """
    note(f"Taking a frozen copy of {classifier.name!r}.")
    with isolated(material.device):
        backbone, untraced = freeze(classifier, layers)
        layout, right = lay_out(classifier, backbone, layers, outputs, material, options.ignore)
        frozen = network = Repaired(layout, backbone).to(material.device).eval()
        views = count_views(network, material, options.views)
        refit = Refit(Reader(network, batch_size), material, right, views)
        trials, scores = refit.fit_heads()
        controls, more = fit_controls(refit)
        notes = _limits(network, material, classes, options.finetune)
        settings = options.model_dump(mode="json") | {"views": views}
        settings["remix"] = TRAINING.model_dump() if material.donors else None
        results: dict[str, Any] = {}
        if training := options.training():
            frozen, history = finetune(refit, classes, training, checkpoints)
            settings["training"] = training.model_dump()
            results = {"val_score_frozen": max(scores), "log": list(map(asdict, history.entries))}
            scores = refit.set_dial(refit.validation())
            if max(scores) < results["val_score_frozen"]:
                notes.append("Fine-tuning lowered the validation score. Try fix without it.")
    if untraced:
        notes.append(
            f"The model could not be traced ({untraced}), so this run does not load by itself. "
            "Give the same MODEL, with --weights set to the run's folder."
        )
    if options.context is not None:
        network.dial.context.fill_(options.context)
    if network.dial.turns:
        results["context"] = round(float(network.dial.context), 6)
        results["val_score_by_context"] = scores
    else:
        results["val_score"] = max(scores)
    network.requires_grad_(False)
    log = write_table(map(asdict, trials + more))
    return Repair(network, frozen, controls, settings, results, log, notes)
