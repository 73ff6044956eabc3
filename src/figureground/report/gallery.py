"""The pictures of a report, replayed from an audit's plan."""

import base64
import io
from dataclasses import dataclass, field

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from figureground.imaging.corruptions import KINDS
from figureground.imaging.paste import to_bytes, to_float
from figureground.measure.audit import Measured
from figureground.measure.conditions import CONDITIONS, CORRUPTED, donors_under

LARGEST_SIDE = 224
FLIPS, MISTAKES, MASKS = 18, 12, 6
SWAP = ("original", "same_class_background", "background_invariance")


@dataclass(frozen=True)
class Picture:
    source: str  # a data URI
    condition: str = "original"
    detail: str = ""
    prediction: str = ""
    correct: bool = True


@dataclass(frozen=True)
class Case:
    file: str
    label: str
    pictures: list[Picture]


@dataclass(frozen=True)
class Gallery:
    strip: Case | None = None
    flips: list[Case] = field(default_factory=list)
    mistakes: list[Case] = field(default_factory=list)
    masks: dict[str, list[Case]] = field(default_factory=dict)  # by fault; "" has sound ones


def data_uri(image: Tensor) -> str:
    picture = Image.fromarray(to_bytes(image).permute(1, 2, 0).cpu().numpy())
    picture.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=85 if picture.width > 128 else 95, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def _detail(measured: Measured, condition: str, row: int) -> str:
    plan, donors = measured.outcomes.plan, measured.editor.donors
    parts = []
    if condition in CORRUPTED:
        parts.append(f"{KINDS[plan.kinds[row]].replace('_', ' ')} {plan.severities[row]}")
    if (chosen := donors_under(plan, condition)) is not None:
        parts.append(f"background: {donors.names[donors.classes[chosen[row]]]}")
    if condition == "recoloured":
        parts.append(f"hue turned {plan.hue_turns[row]:.0f}°")
    return ", ".join(parts)


def _case(measured: Measured, row: int, pictures: list[Picture]) -> Case:
    record = measured.editor.frames.records[row]
    return Case(record.name, measured.answer_names[record.label], pictures)


def replay(measured: Measured, row: int, conditions: tuple[str, ...]) -> Case:
    outcomes = measured.outcomes
    pictures = [
        Picture(
            source=data_uri(images[0]),
            condition=condition,
            detail=_detail(measured, condition, row),
            prediction=measured.answer_names[outcomes.answers[condition][row]],
            correct=outcomes.answers[condition][row] == outcomes.labels[row],
        )
        for condition, _, images in measured.editor.edit(outcomes.plan, np.array([row]), conditions)
    ]
    return _case(measured, row, pictures)


def _show_mask(measured: Measured, row: int) -> Case:
    frames = measured.editor.frames
    image, mask = (to_float(table[np.array([row])])[0] for table in (frames.images, frames.masks))
    veil = torch.tensor([0.85, 0.1, 0.75]).view(3, 1, 1)
    return _case(measured, row, [Picture(data_uri(image.lerp(veil, 0.6 * (1 - mask))))])


def varied(rows: np.ndarray, priority: np.ndarray, labels: np.ndarray, count: int) -> list[int]:
    """The highest-priority rows, taking one of each class before a second of any."""
    taken: dict[int, int] = {}
    rounds = {}
    for row in rows[np.argsort(-priority[rows], kind="stable")]:
        rounds[row] = taken[labels[row]] = taken.get(labels[row], 0) + 1
    return sorted(rounds, key=rounds.__getitem__)[:count]


def _clearest_example(measured: Measured) -> int | None:
    """An image on which every edit is easy to see. How the edits turn out plays no part."""
    outcomes, donors = measured.outcomes, measured.editor.donors
    plan = outcomes.plan
    rows = np.flatnonzero(measured.checks.sound)
    if not len(rows):
        return None
    clarity = (
        4.0 * ~np.isnan(outcomes.flipped[rows])
        + 2 * outcomes.correct["original"][rows]
        + 2 * (donors.classes[plan.uniform_donors] != donors.classes[plan.own_donors])[rows]
        + 0.1 * plan.severities[rows]
        - 2 * np.abs(measured.checks.cover[rows] - 0.25)
        - donors.fill_around(rows, plan.uniform_donors[rows])
        - donors.fill_around(rows, plan.own_donors[rows])
    )
    return int(rows[clarity.argmax()])


def draw_gallery(measured: Measured) -> Gallery:
    outcomes, checks = measured.outcomes, measured.checks
    labels, confidence = outcomes.labels, outcomes.confidence
    lost = confidence["same_class_background"] - confidence["background_invariance"]
    flips = varied(np.flatnonzero(outcomes.flipped == 1), lost, labels, FLIPS)
    wrong = np.flatnonzero(outcomes.correct["original"] == 0)
    mistakes = varied(wrong, -confidence["original"], labels, MISTAKES)
    masks = {
        fault: varied(
            np.flatnonzero(checks.faults == fault), outcomes.plan.hue_turns, labels, MASKS
        )
        for fault in ("", "inverted", "empty", "full")
    }
    example = _clearest_example(measured)
    return Gallery(
        strip=None if example is None else replay(measured, example, CONDITIONS),
        flips=[replay(measured, row, SWAP) for row in flips],
        mistakes=[replay(measured, row, ("original",)) for row in mistakes],
        masks={f: [_show_mask(measured, row) for row in rows] for f, rows in masks.items() if rows},
    )
