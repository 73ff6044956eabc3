"""The plain words that the page and the terminal share."""

from figureground.core.errors import some_of
from figureground.measure.intervals import Estimate
from figureground.measure.result import Audit

HEADLINES = {
    "broken": "This model does no better than guessing",
    "inconclusive": "This audit cannot tell what the model relies on",
    "relies_on_background": "This model relies on the background",
    "background_robust": "This model holds up when the background changes",
}
SHORT_VERDICTS = {
    "broken": "broken",
    "inconclusive": "inconclusive",
    "relies_on_background": "relies on background",
    "background_robust": "robust",
}
CONDITIONS = {
    "original": "Untouched",
    "same_class_background": "On its usual background",
    "background_invariance": "On a random background",
    "object_disambiguation": "Degraded, on its usual one",
    "corrupted_random_background": "Degraded, on a random one",
    "object_only": "Object alone",
    "background_only": "Background alone",
    "recoloured": "Recoloured",
}
RELIANCES = {
    "background": "A wrong background costs",
    "context_benefit": "A right background buys",
    "flips": "Predictions that flip",
    "colour": "A change of colour costs",
}
_CHECK_MASKS = "Look at the masks in this report: white, or any non-zero value, marks the object."
_EXPORTED = (
    "Go back to the model that this file was exported from: repair it with “figureground fix”, or "
    "if it has a dial, export it with --context 0."
)
_ADVICE = {
    "guessing": [
        "Check the label mapping in this report. Correct it with --classes or --class-map.",
        "Check that --size, --crop, --mean and --std are those used in training.",
        "Check that the trained weights were loaded (--weights), and that they fit this data.",
    ],
    "faulty_masks": [_CHECK_MASKS, "Correct or invert the faulty masks, and audit again."],
    "misplaced_masks": [
        _CHECK_MASKS,
        "Make sure that each mask belongs to its image and follows the outline, not a loose box.",
    ],
    "pasting": [
        _CHECK_MASKS,
        "If some classes are scenes rather than objects, leave them out with --exclude.",
    ],
    "no_donors": ["Add images from more groups, or lend backgrounds with --backgrounds DIR."],
    "no_background": [
        "Audit pictures in which more of the scene shows; --crop 1 keeps the whole frame.",
        "Lend whole scenes with --backgrounds DIR, so that no part of a background is fill.",
    ],
    "alike": ["Give --backgrounds DIR, a folder of scenes in which the model may be used."],
    "relies": [
        "Look at the flipped images: would these backgrounds occur where the model is used?",
        "Repair it with “figureground fix MODEL TRAINING_DATA”, or collect images of the "
        "affected classes in other surroundings.",
    ],
    "robust": [
        "Keep it so: add --max-background-reliance 0.05 to this command in CI.",
        "If the model will meet scenes unlike these, audit on those with --backgrounds DIR.",
    ],
    "neglected": [
        "Give those classes readable images with masks, in at least two groups each.",
        "Or leave them out on purpose, with --exclude.",
    ],
    "too_few": ["Audit more images, of different objects, to narrow the intervals."],
}


def reliant_classes(audit: Audit) -> list[str]:
    """Classes that rely on the background, worst first."""
    costs = {
        name: cost.value
        for name, result in audit.per_class.items()
        if result.verdict == "relies_on_background" and (cost := result.reliance["background"])
    }
    return sorted(costs, key=lambda name: -costs[name])


def next_steps(audit: Audit) -> list[str]:
    steps = list(_ADVICE[audit.cause])
    if audit.cause == "relies" and (dial := audit.settings.get("context")):
        steps[-1] = f"Its dial is at {dial:g}, so it uses the scene on purpose. Try --context 0."
    elif audit.cause == "relies" and audit.settings["model"].lower().endswith(".onnx"):
        steps[-1] = _EXPORTED
    if reliant := reliant_classes(audit):
        worst = some_of(reliant, 3)
        if audit.cause == "relies":
            steps.insert(0, f"Start with the classes that lean on it most: {worst}.")
        else:
            steps.insert(0, f"Whatever the average, these classes do rely on it: {worst}.")
    return steps


def short_name(name: str) -> str:
    """ImageNet's classes are lists of synonyms."""
    return name.split(", ")[0]


def percent(value: float | None) -> str:
    return "–" if value is None else f"{100 * value:.1f}%"


def points(value: float | None) -> str:
    return "–" if value is None else f"{round(100 * value, 1) + 0:.1f}".replace("-", "−")


def interval(estimate: Estimate | None) -> str:
    return "" if estimate is None else f"{points(estimate.low)} to {points(estimate.high)}"
