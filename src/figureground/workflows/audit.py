"""The audit, from what users give to what they get."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from figureground.core.devices import choose_device
from figureground.core.errors import InputError
from figureground.core.files import choose_folder
from figureground.core.version import VERSION
from figureground.data.backgrounds import read_backgrounds
from figureground.data.example import Data
from figureground.data.frames import frame_data
from figureground.data.preprocess import Preprocess
from figureground.measure.audit import measure_model
from figureground.measure.conditions import Editor
from figureground.measure.donors import gather_donors, usual_backgrounds
from figureground.measure.gates import Limits
from figureground.measure.mask_checks import check_masks
from figureground.measure.viewer import Viewer, default_batch_size
from figureground.models.classifier import Classifier, evaluating
from figureground.models.labels import LabelMatch, match_labels
from figureground.models.layers import find_layers
from figureground.models.taps import Taps
from figureground.report.gallery import Gallery, draw_gallery
from figureground.report.images_table import images_table
from figureground.workflows.audit_result import AuditResult, audit_job
from figureground.workflows.load_data import is_recipe, load_data, take_split
from figureground.workflows.load_model import load_model

AnyPath = str | os.PathLike[str]


def audit(
    model: Any,
    data: Any,
    *,
    masks: AnyPath | None = None,
    out: AnyPath | None = None,
    weights: AnyPath | None = None,
    classes: AnyPath | Sequence[str] | None = None,
    class_map: AnyPath | Mapping[str, Any] | None = None,
    size: int | None = None,
    crop: float | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    preprocess: Preprocess | Any = None,
    layers: Sequence[str] | None = None,
    backgrounds: AnyPath | None = None,
    split: str | None = None,
    group_by: str | None = None,
    exclude: Sequence[str] = (),
    objects: AnyPath | None = None,
    scenes: AnyPath | None = None,
    exact: bool = False,
    seed: int = 0,
    device: str | torch.device | None = None,
    batch_size: int | None = None,
    max_background_reliance: float | None = None,
    min_accuracy: Mapping[str, float] | None = None,
    images: bool = True,
) -> AuditResult:
    """Measure what a model relies on. The options are those of `figureground audit`.

    `model` may also be an `nn.Module`, which is handed back as it was, and `data` a torch
    `Dataset`. Files are written only if `out` is given, or by the result's `save`.
    """
    limits = Limits(max_background_reliance, min_accuracy or {})
    if batch_size is not None and batch_size < 1:
        raise InputError(f"--batch-size must be at least 1, not {batch_size}.")
    classifier = load_model(
        model,
        weights=weights,
        classes=classes,
        size=size,
        crop=crop,
        mean=mean,
        std=std,
        preprocess=preprocess,
    )
    recipe: dict[str, Any] = {"objects": objects, "scenes": scenes}
    if is_recipe(data):
        recipe["size"] = classifier.size
    whole = load_data(data, masks=masks, group_by=group_by, exclude=exclude, **recipe)
    audited, split = _audited_part(whole, split)
    if out is not None:
        choose_folder(out, audit_job(classifier.name, audited.name), default="")
    used = {record.label for record in audited.records}
    match = match_labels(audited.classes, classifier, class_map, used, numbered=audited.numbered)
    if not audited.has_masks:
        raise InputError(
            f"{audited.name} has no object masks. Give --masks DIR, a folder that mirrors the "
            "images, or use a CSV with a mask column or a COCO file."
        )
    scenery = None if backgrounds is None else read_backgrounds(Path(backgrounds), seed)
    trained_on = [record for record in whole.records if record.split == "train"]
    usual = usual_backgrounds(trained_on, whole.classes) | classifier.usual_backgrounds

    with (
        evaluating(classifier, None if device is None else choose_device(device)) as place,
        Taps(classifier, find_layers(classifier, layers)) as taps,
    ):
        batch_size = batch_size or default_batch_size(classifier.size, place)
        viewer = Viewer(taps, batch_size)
        frames = frame_data(audited, classifier.preprocess)
        outside = scenery and frame_data(scenery, classifier.preprocess, "Reading backgrounds")
        checks = check_masks(frames, place)
        donors = gather_donors(frames, audited.classes, checks.sound, usual, place, outside or None)
        editor = Editor(frames, donors, place)
        measured = measure_model(
            viewer, editor, checks, audited.classes, match.outputs, seed=seed, exact=exact
        )
        gallery = draw_gallery(measured) if images else Gallery()

    found = measured.audit
    found.gates = limits.check(found)
    found.notes = [*classifier.notes, *audited.notes]
    found.skipped = [*found.skipped, *(outside.skipped if outside else [])]
    found.settings = {
        **_model_settings(classifier, match, audited, used),
        "layers": viewer.layers,
        "layers_chosen": bool(layers),
        "data": audited.name,
        "data_sha256": frames.digest,
        "split": split,
        "group_by": group_by,
        "exclude": list(exclude),
        "backgrounds": scenery.name if scenery else None,
        "backgrounds_sha256": outside.digest if outside else None,
        "exact": exact,
        "seed": seed,
        "device": str(place),
        "batch_size": batch_size,
        "versions": {"figureground": VERSION, "torch": str(torch.__version__)},
    }
    result = AuditResult.of(found, gallery, images_table(measured))
    if out is not None:
        result.save(out)
    return result


def _audited_part(data: Data, split: str | None) -> tuple[Data, str]:
    """By default, the part that the model is least likely to have trained on."""
    if split is not None:
        return take_split(data, split), split
    present = {record.split for record in data.records}
    held_out = next((name for name in ("test", "val") if name in present), None)
    if held_out is None or len(present) == 1:
        return data, "all"
    part = take_split(data, held_out)
    note = f"Only the data's {held_out} split was audited; --split chooses another, or all."
    return replace(part, notes=[*part.notes, note]), held_out


def _model_settings(
    classifier: Classifier, match: LabelMatch, data: Data, used: set[int]
) -> dict[str, Any]:
    def describe(output: int) -> str:
        return f"{output}: {classifier.classes[output]}" if classifier.named else str(output)

    return {
        "model": classifier.name,
        "model_sha256": classifier.digest(),
        "preprocess": asdict(classifier.preprocess),
        "mean": [round(value, 6) for value in classifier.mean.flatten().tolist()],
        "std": [round(value, 6) for value in classifier.std.flatten().tolist()],
        "label_matching": match.how,
        "label_outputs": {
            data.classes[label]: [describe(output) for output in match.outputs[label]]
            for label in sorted(used)
        },
    }
