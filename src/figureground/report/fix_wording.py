"""What a repair gained and cost, in the plain words that the page and the terminal share."""

from figureground.measure.comparison import TRADE_OFF, direction
from figureground.repair.assessment import aims
from figureground.repair.result import Fix
from figureground.report import wording
from figureground.report.comparison_wording import WHERE as AUDITED

HEADLINES = {
    "better": "The repair helps, at no clear cost",
    "trade": "The repair helps, at a cost",
    "no_better": "The repair is no better than the original",
    "worse": "The repair is worse than the original",
    "unknown": "This audit cannot tell whether the repair helps",
}
TONES = {"better": "right", "worse": "wrong"}
WHERE = {"recoloured": "on recoloured images"} | AUDITED
TITLES = {
    "recoloured": "Recoloured",
    "background_invariance": "On a random background",
    "object_disambiguation": "Object hard to see",
    "original": "Untouched images",
    "colour": "Colour reliance, in points",
}
HUE_FREE = (
    "The repair cannot see hue, so turning it changes next to nothing: judge it by its accuracy, "
    "best on photographs whose colours really differ. Colour is sometimes the true cue, as for "
    "ripeness or a traffic light. Where it is, keep the original."
)
CONTROLS = {
    "no_hue": "Hue taken out, with no refit",
    "refit": "Plain refit of the head",
    "dfr_train": "DFR, on training images",
    "dfr_val": "DFR, on validation images",
}


def headline(fix: Fix) -> str:
    return HEADLINES[fix.outcome]


def gains(fix: Fix) -> dict[str, str]:
    """The figures that this repair aims at, and their titles."""
    names = aims(fix.ignore)
    if "colour" in fix.ignore:
        names.insert(1, "colour")
    return {name: TITLES[name] for name in names}


def costs(fix: Fix) -> dict[str, str]:
    names = ["original", *(() if fix.whole_frames else TRADE_OFF), "colour"]
    return {name: TITLES[name] for name in names if name not in gains(fix)}


def aim(fix: Fix) -> str:
    """The figure by which the repair is set against its controls."""
    if "colour" not in fix.ignore:
        return "the mean of the first two rows"
    return (
        "recoloured accuracy" if fix.context is None else "the mean of the first three accuracies"
    )


def changes(fix: Fix) -> str:
    clauses = [
        f"{'up' if change.value > 0 else 'down'} {wording.points(abs(change.value))} points {where}"
        if direction(change)
        else f"not clearly changed {where}"
        for condition, where in WHERE.items()
        if condition in gains(fix) | costs(fix) and (change := fix.after.change[condition])
    ]
    sentences = [f"Accuracy is {', '.join(clauses)}."]
    worst, colour = fix.after.worst_class, fix.after.change["colour"]
    if worst.change and direction(worst.change) < 0:
        lost = wording.points(-worst.change.value)
        sentences.append(f"Its worst class, {worst.label}, is {lost} points down on before.")
    if colour and direction(colour):
        sentences.append(f"It relies {'more' if colour.value > 0 else 'less'} on colour.")
    return " ".join(sentences)


def against_controls(fix: Fix) -> str:
    sentences = []
    for name, lead in fix.lead_over_controls.items():
        if lead is not None:
            gap = wording.points(abs(lead.value))
            how = {1: f"{gap} points better", -1: f"{gap} points worse", 0: "not clearly different"}
            sentences.append(f"{CONTROLS[name]}: the repair is {how[direction(lead)]}.")
    return " ".join(sentences)


def advice(fix: Fix) -> str:
    other = "more images" if fix.finetuned else "--finetune, or more images"
    cues = " or ".join(f"{cue}s" for cue in fix.ignore)
    dial = "" if fix.context is None else " The dial shifts the balance, with no retraining."
    check = (
        "Colour may be the true cue. If not," if fix.context is None else "Check the masks, then"
    )
    return {
        "better": "",
        "trade": f"Use it if {cues} will differ from those in training.{dial}",
        "no_better": f"Keep the original. Any gain is too small to show in {fix.images:,} test "
        f"images; {other}, may do better.",
        "worse": f"Keep the original. {check} try {other}.",
        "unknown": "Keep the original until the warning here is dealt with.",
    }[fix.outcome]
