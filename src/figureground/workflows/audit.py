"""The audit, from what users give to what they get."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, overload

import torch

from figureground.core.errors import InputError
from figureground.core.files import AnyPath
from figureground.core.folders import choose_folder
from figureground.core.progress import note
from figureground.core.version import VERSION
from figureground.data.backgrounds import read_backgrounds
from figureground.data.example import Data
from figureground.data.preprocess import Preprocess
from figureground.measure.audit import Measured, measure_model
from figureground.measure.gates import Limits
from figureground.measure.viewer import viewing
from figureground.models.classifier import Classifier
from figureground.models.labels import LabelMatch
from figureground.models.layers import find_layers
from figureground.report.disagreements import draw_disagreements
from figureground.report.gallery import Gallery, draw_gallery
from figureground.workflows.audit_result import AuditResult, audit_job
from figureground.workflows.audited import match_outputs, open_audited
from figureground.workflows.automatic_masks import doubt_verdicts, with_masks
from figureground.workflows.comparison import Comparison
from figureground.workflows.context import Context
from figureground.workflows.line_up import PerModel, is_several, line_up
from figureground.workflows.stage import Stage, agreed_backgrounds

FRAMES_NOTE = (
    "The models resize or crop differently, and each was shown the images in its own frame. "
    "Their edits follow one seed, but may differ in detail."
)


@overload
def audit(
    model: list[Any] | tuple[Any, ...] | dict[str, Any], data: Any, **options: Any
) -> Comparison: ...
@overload
def audit(model: AnyPath | torch.nn.Module, data: Any, **options: Any) -> AuditResult: ...
def audit(  # type: ignore[misc]  # the overloads leave the options to this signature
    model: Any,
    data: Any,
    *,
    masks: AnyPath | None = None,
    out: AnyPath | None = None,
    weights: AnyPath | Sequence[AnyPath | None] | PerModel | None = None,
    classes: AnyPath | Sequence[str] | PerModel | None = None,
    class_map: AnyPath | Mapping[str, Any] | PerModel | None = None,
    size: int | PerModel | None = None,
    crop: float | PerModel | None = None,
    mean: float | Sequence[float] | PerModel | None = None,
    std: float | Sequence[float] | PerModel | None = None,
    preprocess: Preprocess | Any = None,
    context: Context | PerModel | None = None,
    layers: Sequence[str] | PerModel | None = None,
    backgrounds: AnyPath | None = None,
    split: str | None = None,
    group_by: str | None = None,
    exclude: Sequence[str] = (),
    objects: AnyPath | None = None,
    scenes: AnyPath | None = None,
    shapes: AnyPath | None = None,
    exact: bool = False,
    seed: int = 0,
    device: str | torch.device | None = None,
    batch_size: int | None = None,
    max_background_reliance: float | None = None,
    min_accuracy: Mapping[str, float] | None = None,
    images: bool = True,
) -> AuditResult | Comparison:
    """Measure what a model relies on. The options are those of `figureground audit`.

    `model` may also be an `nn.Module`, which is handed back as it was, and `data` a torch
    `Dataset`. Files are written only if `out` is given, or by the result's `save`.
    A list of models, or a dictionary of them by name, gives a `Comparison`.
    """
    limits = Limits(max_background_reliance, min_accuracy or {})
    if batch_size is not None and batch_size < 1:
        raise InputError(f"--batch-size must be at least 1, not {batch_size}.")
    exclude = [exclude] if isinstance(exclude, str) else exclude
    contenders = line_up(
        model,
        weights=weights,
        classes=classes,
        size=size,
        crop=crop,
        mean=mean,
        std=std,
        preprocess=preprocess,
        context=context,
        class_map=class_map,
        layers=layers,
    )
    classifiers = [contender.classifier for contender in contenders]
    reading = {"masks": masks, "group_by": group_by, "exclude": exclude}
    recipe = {"objects": objects, "scenes": scenes, "shapes": shapes}
    audited, split, in_training = open_audited(data, classifiers, split, **reading, **recipe)
    examples = {"data": audited.name, "split": split, "examples": len(audited)}
    subjects = [{"model": c.name, "model_sha256": c.digest(), **examples} for c in classifiers]
    if out is not None:
        choose_folder(out, audit_job(subjects), default="")
    matches = [match_outputs(audited, each.classifier, each.class_map) for each in contenders]
    # Before any long work, so that the last model's mistake does not waste the first one's audit.
    tapped = [find_layers(each.classifier, each.layers) for each in contenders]
    scenery = None if backgrounds is None else read_backgrounds(Path(backgrounds), seed)
    usual, notes = agreed_backgrounds(classifiers)
    audited = with_masks(audited, device)
    stage = Stage(audited, scenery, in_training | usual)

    results: list[AuditResult] = []
    evidence: dict[str, Measured] = {}
    for contender, match, chosen in zip(contenders, matches, tapped, strict=True):
        classifier = contender.classifier
        if len(contenders) > 1:
            note(f"Model {len(results) + 1} of {len(contenders)}: {classifier.name!r}")
        with viewing(classifier, chosen, device, batch_size) as viewer:
            scene = stage.set_for(classifier.preprocess, viewer.device)
            editor, outside = scene.editor(viewer.device), scene.outside
            evidence[classifier.name] = measured = measure_model(
                viewer, editor, scene.checks, audited.classes, match.outputs, seed=seed, exact=exact
            )
            gallery = draw_gallery(measured) if images else Gallery()
        found = measured.audit
        doubt_verdicts(found, audited)
        found.gates = limits.check(found)
        found.notes = [*classifier.notes, *audited.notes]
        found.skipped = [*found.skipped, *(outside.skipped if outside else [])]
        found.settings = {
            **subjects[len(results)],
            **_model_settings(classifier, match, audited),
            "layers": viewer.layers,
            "layers_chosen": bool(contender.layers),
            "data_sha256": scene.frames.digest,
            "group_by": group_by,
            "exclude": list(exclude),
            "backgrounds": scenery.name if scenery else None,
            "backgrounds_sha256": outside.digest if outside else None,
            "exact": exact,
            "seed": seed,
            "device": str(viewer.device),
            "batch_size": viewer.batch_size,
            "versions": {"figureground": VERSION, "torch": str(torch.__version__)},
        }
        results.append(AuditResult.of(measured, gallery))

    result = _compare(results, evidence, notes, images) if is_several(model) else results[0]
    if out is not None:
        result.save(out)
    return result


def _compare(
    results: list[AuditResult], evidence: dict[str, Measured], notes: list[str], images: bool
) -> Comparison:
    if any(result.files != results[0].files for result in results):
        raise InputError(
            f"Some images of {results[0].settings['data']} could be read for one model and not for "
            "another. Audit again when nothing is changing them."
        )
    if len({result.settings["data_sha256"] for result in results}) > 1:
        notes = [*notes, FRAMES_NOTE]
    return Comparison(results, draw_disagreements(evidence) if images else [], notes)


def _model_settings(classifier: Classifier, match: LabelMatch, data: Data) -> dict[str, Any]:
    def describe(output: int) -> str:
        return f"{output}: {classifier.classes[output]}" if classifier.named else str(output)

    return {
        "preprocess": asdict(classifier.preprocess),
        "mean": [round(value, 6) for value in classifier.mean.flatten().tolist()],
        "std": [round(value, 6) for value in classifier.std.flatten().tolist()],
        "context": classifier.context,
        "label_matching": match.how,
        "label_outputs": {
            data.classes[label]: [describe(output) for output in match.outputs[label]]
            for label in sorted({record.label for record in data.records})
        },
    }
