"""The rotation and boosting interventions, on any model and any data with masks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from figureground.core.errors import InputError
from figureground.core.files import AnyPath
from figureground.data.backgrounds import read_backgrounds
from figureground.data.preprocess import Preprocess
from figureground.measure.interventions import boost, rotate
from figureground.measure.interventions_sets import PAPER_SIZES, Sizes, represent_edits
from figureground.measure.viewer import viewing
from figureground.models.layers import find_layers
from figureground.workflows.audited import match_outputs, open_audited
from figureground.workflows.automatic_masks import with_masks
from figureground.workflows.context import Context
from figureground.workflows.intervene_result import Interventions
from figureground.workflows.line_up import is_several
from figureground.workflows.load_model import load_model
from figureground.workflows.stage import Stage

DEFAULT_SIZES = Sizes(anchors=100, partners=25, rows=1500)


def intervene(
    model: AnyPath | torch.nn.Module,
    data: Any,
    *,
    masks: AnyPath | None = None,
    weights: AnyPath | None = None,
    classes: AnyPath | Sequence[str] | None = None,
    class_map: AnyPath | Mapping[str, Any] | None = None,
    size: int | None = None,
    crop: float | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    preprocess: Preprocess | Any = None,
    context: Context | None = None,
    layers: Sequence[str] | None = None,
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
) -> Interventions:
    """Rotate and boost a model's last layer, and measure what that does to both shifted tests.

    The options are those of `audit`; of several `layers`, the last is used. The model is not
    changed, and nothing is written.
    """
    if is_several(model):
        raise InputError("intervene takes one model. Call it once for each.")
    if batch_size is not None and batch_size < 1:
        raise InputError(f"batch_size must be at least 1, not {batch_size}.")
    frame: dict[str, Any] = {"size": size, "crop": crop, "preprocess": preprocess}
    classifier = load_model(
        model, weights=weights, classes=classes, mean=mean, std=std, context=context, **frame
    )
    if not (last := find_layers(classifier, layers)[-1:]):
        raise InputError(
            f"{classifier.name} shows no layer to intervene on. Give the PyTorch model, and if "
            "none is found there, name its last hidden layer in `layers`."
        )
    reading = {"masks": masks, "group_by": group_by, "exclude": exclude}
    recipe = {"objects": objects, "scenes": scenes, "shapes": shapes}
    part, _, in_training = open_audited(data, [classifier], split, **reading, **recipe)
    match = match_outputs(part, classifier, class_map)
    scenery = None if backgrounds is None else read_backgrounds(Path(backgrounds), seed)
    part = with_masks(part, device)
    stage = Stage(part, scenery, in_training | classifier.usual_backgrounds)
    sizes = PAPER_SIZES if exact else DEFAULT_SIZES
    with viewing(classifier, last, device, batch_size) as viewer:
        scene = stage.set_for(classifier.preprocess, viewer.device)
        seen = represent_edits(viewer, scene.editor(viewer.device), match.outputs, sizes, seed)
        rotation = rotate(seen, seed)
    images, shown = len(seen.tests["bi"].labels), len(set(seen.tests["bi"].labels))
    remarks = [
        f"{images:,} of {len(part):,} images were used, in {shown} classes.",
        *(f"Skipped {each.file}: {each.why}" for each in scene.frames.skipped[:1]),
    ]
    if seen.head is None:
        remarks.append("The label-free form needs a layer whose vector alone gives the logits.")
    return Interventions(
        model=classifier.name,
        data=part.name,
        layer=last[0],
        rotation=rotation,
        boosting=boost(seen, sizes.rows, seed),
        notes=[*classifier.notes, *part.notes, *remarks],
    )
