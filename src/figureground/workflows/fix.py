"""`fix`: repair a model, and audit it before and after."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from figureground.core.devices import choose_device
from figureground.core.errors import InputError, some_of
from figureground.core.files import choose_folder, claim_folder
from figureground.core.progress import note
from figureground.core.version import VERSION
from figureground.data.backgrounds import read_backgrounds
from figureground.data.example import Data
from figureground.data.preprocess import Preprocess
from figureground.measure.comparison import TRADE_OFF, Pair
from figureground.measure.conditions import Editor
from figureground.measure.outcomes import Outcomes
from figureground.measure.verdict import UNSOUND
from figureground.measure.viewer import default_batch_size
from figureground.methods.calibration import CONTEXTS
from figureground.models.classifier import Classifier, evaluating
from figureground.models.labels import match_labels
from figureground.models.repaired_backbone import layers_to_read
from figureground.models.repaired_run import as_classifier, tensors_of
from figureground.models.run_folder import RunRecord, write_run
from figureground.repair.assessment import Contest, beyond_reach, judge, standing
from figureground.repair.result import Fix, Setting, Standing
from figureground.repair.run import Options, Repair, repair
from figureground.repair.views import Material
from figureground.report.comparison_wording import warnings
from figureground.training.settings import checked
from figureground.workflows.audit import AnyPath, audit
from figureground.workflows.automatic_masks import with_masks
from figureground.workflows.comparison import Comparison
from figureground.workflows.fix_data import Parts, divide, gather, shared_images
from figureground.workflows.fix_result import FixResult
from figureground.workflows.load_data import AUTO, is_recipe, open_data
from figureground.workflows.load_model import load_model
from figureground.workflows.stage import Stage

MISREAD = (
    "An original that only guesses was probably misread, and a repair would learn around that. "
    "Check the labels' mapping and the preprocessing in its audit before you use this model."
)


def fix(
    model: AnyPath | torch.nn.Module,
    data: Any,
    *,
    masks: AnyPath | None = None,
    out: AnyPath | None = None,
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
    seed: int = 0,
    device: str | torch.device | None = None,
    batch_size: int | None = None,
    images: bool = True,
) -> FixResult:
    """Repair a copy of a model, into a run folder. The options are those of `figureground fix`.

    `model` may also be an `nn.Module`, which is left as it is, and `data` and `test` a torch
    `Dataset`. `context` sets the repaired model's dial, which validation images choose otherwise.
    """
    given = {"finetune": finetune, "views": views, "context": context, "steps": steps, "lr": lr}
    options = checked(Options, given | {"seed": seed, "batch_size": batch_size}, "fix")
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
    recipe = {"objects": objects, "scenes": scenes}

    def opened(source: Any, masks: AnyPath | None, **settings: Any) -> Data:
        if is_recipe(source):
            settings |= recipe | {"size": original.size}
        return open_data(source, masks=masks, group_by=group_by, **settings)

    exclude = [exclude] if isinstance(exclude, str) else exclude
    whole, apart = opened(data, masks, exclude=exclude, **recipe), None
    if test is not None:
        apart = opened(test, test_masks or (AUTO if masks == AUTO else None))
        apart = open_data(apart, exclude=[name for name in exclude if name in apart.classes])
    parts = divide(whole, apart, seed)
    outputs, how = _match(parts.fitting, original, class_map)
    if not original.named:
        original, class_map = _with_names(original, parts, class_map)
    test_outputs, _ = _match(parts.test, original, class_map)
    read = layers_to_read(original, layers)
    scenery = None if backgrounds is None else read_backgrounds(Path(backgrounds), seed)
    with evaluating(original, None if device is None else choose_device(device)) as place:
        batch_size = batch_size or default_batch_size(original.size, place)

    known = original.usual_backgrounds
    material, usual, notes = gather(parts.fitting, original.preprocess, known, place, seed)
    original.usual_backgrounds = usual
    source = {"name": original.name, "sha256": original.digest(), "label_matching": how}
    levels = original.mean.tolist(), original.std.tolist()
    shown = material.frames.digest, material.validates.tolist(), material.donors.classes.tolist()
    job = repr(("fix", source, levels, read, outputs, shown, options, parts.test.name))
    name = "-".join(re.findall(r"\w+", original.name))[-100:]
    folder = choose_folder(out, job, default=f"runs/{name}-fixed")
    tested = with_masks(parts.test, place)
    scene = Stage(tested, scenery, usual).set_for(original.preprocess, place)

    done = repair(original, read, outputs, material, whole.classes, options, batch_size)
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
    claim_folder(folder, job)
    write_run(folder, record, tensors_of(done.network), done.log)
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
    editor = Editor(scene.frames, scene.donors, place)
    summary = _assess(done, record, comparison, editor, tested, test_outputs, batch_size)
    seen = {each.group for each in parts.fitting.records} - {None}
    if groups := seen & {each.group for each in tested.records}:
        summary.warnings.append(
            f"The groups {some_of(sorted(map(str, groups)))} are both in the test and among those "
            "that the repair was fitted on, which flatters it."
        )
    if shared := shared_images(material.frames, scene.frames):
        summary.warnings.append(
            f"{shared:,} of the {len(scene.frames):,} test images are also among those that the "
            "repair was fitted on, which flatters it."
        )
    result = FixResult(folder, repaired.cpu(), summary, comparison)
    result.write_report()
    return result


def _match(data: Data, classifier: Classifier, class_map: Any) -> tuple[list[list[int]], str]:
    used = {record.label for record in data.records}
    match = match_labels(data.classes, classifier, class_map, used, numbered=data.numbered)
    return match.outputs, match.how


def _with_names(classifier: Classifier, parts: Parts, class_map: Any) -> tuple[Classifier, Any]:
    """Name the outputs after their labels, so that no later data is matched by its own order.

    Returns the class map too, in output numbers, which no name can be mistaken for.
    """
    numbers = classifier.classes
    outputs = {
        label: own
        for data in ([parts.fitting] if class_map is None else [parts.test, parts.fitting])
        for label, own in zip(data.classes, _match(data, classifier, class_map)[0], strict=True)
        if own
    }
    names = {output: label for label, own in outputs.items() for output in own}
    named = [names.get(output, f"output {output}") for output in range(len(numbers))]
    if named == numbers:  # the data has no names either
        return classifier, class_map
    return classifier.altered(classifier.preprocess, named), None if class_map is None else outputs


def _describe(data: Data, material: Material) -> dict[str, Any]:
    held = int(material.validates.sum())
    sizes = {"train": len(material.frames) - held, "val": held}
    return {"name": data.name, "hash": material.frames.digest, "sizes": sizes}


def _assess(
    done: Repair,
    record: RunRecord,
    comparison: Comparison,
    editor: Editor,
    tested: Data,
    outputs: list[list[int]],
    batch_size: int,
) -> Fix:
    context = done.results["context"]
    contexts = sorted({context, *(round(value, 6) for value in CONTEXTS.tolist())})
    before, after = (result.outcomes for result in comparison)
    contest = Contest(done.network, contexts, done.frozen, done.controls)
    replayed = contest.replay(editor, after, outputs, batch_size)
    rivals = {c.name: own for c, own in zip(done.controls, replayed[len(contexts) :], strict=True)}

    def stand(own: Outcomes) -> Standing:
        return standing(before, own, editor.frames.records, tested.classes)

    repaired = stand(after)
    sound = all(result.cause not in UNSOUND for result in comparison)
    return Fix(
        outcome=judge(repaired, sound),
        model=done.network.layout.original,
        data=record.data["name"],
        test=tested.name,
        images=len(before.labels),
        context=context,
        context_chosen=done.settings["context"] is None,
        finetuned=done.settings["finetune"],
        before=stand(before),
        after=repaired,
        controls={name: stand(own) for name, own in rivals.items()},
        lead_over_controls={n: Pair(own, after).accuracy(*TRADE_OFF) for n, own in rivals.items()},
        curve=[
            Setting(context=value, **dict(stand(own)))
            for value, own in zip(contexts, replayed, strict=False)
        ],
        warnings=[
            *warnings(comparison.summary),
            *[MISREAD] * (comparison[0].verdict == "broken"),
            *beyond_reach(after, done.network, record.classes),
        ],
        notes=list(dict.fromkeys([*tested.notes, *record.notes])),
    )
