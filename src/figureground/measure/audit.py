"""All the measurements of one model on one set of framed images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from figureground.measure.conditions import Editor
from figureground.measure.edit_quality import edit_quality, neglected_classes
from figureground.measure.intervals import Estimate
from figureground.measure.layer_metrics import IsolatedSet, SwapMetrics
from figureground.measure.mask_checks import MaskChecks
from figureground.measure.outcomes import Outcomes, run_conditions
from figureground.measure.result import Audit, EditQuality, Factorization, Judged
from figureground.measure.scores import Scorer
from figureground.measure.verdict import judge
from figureground.measure.viewer import Viewer


@dataclass(frozen=True)
class Measured:
    """An audit with the per-image evidence behind it, from which any edit can be replayed."""

    audit: Audit
    outcomes: Outcomes
    editor: Editor
    checks: MaskChecks
    answer_names: list[str]  # the data's classes, then the model's outputs


def _layer_fields(isolated: IsolatedSet, swaps: SwapMetrics) -> dict[str, Any]:
    swaps.measure()

    def key(layer: str) -> str:
        return f"{layer} (layer)" if layer in swaps.by_output else layer

    factorization = {}
    for layer, geometry in swaps.geometry.items():
        probe, rsa = isolated.probe_and_rsa(layer)
        geometric = geometry.factorization()
        factorization[key(layer)] = Factorization(probe=probe, rsa=rsa, geometric=geometric)
    weightings = {key(layer): sums for layer, sums in swaps.by_layer.items()} | swaps.by_output
    return {
        "factorization": factorization,
        "weighting": {name: sums.score() for name, sums in weightings.items()},
        "object_share": {name: sums.object_share() for name, sums in weightings.items()},
    }


def _not_computed(whole: Judged, layers: dict[str, Any], edited: int) -> dict[str, str]:
    reason = "No image has a usable mask."
    if edited:
        reason = "No other image or group could lend a background of the class that this needs."
    missing = {
        f"{part}.{name}": reason
        for part in ("accuracy", "reliance", "weighting")
        for name, value in (layers.get(part) or getattr(whole, part)).items()
        if value is None
    }
    if not layers["factorization"]:
        missing["factorization"] = "This model shows no layers, only its outputs."
    for layer, metrics in layers["factorization"].items():
        for name, value in metrics:
            if value is None:
                missing[f"factorization.{layer}.{name}"] = (
                    "The layer does not vary with the images, or there are too few of them: "
                    "a class needs usable masks in three images or groups."
                )
    return missing


def measure_model(
    viewer: Viewer,
    editor: Editor,
    checks: MaskChecks,
    classes: Sequence[str],
    outputs: list[list[int]],
    *,
    seed: int,
    exact: bool,
) -> Measured:
    frames, donors = editor.frames, editor.donors
    isolated = IsolatedSet(viewer, editor, seed, exact)
    outcomes = run_conditions(viewer, editor, outputs, isolated, seed=seed, exact=exact)
    layers = _layer_fields(isolated, SwapMetrics(viewer, editor, seed, exact))
    scorer = Scorer(outcomes)
    neglected = {
        condition: names
        for condition, correct in outcomes.correct.items()
        if (names := neglected_classes(outcomes.labels[~np.isnan(correct)], frames.asked, classes))
    }

    def judged(
        rows: np.ndarray, baseline: float, whole: Judged | None = None
    ) -> tuple[Judged, EditQuality]:
        def forecast(name: str, copies: float) -> Estimate | None:
            return scorer.reliance(name, rows, copies)

        edits = edit_quality(rows, checks, frames.cut, donors, outcomes.plan)
        missed = () if whole else neglected.get("same_class_background", ())
        return judge(scorer.scores(rows), edits, baseline, forecast, whole, missed), edits

    labels, counts = np.unique(outcomes.labels, return_counts=True)
    chance = {label: len(outputs[label]) / len(viewer.classifier.classes) for label in labels}
    # With one class in the data, always guessing it would be perfect, and so no baseline at all.
    baseline = counts.max() / len(frames) if len(labels) > 1 else chance[labels[0]]
    whole, edits = judged(np.arange(len(frames)), baseline)
    members = {label: np.flatnonzero(outcomes.labels == label) for label in labels}
    subgroups = scorer.subgroups(frames.records, classes)
    answer_names = [*classes, *viewer.classifier.classes]
    audit = Audit(
        **dict(whole),
        **layers,
        classes=[classes[label] for label in labels],
        groups=len(np.unique(outcomes.groups)),
        per_class={
            classes[label]: judged(rows, chance[label], whole)[0] for label, rows in members.items()
        },
        per_corruption=scorer.per_corruption(),
        per_severity=scorer.per_severity(),
        subgroups=subgroups,
        worst_group=subgroups[0] if subgroups else None,
        pulls=scorer.pulls(donors, answer_names),
        edits=edits,
        neglected=neglected,
        not_computed=_not_computed(whole, layers, edits.edited),
        skipped=frames.skipped,
    )
    return Measured(audit, outcomes, editor, checks, answer_names)
