"""The verdict, and the reason for it in plain words."""

import math
from collections.abc import Callable, Sequence

from figureground.core.errors import some_of
from figureground.measure.intervals import Estimate
from figureground.measure.result import EditQuality, Judged, Scores, VerdictName

BACKGROUND_MARK, FLIPS_MARK = 0.05, 0.10
MOST_FAULTY_MASKS = 0.25
FEWEST_MASKS_ON_EDGES = 0.6
LEAST_BACKGROUND, LEAST_REAL_SCENE = 0.15, 0.03
FEWEST_UNLIKE = 0.3
FORECASTS = (1.25, 1.5, 2, 3, 5, 8, 12, 20, 35, 60, 100)

# Causes for which the edits prove nothing, whatever the figures say.
UNSOUND = ("faulty_masks", "no_donors", "pasting", "misplaced_masks", "no_background", "alike")
VERDICTS: dict[str, VerdictName] = {
    "guessing": "broken",
    **dict.fromkeys(UNSOUND, "inconclusive"),
    "relies": "relies_on_background",
    "robust": "background_robust",
    "neglected": "inconclusive",
    "too_few": "inconclusive",
}

Finding = tuple[str, str]  # a cause, and its explanation
Forecast = Callable[[str, float], Estimate | None]


def _guessing(original: Estimate, baseline: float) -> Finding | None:
    # A lucky guesser lands just above the baseline; a small sample alone must not condemn a model.
    lucky = original.low <= baseline and original.high < baseline + (1 - baseline) / 4
    if original.value > baseline and not lucky:
        return None
    return "guessing", (
        f"It is right on {original.value:.0%} of the untouched images, "
        f"no better than the {baseline:.0%} of guessing."
    )


def _unsound(scores: Scores, edits: EditQuality, original: Estimate) -> Finding | None:
    faults = edits.mask_faults
    faulty = faults.get("inverted", 0) + faults.get("empty", 0)
    full = faults.get("full", 0)
    given = edits.edited + faulty + full
    if full > given / 2:
        return "no_background", f"Hardly any background shows: {full} of {given} masks are full."
    if not edits.edited or faulty > MOST_FAULTY_MASKS * given:
        counts = ", ".join(f"{count} {fault}" for fault, count in faults.items())
        return "faulty_masks", f"Too many masks cannot be used or look wrong: {counts}."
    pasted = scores.accuracy["same_class_background"]
    if pasted is None or scores.reliance["background"] is None:
        return "no_donors", "There is no second image or group to lend a background of its class."
    if pasted.value <= original.value / 2:
        return "pasting", (
            f"Pasting alone, onto a background of the same class, takes accuracy from "
            f"{original.value:.0%} to {pasted.value:.0%}, so the swaps prove nothing."
        )
    reliant = _settled(scores.reliance["background"], scores.reliance["flips"]) == "relies"
    return _uninformative(edits, reliant)


def _uninformative(edits: EditQuality, reliant: bool) -> Finding | None:
    on_edges, background = edits.masks_following_edges or 0, edits.background_share or 0
    scene = background * (1 - (edits.fill_share or 0))
    if background < LEAST_BACKGROUND or scene < LEAST_REAL_SCENE:
        return "no_background", (
            f"Hardly any background shows: objects leave {background:.0%} of the frame, "
            f"and real scene makes up {scene:.0%} of a swapped image."
        )
    if on_edges < FEWEST_MASKS_ON_EDGES:
        return "misplaced_masks", (
            f"Only {on_edges:.0%} of the masks follow an edge in their picture, "
            "so the swaps may not separate object from background."
        )
    if reliant:  # backgrounds that sway the model are not alike to it, however they look to us
        return None
    if not edits.foreign_backgrounds:
        return "alike", "There is only one class of background, so no object met a foreign one."
    if (edits.unlike_backgrounds or 0) < FEWEST_UNLIKE:
        return "alike", "The backgrounds are all alike, so swapping them changes almost nothing."
    return None


def _settled(background: Estimate | None, flips: Estimate | None) -> str | None:
    if background is None or flips is None:
        return None
    if background.low > BACKGROUND_MARK or flips.low > FLIPS_MARK:
        return "relies"
    return "robust" if background.high < BACKGROUND_MARK and flips.high < FLIPS_MARK else None


def _images_to_settle(images: int, forecast: Forecast) -> int | None:
    for copies in FORECASTS:
        if _settled(forecast("background", copies), forecast("flips", copies)):
            step = 10 ** max(1, int(math.log10(images * copies)) - 1)
            return math.ceil(images * copies / step) * step
    return None


def judge(
    scores: Scores,
    edits: EditQuality,
    baseline: float,
    forecast: Forecast,
    whole: Judged | None = None,
    neglected: Sequence[str] = (),
) -> Judged:
    """The first verdict that fits. `baseline` is the accuracy of guessing.

    A class is judged with the verdict on the `whole`: what spoils that spoils each class too.
    """
    original = scores.accuracy["original"]
    assert original is not None
    spoiled = (whole.cause, whole.why) if whole and whole.cause in UNSOUND else None
    if whole and whole.verdict == "broken":
        finding: Finding | None = whole.cause, whole.why
    else:
        finding = _guessing(original, baseline) or spoiled or _unsound(scores, edits, original)
    needed = None
    if finding is None:
        background, flips = scores.reliance["background"], scores.reliance["flips"]
        assert background is not None and flips is not None
        cause = _settled(background, flips)
        why = (
            f"On a random background its accuracy {'falls' if background.value >= 0 else 'rises'} "
            f"by {abs(100 * background.value):.1f} points, "
            f"and {flips.value:.0%} of its predictions change."
        )
        if cause == "relies" and background.low <= BACKGROUND_MARK:
            why += " The verdict rests on those changed predictions."
        elif cause != "relies" and neglected:
            cause = "neglected"
            why += f" But few or no images of {some_of(neglected)} could be swapped."
        elif cause == "robust" and original.low <= baseline:
            cause, why = "too_few", f"{why} But so few images cannot show that it beats guessing."
        elif cause is None:
            cause, needed = "too_few", _images_to_settle(scores.images, forecast)
            why += (
                f" At this rate about {needed:,} images would settle it."
                if needed
                else " That is so near the mark that more images are unlikely to settle it."
            )
        finding = cause, why
    cause, why = finding
    return Judged(
        **dict(scores), verdict=VERDICTS[cause], cause=cause, why=why, images_to_settle=needed
    )
