"""A repair's summary, from the two audits and the same edits shown to its alternatives."""

import numpy as np

from figureground.core.errors import some_of
from figureground.data.example import Data
from figureground.data.near_copies import near_copies
from figureground.measure.comparison import Pair
from figureground.measure.conditions import Editor
from figureground.measure.outcomes import Outcomes
from figureground.measure.verdict import UNSOUND
from figureground.methods.calibration import CONTEXTS
from figureground.models.run_folder import RunRecord
from figureground.repair.assessment import (
    Contest,
    WholeFrames,
    aims,
    beyond_reach,
    judge,
    standing,
)
from figureground.repair.result import Fix, Setting, Standing
from figureground.repair.run import Repair
from figureground.repair.views import Material
from figureground.report.comparison_wording import warnings
from figureground.workflows.comparison import Comparison

MISREAD = (
    "An original that only guesses was probably misread, and a repair would learn around that. "
    "Check the labels' mapping and the preprocessing in its audit before you use this model."
)
MISLED = (
    "The original only guesses here. If the test images' colours differ from those of training, "
    "that is its shortcut. If not, it was probably misread: check the labels' mapping and the "
    "preprocessing in its audit before you use this model."
)
WHOLE_FRAMES = (
    "For want of masks, recolouring turned the hue of the whole image, and no background was "
    "swapped, so the two audits hold untouched accuracy alone. --masks measures the rest."
)


def overlaps(material: Material, editor: Editor) -> list[str]:
    """Warnings of test images or groups that the repair has seen."""
    found, frames = [], editor.frames
    seen = {each.group for each in material.frames.records} - {None}
    if groups := seen & {each.group for each in frames.records}:
        found.append(
            f"The groups {some_of(sorted(map(str, groups)))} are both in the test and among those "
            "that the repair was fitted on, which flatters it."
        )
    fitted = material.frames
    return found + near_copies(fitted, np.arange(len(fitted)), frames, np.arange(len(frames)))


def _doubts(done: Repair, comparison: Comparison) -> list[str]:
    guesses = comparison[0].verdict == "broken"
    cause = MISLED if "colour" in done.network.layout.ignores else MISREAD
    if done.network.dial.turns:
        return [*warnings(comparison.summary), *[cause] * guesses]
    # Swaps that prove nothing do not spoil a repair of colour alone.
    spoiled = [f"after: {comparison[1].why}"] * (comparison[1].verdict == "broken")
    return [*spoiled, *[cause] * guesses]


def assess(
    done: Repair,
    record: RunRecord,
    comparison: Comparison,
    editor: Editor,
    tested: Data,
    outputs: list[list[int]],
    batch_size: int,
) -> Fix:
    network, context = done.network, done.results.get("context")
    ignored, whole_frames = network.layout.ignores, isinstance(editor, WholeFrames)
    contexts = [0.0]
    if context is not None:
        contexts = sorted({context, *(round(value, 6) for value in CONTEXTS.tolist())})
    before, after = (result.outcomes for result in comparison)
    contest = Contest(network, contexts, done.frozen, done.controls, with_original=whole_frames)
    replayed = contest.replay(editor, after, outputs, batch_size)
    if whole_frames:
        before, after = replayed.pop(), replayed[0]
    rivals = {c.name: own for c, own in zip(done.controls, replayed[len(contexts) :], strict=True)}

    def stand(own: Outcomes) -> Standing:
        return standing(before, own, editor.frames.records, tested.classes)

    repaired = stand(after)
    sound = all(result.cause not in UNSOUND for result in comparison)
    curve = [] if context is None else zip(contexts, replayed, strict=False)
    return Fix(
        outcome=judge(repaired, sound, ignored),
        ignore=ignored,
        model=network.layout.original,
        data=record.data["name"],
        test=tested.name,
        images=len(before.labels),
        whole_frames=whole_frames,
        context=context,
        context_chosen=done.settings["context"] is None,
        finetuned=done.settings["finetune"],
        before=stand(before),
        after=repaired,
        controls={name: stand(own) for name, own in rivals.items()},
        lead_over_controls={
            name: Pair(own, after).accuracy(*aims(ignored)) for name, own in rivals.items()
        },
        lead_over_original=Pair(before, after).accuracy(*aims(ignored)),
        curve=[Setting(context=value, **dict(stand(own))) for value, own in curve],
        warnings=[*_doubts(done, comparison), *beyond_reach(after, network, record.classes)],
        notes=list(dict.fromkeys([*tested.notes, *record.notes, *[WHOLE_FRAMES] * whole_frames])),
    )
