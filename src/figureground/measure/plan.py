"""Every random choice of an audit, drawn beforehand so that any edit can be replayed."""

from dataclasses import dataclass

import numpy as np

from figureground.core.seeds import random_stream
from figureground.imaging.corruptions import KINDS, SEVERITIES
from figureground.measure.donors import Donors

CELLS = len(KINDS) * len(SEVERITIES)
CANDIDATES = 4  # the donor is the one of these with the least fill around the object
NO_DONOR = -1


@dataclass(frozen=True)
class Plan:
    """One entry an image. An image that cannot be moved has NO_DONOR."""

    own_donors: np.ndarray
    uniform_donors: np.ndarray
    kinds: np.ndarray
    severities: np.ndarray
    noise_seeds: np.ndarray
    hue_turns: np.ndarray


def draw_outside_group(
    rng: np.random.Generator,
    pool: tuple[np.ndarray, np.ndarray],
    wanted: tuple[np.ndarray, np.ndarray],
    count: int,
) -> np.ndarray:
    """`count` uniform draws a row from a pool, of the row's class but never of its group.

    Both arguments are (classes, groups). Returns pool positions, or NO_DONOR if nothing fits.
    """
    (pool_classes, pool_groups), (classes, groups) = pool, wanted
    span = max(pool_groups.max(initial=0), groups.max(initial=0)) + 1
    order = np.lexsort((pool_groups, pool_classes))
    keys = (pool_classes * span + pool_groups)[order]
    # In this order a class is one run, and the row's own group one run inside it to step over.
    start, own_start, own_end, end = (
        np.searchsorted(keys, classes * span + offset)[:, None]
        for offset in (0, groups, groups + 1, span)
    )
    choices = (end - start) - (own_end - own_start)
    places = start + (rng.random((len(classes), count)) * choices).astype(np.int64)
    places += (places >= own_start) * (own_end - own_start)
    return np.append(order, NO_DONOR)[np.where(choices > 0, places, len(order))]


def choose_donors(
    rng: np.random.Generator, donors: Donors, images: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    pool = np.flatnonzero(donors.usable)
    members = donors.classes[pool], donors.groups[pool]
    places = draw_outside_group(rng, members, (classes, donors.groups[images]), CANDIDATES)
    candidates = np.append(pool, NO_DONOR)[places]
    best = np.stack([donors.fill_around(images, column) for column in candidates.T]).argmin(0)
    return candidates[np.arange(len(images)), best]


def _turns(rng: np.random.Generator, labels: np.ndarray) -> np.ndarray:
    """A numbering of the rows in which each label is one shuffled run."""
    shuffled_labels = rng.permutation(labels.max(initial=0) + 1)[labels]
    return np.lexsort((rng.random(len(labels)), shuffled_labels)).argsort()


def choose_uniform_donors(
    rng: np.random.Generator, donors: Donors, images: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Each label meets every background class equally often, its own included."""
    chosen = np.full(len(images), NO_DONOR)
    classes, turns = rng.permutation(donors.uniform_classes), _turns(rng, labels)
    # A class whose only donors are of the object's group passes its turn to the next.
    for passed in range(len(classes)):
        waiting = np.flatnonzero(chosen == NO_DONOR)
        if not len(waiting):
            break
        wanted = classes[(turns[waiting] + passed) % len(classes)]
        chosen[waiting] = choose_donors(rng, donors, images[waiting], wanted)
    return chosen


def draw_plan(donors: Donors, labels: np.ndarray, seed: int, repeat: int = 0) -> Plan:
    """A balanced design. Over `CELLS` repeats every image meets every corruption cell once."""
    movable = np.flatnonzero(donors.usable[: len(labels)])
    rng = random_stream(seed, "donors", repeat)
    own, uniform = np.full((2, len(labels)), NO_DONOR)
    own[movable] = choose_donors(rng, donors, movable, donors.own_classes[labels[movable]])
    uniform[movable] = choose_uniform_donors(rng, donors, movable, labels[movable])

    design = random_stream(seed, "cells")
    turns, hue_turns = np.zeros(len(labels), np.int64), np.zeros(len(labels))
    turns[movable] = _turns(design, labels[movable])
    laps, kinds = np.divmod((turns + design.integers(CELLS) + repeat) % CELLS, len(KINDS))
    golden_steps = _turns(design, labels[movable]) * (np.sqrt(5) - 1) / 2 + design.random()
    hue_turns[movable] = 60 + 240 * (golden_steps % 1)
    return Plan(
        own_donors=own,
        uniform_donors=uniform,
        kinds=design.permutation(len(KINDS))[kinds],
        severities=np.array(SEVERITIES)[(kinds + laps) % len(SEVERITIES)],
        noise_seeds=random_stream(seed, "noise", repeat).integers(2**63, size=len(labels)),
        hue_turns=hue_turns,
    )
