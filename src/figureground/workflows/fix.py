"""`fix`: repair a model, and audit it before and after."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from figureground.core.errors import InputError
from figureground.core.files import AnyPath
from figureground.core.folders import choose_folder, claimed
from figureground.core.progress import note
from figureground.core.version import VERSION
from figureground.data.backgrounds import read_backgrounds
from figureground.data.duplicates import without_copies, without_leaks
from figureground.data.example import Data
from figureground.data.preprocess import Preprocess
from figureground.measure.viewer import default_batch_size
from figureground.models.classifier import Classifier, evaluating
from figureground.models.repaired_backbone import layers_to_read
from figureground.models.repaired_run import as_classifier, tensors_of
from figureground.models.run_folder import RunRecord, write_run
from figureground.repair.assessment import WholeFrames
from figureground.repair.run import Options, cues_of, repair
from figureground.repair.views import Material
from figureground.report.fix_pictures import draw_views
from figureground.training.settings import checked
from figureground.workflows.audit import audit
from figureground.workflows.audited import match_outputs
from figureground.workflows.fix_assessment import assess, overlaps
from figureground.workflows.fix_data import Parts, divide, gather, masks_for, sharing_masks
from figureground.workflows.fix_result import REPORTS, FixResult
from figureground.workflows.fix_resume import resumable
from figureground.workflows.load_data import AUTO, is_recipe, open_data
from figureground.workflows.load_model import load_model
from figureground.workflows.stage import Stage


def fix(
    model: AnyPath | torch.nn.Module,
    data: Any,
    *,
    masks: AnyPath | None = None,
    out: AnyPath | None = None,
    ignore: str | Sequence[str] = "background",
    test: Any = None,
    test_masks: AnyPath | None = None,
    finetune: bool = False,
    views: int | None = None,
    context: float | None = None,
    steps: int | None = None,
    lr: float | None = None,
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
    group_by: str | None = None,
    exclude: Sequence[str] = (),
    objects: AnyPath | None = None,
    scenes: AnyPath | None = None,
    shapes: AnyPath | None = None,
    seed: int = 0,
    device: str | torch.device | None = None,
    batch_size: int | None = None,
    images: bool = True,
) -> FixResult:
    """Repair a copy of a model, into a run folder. The options are those of `figureground fix`.

    `model` may also be an `nn.Module`, which is left as it is, and `data` and `test` a torch
    `Dataset`. `context` sets the repaired model's dial, which validation images choose otherwise.
    `ignore` is "background", "colour" or a list of both.
    """
    given = {"finetune": finetune, "views": views, "context": context, "steps": steps, "lr": lr}
    more = {"ignore": cues_of(ignore), "seed": seed, "batch_size": batch_size}
    options = checked(Options, given | more, "fix")
    options.training()
    if isinstance(model, str | os.PathLike) and os.fspath(model).lower().endswith(".onnx"):
        raise InputError(
            "An ONNX file hides its layers, so it cannot be repaired. Give fix the model that it "
            "was exported from, then export the result."
        )
    if test is None and test_masks is not None:
        raise InputError("--test-masks belongs to --test DATA. Give both, or neither.")
    framing: dict[str, Any] = {"size": size, "crop": crop, "mean": mean, "std": std}
    original = load_model(model, weights=weights, classes=classes, preprocess=preprocess, **framing)
    recipe = {"objects": objects, "scenes": scenes, "shapes": shapes}

    def opened(source: Any, masks: AnyPath | None, **settings: Any) -> Data:
        if is_recipe(source):
            settings |= recipe | {"size": original.size}
        return open_data(source, masks=masks, group_by=group_by, **settings)

    exclude = [exclude] if isinstance(exclude, str) else exclude
    whole, apart = opened(data, masks, exclude=exclude, **recipe), None
    if test is not None:
        apart = opened(test, test_masks or (AUTO if masks == AUTO else None))
        apart = open_data(apart, exclude=[name for name in exclude if name in apart.classes])
        if masks is not None and masks != AUTO and test_masks is None:
            apart = sharing_masks(apart, whole, Path(masks).expanduser())
    if not is_recipe(data):
        whole = without_leaks(whole, original.preprocess)
    parts = divide(whole, apart, seed)
    match = match_outputs(parts.fitting, original, class_map)
    outputs = match.outputs
    if not original.named:
        original, class_map = _with_names(original, parts, class_map)
    test_outputs = match_outputs(parts.test, original, class_map).outputs
    read = layers_to_read(original, layers)
    scenery = None if backgrounds is None else read_backgrounds(Path(backgrounds), seed)
    with evaluating(original, device) as place:
        batch_size = batch_size or default_batch_size(original.size, place)

    known = original.usual_backgrounds
    fitting = masks_for(parts.fitting, options, place, masks == AUTO)
    material, usual, notes = gather(fitting, original.preprocess, known, place, options)
    added = [each for each in fitting.notes if each not in parts.fitting.notes]
    notes = [*parts.fitting.notes, *(f"For the repair itself: {each}" for each in added), *notes]
    original.usual_backgrounds = usual
    source = {"name": original.name, "sha256": original.digest(), "label_matching": match.how}
    levels = original.mean.tolist(), original.std.tolist()
    shown = material.frames.digest, material.validates.tolist(), material.scenes.tolist()
    colour = options.ignore if material.retones else ()
    job = repr(("fix", source, levels, read, outputs, shown, options, parts.test.name, *colour))
    name = "-".join(re.findall(r"\w+", original.name))[-100:]
    default = f"runs/{name}-fixed"
    choose_folder(out, job, default)  # refuse before the test images are prepared
    option = "--masks" if test is None else "--test-masks"
    unseen = parts.test
    if test is not None:
        unseen = without_copies(unseen, material.frames, original.preprocess)
    tested = masks_for(unseen, options, place, AUTO in (masks, test_masks), option)
    scene = Stage(tested, scenery, usual).set_for(original.preprocess, place)
    editor = scene.editor(place)
    if "background" not in options.ignore and scene.checks.sound.mean() < 0.5:
        editor = WholeFrames.of(editor, seed)

    with claimed(out, job, default) as folder, resumable(folder) as progress:
        done = repair(
            original, read, outputs, material, whole.classes, options, batch_size, progress
        )
        record = RunRecord(
            method="fix",
            seed=seed,
            classes=original.classes,
            network=done.network.layout,
            preprocess=original.preprocess,
            usual_backgrounds=usual,
            settings=done.settings | {"original": source},
            data=_describe(whole, material),
            execution={"device": str(place), "batch_size": batch_size},
            versions={"figureground": VERSION, "torch": str(torch.__version__)},
            results=done.results,
            notes=[*original.notes, *done.notes, *notes],
        )
        write_run(folder, record, tensors_of(done.network), done.log, REPORTS)
        note(f"Saved the repaired model in {str(folder)!r}. Auditing it beside the original.")

        name = folder.resolve().name
        repaired = as_classifier(done.network, name, original.preprocess, original.classes, usual)
        comparison = audit(
            {"before": original, "after": repaired},
            tested,
            class_map=class_map,
            backgrounds=backgrounds,
            seed=seed,
            device=place,
            batch_size=batch_size,
            images=images,
        )
        summary = assess(done, record, comparison, editor, tested, test_outputs, batch_size)
        summary.warnings += overlaps(material, editor)
        pictured = images and "colour" in options.ignore
        seen = draw_views(editor, comparison[0].outcomes, tested.classes) if pictured else []
        result = FixResult(folder, repaired.cpu(), summary, comparison, seen)
        result.write_report()
    return result


def _with_names(classifier: Classifier, parts: Parts, class_map: Any) -> tuple[Classifier, Any]:
    """Name the outputs after their labels, so that no later data is matched by its own order.

    Returns the class map too, in output numbers, which no name can be mistaken for.
    """
    numbers = classifier.classes
    outputs: dict[str, list[int]] = {}
    for data in [parts.fitting] if class_map is None else [parts.test, parts.fitting]:
        matched = zip(data.classes, match_outputs(data, classifier, class_map).outputs, strict=True)
        outputs |= {label: own for label, own in matched if own}
    names = {output: label for label, own in outputs.items() for output in own}
    named = [names.get(output, f"output {output}") for output in range(len(numbers))]
    if named == numbers:  # the data has no names either
        return classifier, class_map
    return classifier.altered(classifier.preprocess, named), None if class_map is None else outputs


def _describe(data: Data, material: Material) -> dict[str, Any]:
    held = int(material.validates.sum())
    sizes = {"train": len(material.frames) - held, "val": held}
    return {"name": data.name, "hash": material.frames.digest, "sizes": sizes}
