"""`images.csv`: one row an image, with what was done to it and what the model said."""

from collections.abc import Iterator

import numpy as np

from figureground.core.tables import write_table
from figureground.imaging.corruptions import KINDS
from figureground.measure.audit import Measured
from figureground.measure.conditions import CONDITIONS
from figureground.measure.outcomes import NOT_SHOWN
from figureground.measure.plan import NO_DONOR


def _number(value: float) -> float | int | str:
    if np.isnan(value):
        return ""
    return int(value) if value == int(value) else round(float(value), 6)


def _rows(measured: Measured) -> Iterator[dict[str, object]]:
    outcomes, checks, donors = measured.outcomes, measured.checks, measured.editor.donors
    plan, flipped, sound = outcomes.plan, outcomes.flipped, checks.sound
    for row, record in enumerate(measured.editor.frames.records):
        cells: dict[str, object] = {
            "file": record.name,
            "label": measured.answer_names[record.label],
            "group": record.group or "",
            "mask": str(checks.faults[row]) or "ok",
            "object_share": _number(checks.cover[row]),
            "flipped": _number(flipped[row]),
        }
        for condition in CONDITIONS:
            answer = outcomes.answers[condition][row]
            cells[f"{condition}_prediction"] = (
                "" if answer == NOT_SHOWN else measured.answer_names[answer]
            )
            cells[f"{condition}_correct"] = _number(outcomes.correct[condition][row])
            cells[f"{condition}_confidence"] = _number(outcomes.confidence[condition][row])
        for name, donor in ("own", plan.own_donors[row]), ("random", plan.uniform_donors[row]):
            found = donor != NO_DONOR
            cells[f"{name}_donor"] = donors.files[donor] if found else ""
            cells[f"{name}_donor_class"] = donors.names[donors.classes[donor]] if found else ""
        yield cells | {
            "corruption": KINDS[plan.kinds[row]] if sound[row] else "",
            "severity": int(plan.severities[row]) if sound[row] else "",
            "hue_turn": round(float(plan.hue_turns[row]), 1) if sound[row] else "",
        }


def images_table(measured: Measured) -> str:
    return write_table(_rows(measured))
