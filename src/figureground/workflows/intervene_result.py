"""What `intervene` returns."""

import io
from dataclasses import dataclass

import rich.console
import rich.table

from figureground.measure.interventions import GAINS, Change
from figureground.report import interventions_wording as words
from figureground.report.page import in_a_frame, render
from figureground.report.study_cells import number
from figureground.report.study_parts import Table
from figureground.report.terminal import plain_text

TESTS = "BI is Background-Invariance, OD Object-Disambiguation and F geometric factorization."


def _percent(value: float | None, signed: bool = False) -> str:
    return number(None if value is None else 100 * value, 1, signed)


@dataclass(frozen=True, repr=False)
class Interventions:
    """`rotation[form][quantity]` is a `Change`, with `before`, `after` and `effect`.
    `boosting[form][favoured][test]` has one for each of `gains`.
    """

    model: str
    data: str
    layer: str
    rotation: dict[str, dict[str, Change]]
    boosting: dict[str, dict[str, dict[str, list[Change]]]]
    notes: list[str]
    gains: tuple[float, ...] = GAINS

    def _title(self) -> str:
        return f"Interventions on layer {self.layer} of {self.model}, with {self.data}"

    def _tables(self) -> list[Table]:
        rotated = [
            [
                words.FORMS[form],
                words.QUANTITIES[quantity],
                *map(_percent, (change.before, change.after)),
                _percent(change.effect, signed=True),
            ]
            for form, changes in self.rotation.items()
            for quantity, change in changes.items()
        ]
        boosted = [
            [
                words.FORMS[form],
                favoured,
                words.QUANTITIES[test],
                *(_percent(change.effect, signed=True) for change in by_gain),
            ]
            for form, by_favoured in self.boosting.items()
            for favoured, by_test in by_favoured.items()
            for test, by_gain in by_test.items()
        ]
        gains = ["Form", "Favours", "Test", *map(words.gain_name, self.gains)]
        return [
            Table(
                "Rotation (%)",
                words.ROTATION,
                ["Form", "", "Before", "After", "Change"],
                rotated,
                2,
            ),
            Table("Boosting: change in points, by gain", words.BOOSTING, gains, boosted, 3),
        ]

    def __repr__(self) -> str:
        text = io.StringIO()
        console = rich.console.Console(file=text, width=100, color_system=None, force_jupyter=False)
        console.print(plain_text(self._title()), plain_text(TESTS), sep="\n")
        for table in self._tables():
            grid = rich.table.Table(box=None, pad_edge=False)
            for column, title in enumerate(table.header):
                grid.add_column(title, justify="left" if column < table.left else "right")
            for row in table.rows:
                grid.add_row(*row)
            console.print("", table.name, grid, sep="\n")
        console.print("", *(plain_text(f"Note: {note}") for note in self.notes), sep="\n")
        return text.getvalue().rstrip()

    def html(self) -> str:
        notes = [TESTS, *self.notes]
        return render("interventions.html", title=self._title(), tables=self._tables(), notes=notes)

    def _repr_html_(self) -> str:
        return in_a_frame(self.html())
