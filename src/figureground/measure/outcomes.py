"""What the model says about every image under every condition."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from figureground.core.progress import progress
from figureground.measure.conditions import CONDITIONS, CORRUPTED, Editor, donors_under
from figureground.measure.layer_metrics import IsolatedSet
from figureground.measure.plan import CELLS, Plan, draw_plan
from figureground.measure.viewer import Viewer

NOT_SHOWN = -1
# One corruption an image leaves a small set's degraded accuracies too noisy to rank models by.
WANTED_TRIALS, MOST_REPEATS = 900, 3


@dataclass(frozen=True)
class Outcomes:
    """Per-image results. Scores are NaN where a condition could not be applied."""

    labels: np.ndarray
    groups: np.ndarray
    plan: Plan
    predictions: dict[str, np.ndarray]  # the winning output
    answers: dict[str, np.ndarray]  # its label; outputs without one are numbered after the labels
    confidence: dict[str, np.ndarray]  # the probability given to the true label
    correct: dict[str, np.ndarray]  # 0 or 1, or the share of corruption cells passed
    cell_kinds: np.ndarray  # images × corruption cells met
    cell_severities: np.ndarray
    cell_correct: dict[str, np.ndarray]
    cell_plans: list[Plan]  # none under the full protocol, whose many donors even out

    def donors(self, condition: str) -> list[np.ndarray]:
        """Each draw of the images' donors that a score in this condition depends on."""
        plans = self.cell_plans if condition in CORRUPTED else [self.plan]
        return [each for plan in plans if (each := donors_under(plan, condition)) is not None]

    @property
    def flipped(self) -> np.ndarray:
        own, uniform = self.answers["same_class_background"], self.answers["background_invariance"]
        return np.where((own == NOT_SHOWN) | (uniform == NOT_SHOWN), np.nan, own != uniform)


class _Marker:
    """Marks logits against labels, each of which may have several right outputs."""

    def __init__(self, labels: np.ndarray, outputs: list[list[int]], width: int) -> None:
        self.labels = labels
        self.right = np.zeros((len(outputs), width), bool)
        for label, right in enumerate(outputs):
            self.right[label, right] = True
        unlabelled = len(outputs) + np.arange(width)
        self.meaning = np.where(self.right.any(0), self.right.argmax(0), unlabelled)

    def mark(self, rows: np.ndarray, logits: Tensor) -> tuple[np.ndarray, ...]:
        logits, labels = logits.cpu(), self.labels[rows]
        predictions = logits.argmax(1).numpy()
        correct = self.right[labels, predictions]
        confidence = (torch.softmax(logits, 1).numpy() * self.right[labels]).sum(1)
        return (
            predictions,
            np.where(correct, labels, self.meaning[predictions]),
            confidence,
            correct,
        )


def run_conditions(
    viewer: Viewer,
    editor: Editor,
    outputs: list[list[int]],
    isolated: IsolatedSet,
    *,
    seed: int,
    exact: bool,
) -> Outcomes:
    """One pass over the images, and one more for each further corruption cell."""
    labels = np.array([record.label for record in editor.frames.records])
    marker = _Marker(labels, outputs, len(viewer.classifier.classes))
    repeats = CELLS if exact else min(MOST_REPEATS, math.ceil(WANTED_TRIALS / len(labels)))
    first, plans = draw_plan(editor.donors, labels, seed), []
    predictions, answers, confidence, correct = (
        {condition: np.full(len(labels), blank) for condition in CONDITIONS}
        for blank in (NOT_SHOWN, NOT_SHOWN, np.nan, np.nan)
    )
    kinds, severities = np.zeros((2, len(labels), repeats), np.int8)
    cell_correct = {condition: np.full(kinds.shape, np.nan) for condition in CORRUPTED}
    with progress("Showing edited images", len(labels) * repeats) as advance:
        for repeat in range(repeats):
            plan = draw_plan(editor.donors, labels, seed, repeat) if repeat else first
            if not exact:
                plans.append(plan)
            kinds[:, repeat], severities[:, repeat] = plan.kinds, plan.severities
            conditions = CORRUPTED if repeat else CONDITIONS
            # Images of one corruption cell are neighbours, so that they are corrupted together.
            for chunk in viewer.chunks(np.lexsort((plan.severities, plan.kinds))):
                for condition, rows, images in editor.edit(plan, chunk, conditions):
                    if isolated.wants(condition, rows):
                        logits = isolated.collect(condition, rows, images)
                    else:
                        logits = viewer.logits(images)
                    marks = marker.mark(rows, logits)
                    if condition in CORRUPTED:
                        cell_correct[condition][rows, repeat] = marks[-1]
                    if not repeat:
                        tables = predictions, answers, confidence, correct
                        for table, column in zip(tables, marks, strict=True):
                            table[condition][rows] = column
                advance(len(chunk))
    return Outcomes(
        labels=labels,
        groups=editor.donors.groups[: len(labels)],
        plan=first,
        predictions=predictions,
        answers=answers,
        confidence=confidence,
        correct=correct | {condition: cell_correct[condition].mean(1) for condition in CORRUPTED},
        cell_kinds=kinds,
        cell_severities=severities,
        cell_correct=cell_correct,
        cell_plans=plans,
    )
