"""The contents of `audit.json`. Every accuracy is a fraction; None is a figure not computable."""

from typing import Any, Literal

from pydantic import BaseModel

from figureground.data.example import Skipped
from figureground.measure.intervals import Estimate

VerdictName = Literal["broken", "inconclusive", "relies_on_background", "background_robust"]
Estimates = dict[str, Estimate | None]


class Scores(BaseModel):
    images: int
    accuracy: Estimates
    reliance: Estimates


class Judged(Scores):
    verdict: VerdictName
    cause: str  # which rule gave the verdict: a key of `verdict.VERDICTS`
    why: str
    images_to_settle: int | None = None


class CorruptionScores(Scores):
    by_severity: dict[str, float | None] = {}


class Factorization(BaseModel):
    probe: float | None
    rsa: float | None
    geometric: float | None


class Subgroup(BaseModel):
    label: str
    by: str  # the column that divides the class
    value: str
    images: int
    accuracy: Estimate


class Pull(BaseModel):
    """Of the objects `moved` onto a background not their own, `flipped` became `prediction`."""

    background: str
    prediction: str
    flipped: int
    moved: int


class EditQuality(BaseModel):
    """How much the edits can prove."""

    edited: int
    mask_faults: dict[str, int]
    masks_following_edges: float | None
    background_share: float | None  # of the frame
    fill_share: float | None  # of the background that shows in swapped images
    unlike_backgrounds: float | None  # share of objects whose two donors look different
    foreign_backgrounds: float | None  # share of objects moved to another class of background
    objects_cut: float | None  # share of objects that lose over a twentieth to the crop


class Gate(BaseModel):
    name: str
    passed: bool
    why: str


class Audit(Judged):
    format: int = 1
    classes: list[str]
    groups: int
    factorization: dict[str, Factorization]
    weighting: dict[str, float | None]
    object_share: dict[str, float | None]
    per_class: dict[str, Judged]
    per_corruption: dict[str, CorruptionScores]
    per_severity: dict[str, Scores]
    subgroups: list[Subgroup]
    worst_group: Subgroup | None
    pulls: list[Pull]
    edits: EditQuality
    neglected: dict[str, list[str]]  # by condition: classes of which it missed most images
    not_computed: dict[str, str]  # why each None is None
    notes: list[str] = []
    gates: list[Gate] = []
    skipped: list[Skipped]
    settings: dict[str, Any] = {}

    @property
    def passed(self) -> bool:
        return all(gate.passed for gate in self.gates)
