"""How models differ, in the plain words that the page and the terminal share."""

from figureground.measure.comparison import DECIDING, TRADE_OFF, Compared, direction
from figureground.measure.intervals import Estimate
from figureground.measure.verdict import UNSOUND
from figureground.report import wording

WHERE = {
    "background_invariance": "on a random background",
    "object_disambiguation": "when the object is hard to see",
    "original": "on untouched images",
}


def _listed(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"


def headline(compared: Compared) -> str:
    models, leaders = compared.models, compared.leaders
    if len(models) == 1:
        return wording.HEADLINES[models[0].verdict]
    if all(model.verdict == "broken" for model in models):
        return "None of these models does better than guessing"
    if any(model.cause in UNSOUND for model in models):
        leaders = {"original": leaders["original"]}
        if leaders["original"] is None:
            return "This audit cannot tell how these models differ"
    elif leaders["original"] in [leaders[condition] for condition in TRADE_OFF]:
        leaders = {condition: leaders[condition] for condition in TRADE_OFF}
    wins: dict[str, list[str]] = {}
    for condition, name in leaders.items():
        if name is not None:
            wins.setdefault(name, []).append(WHERE[condition])
    if wins:
        (name, places), *others = wins.items()
        degree = "more" if len(models) == 2 else "the most"
        rest = "".join(f"; {other}, {_listed(where)}" for other, where in others)
        return f"{name} is {degree} accurate {_listed(places)}{rest}"
    differences = compared.differences.values()
    if any(direction(found.accuracy[c]) for found in differences for c in DECIDING):
        return "These models differ, but no one of them leads all the others"
    if any(direction(change) for found in differences for change in found.reliance.values()):
        return "These models are about as accurate, but rely on different things"
    return "These images show no clear difference between the models"


def sentence(compared: Compared, name: str) -> str:
    """How the model of this name differs from the first."""
    found = compared.differences[name]
    measured = {WHERE[c]: gain for c in DECIDING if (gain := found.accuracy[c])}
    clauses = [
        f"{'gains' if gain.value > 0 else 'loses'} {wording.points(abs(gain.value))} points {where}"
        for where, gain in measured.items()
        if direction(gain)
    ]
    parts = [f"{name} {_listed(clauses)}."] if clauses else []
    if unclear := [where for where, gain in measured.items() if not direction(gain)]:
        parts.append(f"{'It' if clauses else name} shows no clear change {' or '.join(unclear)}.")
    if (flips := found.reliance["flips"]) and direction(flips):
        parts.append(
            f"The background sways {'more' if flips.value > 0 else 'fewer'} of its answers."
        )
    return f"Compared with {compared.models[0].name}, {' '.join(parts)}"


def warnings(compared: Compared) -> list[str]:
    """What spoils the comparison."""
    spoiled: dict[str, list[str]] = {}
    for model in compared.models:
        if model.verdict == "broken" or model.cause in UNSOUND:
            spoiled.setdefault(model.why, []).append(model.name)
    return [f"{_listed(names)}: {why}" for why, names in spoiled.items()]


def signed(value: float) -> str:
    return "+" * (round(100 * value, 1) > 0) + wording.points(value)


def tone(change: Estimate | None, figure: str) -> str:
    """ "right" for a clear improvement, "wrong" for the reverse. Some figures have no good side."""
    better = 0 if figure in ("background_only", "context_benefit", "colour") else 1
    if figure in ("background", "flips"):
        better = -1
    return {1: "right", -1: "wrong", 0: ""}[better * direction(change)]


def reach(compared: Compared) -> float:
    """The farthest that any difference's interval lies from zero."""
    return max(
        max(-change.low, change.high)
        for found in compared.differences.values()
        for change in (*found.accuracy.values(), *found.reliance.values(), found.trade_off_mean)
        if change is not None
    )
