"""What a repair gained and cost, in the plain words that the page and the terminal share."""

from figureground.measure.comparison import direction
from figureground.repair.result import Fix
from figureground.report import wording
from figureground.report.comparison_wording import WHERE

HEADLINES = {
    "better": "The repair helps, at no clear cost",
    "trade": "The repair helps, at a cost",
    "no_better": "The repair is no better than the original",
    "worse": "The repair is worse than the original",
    "unknown": "This audit cannot tell whether the repair helps",
}
TONES = {"better": "right", "worse": "wrong"}
GAINS = {
    "background_invariance": "On a random background",
    "object_disambiguation": "Object hard to see",
}
COSTS = {"original": "Untouched images", "colour": "Colour reliance, in points"}
CONTROLS = {
    "refit": "Plain refit of the head",
    "dfr_train": "DFR, on training images",
    "dfr_val": "DFR, on validation images",
}


def headline(fix: Fix) -> str:
    return HEADLINES[fix.outcome]


def changes(fix: Fix) -> str:
    clauses = [
        f"{'up' if change.value > 0 else 'down'} {wording.points(abs(change.value))} points {where}"
        if direction(change)
        else f"not clearly changed {where}"
        for condition, where in WHERE.items()
        if (change := fix.after.change[condition])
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
    return {
        "better": "",
        "trade": "Use it if backgrounds will differ from those in training. The dial shifts the "
        "balance, with no retraining.",
        "no_better": f"Keep the original. Any gain is too small to show in {fix.images:,} test "
        f"images; {other}, may do better.",
        "worse": f"Keep the original. Check the masks, then try {other}.",
        "unknown": "Keep the original until the warning here is dealt with.",
    }[fix.outcome]
