"""Accuracies and paired differences, overall and in every breakdown."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from figureground.data.example import Record
from figureground.imaging.corruptions import KINDS, SEVERITIES
from figureground.measure.conditions import CONDITIONS, CORRUPTED
from figureground.measure.donors import Donors
from figureground.measure.intervals import Estimate, estimate
from figureground.measure.outcomes import Outcomes
from figureground.measure.result import CorruptionScores, Estimates, Pull, Scores, Subgroup

DIFFERENCES = {
    "background": ("same_class_background", "background_invariance"),
    "context_benefit": ("object_disambiguation", "corrupted_random_background"),
    "colour": ("original", "recoloured"),
}
RELIANCES = ("background", "flips", "context_benefit", "colour")
SMALLEST_GROUP = 5  # below this a `group` is a photograph's few objects, not a population
MOST_PULLS = 200


class Scorer:
    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes
        self._flipped = outcomes.flipped

    def _estimate(
        self,
        values: np.ndarray,
        rows: np.ndarray,
        conditions: Sequence[str],
        difference: bool = False,
        copies: float = 1,
    ) -> Estimate | None:
        donors = [donor[rows] for each in conditions for donor in self.outcomes.donors(each)]
        groups = self.outcomes.groups[rows]
        return estimate(values, groups, donors, difference=difference, copies=copies)

    def accuracy(self, condition: str, rows: np.ndarray) -> Estimate | None:
        return self._estimate(self.outcomes.correct[condition][rows], rows, [condition])

    def reliance(self, name: str, rows: np.ndarray, copies: float = 1) -> Estimate | None:
        if name == "flips":
            pair = DIFFERENCES["background"]
            return self._estimate(self._flipped[rows], rows, pair, copies=copies)
        first, second = (self.outcomes.correct[condition][rows] for condition in DIFFERENCES[name])
        return self._estimate(first - second, rows, DIFFERENCES[name], True, copies)

    def scores(self, rows: np.ndarray) -> Scores:
        return Scores(
            images=len(rows),
            accuracy={condition: self.accuracy(condition, rows) for condition in CONDITIONS},
            reliance={name: self.reliance(name, rows) for name in RELIANCES},
        )

    def _in_cells(self, cells: np.ndarray) -> Scores:
        rows = np.flatnonzero(cells.any(1))
        own, uniform = (
            np.where(cells, self.outcomes.cell_correct[condition], 0)[rows].sum(1)
            / cells[rows].sum(1)
            for condition in CORRUPTED
        )
        accuracy: Estimates = {
            condition: self._estimate(values, rows, [condition])
            for condition, values in zip(CORRUPTED, (own, uniform), strict=True)
        }
        benefit = self._estimate(own - uniform, rows, CORRUPTED, difference=True)
        images = int((~np.isnan(own)).sum())
        return Scores(images=images, accuracy=accuracy, reliance={"context_benefit": benefit})

    def per_severity(self) -> dict[str, Scores]:
        severities = self.outcomes.cell_severities
        return {str(severity): self._in_cells(severities == severity) for severity in SEVERITIES}

    def per_corruption(self) -> dict[str, CorruptionScores]:
        correct = self.outcomes.cell_correct["object_disambiguation"]
        results = {}
        for number, kind in enumerate(KINDS):
            cells = self.outcomes.cell_kinds == number
            met = {
                str(s): correct[cells & (self.outcomes.cell_severities == s) & ~np.isnan(correct)]
                for s in SEVERITIES
            }
            by_severity = {s: hits.mean() if len(hits) else None for s, hits in met.items()}
            results[kind] = CorruptionScores(**dict(self._in_cells(cells)), by_severity=by_severity)
        return results

    def subgroups(self, records: Sequence[Record], classes: Sequence[str]) -> list[Subgroup]:
        """Untouched accuracy of each class within each value of the data's first grouping column,
        worst first."""
        columns = "background", "attribute", "environment", "group"
        by = next((name for name in columns if any(getattr(r, name) for r in records)), None)
        members = defaultdict(list)
        for row, record in enumerate(records):
            if by and (value := getattr(record, by)):
                members[record.label, value].append(row)
        found = [
            Subgroup(label=classes[label], by=by, value=value, images=len(rows), accuracy=accuracy)
            for (label, value), rows in members.items()
            if by and len(rows) >= (SMALLEST_GROUP if by == "group" else 1)
            if (accuracy := self.accuracy("original", np.array(rows)))
        ]
        return sorted(found, key=lambda group: (group.accuracy.value, -group.images))

    def pulls(self, donors: Donors, answer_names: Sequence[str]) -> list[Pull]:
        """Which answers each background class draws objects to, commonest first."""
        outcomes = self.outcomes
        backgrounds = donors.classes[outcomes.plan.uniform_donors]
        foreign = ~np.isnan(self._flipped) & (backgrounds != donors.own_classes[outcomes.labels])
        answers = outcomes.answers["background_invariance"]
        drawn = foreign & (self._flipped == 1) & (answers != outcomes.labels)
        moved = np.bincount(backgrounds[foreign])
        counts = Counter(zip(backgrounds[drawn], answers[drawn], strict=True))
        return [
            Pull(
                background=donors.names[background],
                prediction=answer_names[answer],
                flipped=count,
                moved=moved[background],
            )
            for (background, answer), count in counts.most_common(MOST_PULLS)
        ]
