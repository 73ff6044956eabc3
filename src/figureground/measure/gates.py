"""Pass-or-fail limits for CI, each judged on its interval's unfavourable end."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from figureground.core.errors import InputError, some_of
from figureground.measure.conditions import CONDITIONS
from figureground.measure.result import Audit, Gate
from figureground.measure.verdict import BACKGROUND_MARK, FLIPS_MARK, UNSOUND

TOO_FEW = ". The estimate itself, {:.3f}, would pass: more images would narrow the interval"


@dataclass(frozen=True)
class Limits:
    max_background_reliance: float | None = None
    min_accuracy: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.min_accuracy, Mapping):
            raise InputError('min_accuracy takes a limit by condition, such as {"original": 0.9}.')
        if unknown := set(self.min_accuracy) - set(CONDITIONS):
            raise InputError(
                f"--min-accuracy has no condition {some_of(sorted(unknown))}. "
                f"The conditions are {', '.join(CONDITIONS)}."
            )
        for limit in self.max_background_reliance, *self.min_accuracy.values():
            if limit is not None and not 0 <= limit <= 1:
                raise InputError(f"A gate is a fraction from 0 to 1 (0.05 for 5%), not {limit}.")

    def check(self, result: Audit) -> list[Gate]:
        gates = [
            Gate(name=f"{condition} accuracy at least {limit:g}", passed=passed, why=why)
            for condition, limit in self.min_accuracy.items()
            for passed, why in [_accuracy(result, condition, limit)]
        ]
        if (most := self.max_background_reliance) is not None:
            passed, why = _reliance(result, most)
            gates.append(Gate(name=f"background reliance at most {most:g}", passed=passed, why=why))
        return gates


def _accuracy(result: Audit, condition: str, limit: float) -> tuple[bool, str]:
    accuracy = result.accuracy[condition]
    if result.verdict == "broken":
        return False, "the verdict is broken"
    if accuracy is None:
        return False, "it could not be measured"
    if missed := result.neglected.get(condition):
        return False, f"it could not be measured on {some_of(missed)}"
    why = f"it may be as low as {accuracy.low:.3f}"
    if accuracy.low < limit < accuracy.value:
        why += TOO_FEW.format(accuracy.value)
    return accuracy.low >= limit, why


def _reliance(result: Audit, limit: float) -> tuple[bool, str]:
    background, flips = result.reliance["background"], result.reliance["flips"]
    if result.verdict == "broken":
        return False, "the verdict is broken"
    if result.cause in UNSOUND or background is None or flips is None:
        return False, "the edits prove nothing"
    if missed := result.neglected.get("same_class_background"):
        return False, f"it could not be measured on {some_of(missed)}"
    # On balanced data a biased model loses no accuracy to a swap; only its flips give it away.
    allowed_flips = FLIPS_MARK * max(1, limit / BACKGROUND_MARK)
    if background.high <= limit and flips.low > allowed_flips:
        return False, f"at least {flips.low:.0%} of predictions change with the background"
    why = f"it may be as high as {background.high:.3f}"
    if background.value < limit < background.high and flips.low <= allowed_flips:
        why += TOO_FEW.format(background.value)
    return background.high <= limit, why
