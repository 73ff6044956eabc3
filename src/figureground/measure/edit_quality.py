"""Whether the swaps changed enough, and the right things, to prove anything."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from figureground.measure.donors import Donors
from figureground.measure.mask_checks import MaskChecks
from figureground.measure.plan import NO_DONOR, Plan
from figureground.measure.result import EditQuality

CUT = 0.05
NEGLIGIBLE = 0.05  # of the data
UNLIKE = 0.08  # of full scale, in the most different of colour and texture


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def edit_quality(
    rows: np.ndarray, checks: MaskChecks, cut: np.ndarray, donors: Donors, plan: Plan
) -> EditQuality:
    sound = rows[checks.faults[rows] == ""]
    own, uniform = plan.own_donors, plan.uniform_donors
    swapped = sound[(own[sound] != NO_DONOR) & (uniform[sound] != NO_DONOR)]
    return EditQuality(
        edited=len(sound),
        mask_faults=Counter(fault for fault in checks.faults[rows].tolist() if fault),
        masks_following_edges=_mean(checks.follows_edges[sound]),
        background_share=_mean(1 - checks.cover[sound]),
        fill_share=_mean(donors.fill_around(swapped, uniform[swapped])),
        unlike_backgrounds=_mean(donors.unlikeness(own[swapped], uniform[swapped]) > UNLIKE),
        foreign_backgrounds=_mean(donors.classes[own[swapped]] != donors.classes[uniform[swapped]]),
        objects_cut=_mean(cut[sound] > CUT),
    )


def neglected_classes(shown: np.ndarray, asked: np.ndarray, classes: Sequence[str]) -> list[str]:
    """Classes of which far fewer images were shown than of the rest, if they matter together.

    `shown` has the label of each image shown, and `asked` each label's number of examples. An
    average without these classes says nothing of the whole, whereas an even sample of it does.
    """
    counts = np.bincount(shown, minlength=len(asked))
    neglected = counts < asked * counts.sum() / asked.sum() / 2
    matter = asked[neglected].sum() > NEGLIGIBLE * asked.sum()
    return [classes[int(label)] for label in np.flatnonzero(neglected)] if matter else []
