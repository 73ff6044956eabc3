"""Raw material: objects and backgrounds as bytes, each assigned to train, val or test."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from torch import Tensor

from figureground.core.errors import InputError, some_of
from figureground.data.example import Skipped
from figureground.data.pixels import Pixels

HELD_OUT = 0.1  # each of validation and test


@dataclass(frozen=True)
class Material:
    """Row i of each table describes one picture."""

    classes: list[str]
    images: Pixels  # 3×S×S, or 3×1×1 for a plain colour
    labels: np.ndarray
    digest: str
    notes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Objects(Material):
    masks: Pixels
    parts: np.ndarray  # "train", "val" or "test"
    groups: list[str]  # the physical object that each picture shows


@dataclass(frozen=True, kw_only=True)
class Backgrounds(Material):
    """Class c goes with object class c. Rows are sorted by class."""

    rows: dict[str, np.ndarray]  # by part


def kept_classes(classes: Collection[str], exclude: Collection[str] = ()) -> list[str]:
    if unknown := [name for name in exclude if name not in classes]:
        raise InputError(f"--exclude {some_of(unknown)} is none of {some_of(classes, 10)}.")
    kept = [name for name in classes if name not in exclude]
    if len(kept) < 2:
        raise InputError(f"A recipe needs at least 2 object classes, but has {len(kept)}.")
    return kept


def parts_in_order(labels: np.ndarray) -> np.ndarray:
    """Of each class, the first 80% train, the next 10% validate and the last 10% test."""
    parts = np.full(len(labels), "train")
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        held = max(1, round(len(rows) * HELD_OUT))
        parts[rows[-2 * held : -held]] = "val"
        parts[rows[-held:]] = "test"
    return parts


def digest_of(*parts: object) -> str:
    """Run folders are known by this hash of their data, so unlike a cache key it never changes."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, Tensor | np.ndarray):
            digest.update(np.ascontiguousarray(np.asarray(part)).data)
        else:
            digest.update(ascii(part).encode())
    return digest.hexdigest()
