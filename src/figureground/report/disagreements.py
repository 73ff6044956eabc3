"""Pictures on which one model is right and another wrong."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from figureground.measure.audit import Measured
from figureground.measure.comparison import DECIDING
from figureground.measure.outcomes import NOT_SHOWN
from figureground.report.gallery import Picture, replay, varied

EACH_CONDITION = 6


@dataclass(frozen=True)
class Disagreement:
    file: str
    label: str
    condition: str
    views: list[dict[str, Picture]]  # one for each distinct picture: who saw it, and their answers


def _rows(models: list[Measured], condition: str) -> list[int]:
    """The widest gaps in confidence. Each pattern of right and wrong models gets its turn."""
    labels = models[0].outcomes.labels
    answers = np.stack([model.outcomes.answers[condition] for model in models])
    right = answers == labels
    rows = np.flatnonzero(right.any(0) & ~right.all(0) & (answers != NOT_SHOWN).all(0))
    gaps = np.ptp([model.outcomes.confidence[condition] for model in models], axis=0)
    across_classes = varied(rows, gaps, labels, len(rows))
    priority = np.zeros(len(labels))
    priority[across_classes] = -np.arange(len(rows))
    patterns = np.unique(right, axis=1, return_inverse=True)[1].ravel()
    return varied(rows, priority, patterns, EACH_CONDITION)


def draw_disagreements(models: Mapping[str, Measured]) -> list[Disagreement]:
    found = []
    for condition in DECIDING:
        for row in _rows(list(models.values()), condition):
            views: dict[str, dict[str, Picture]] = {}
            for name, measured in models.items():
                case = replay(measured, row, (condition,))
                views.setdefault(measured.editor.frames.digest, {})[name] = case.pictures[0]
            found.append(Disagreement(case.file, case.label, condition, list(views.values())))
    return found
