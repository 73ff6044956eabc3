"""Random choices for a batch of pictures, each picture reading its own row of a table."""

from collections.abc import Callable

import torch
from torch import Tensor

Value = float | Tensor
Span = tuple[float, float]


def hsv(hue: Tensor, saturation: Value, value: Value) -> Tensor:
    """RGB along axis 1, from a hue in degrees."""
    sector = (hue / 60 + hue.new_tensor([5, 3, 1]).view(1, 3, 1, 1)) % 6
    return value * (1 - saturation * torch.minimum(sector, 4 - sector).clamp_(0, 1))


class Dice:
    """Every roll is N×1×1×1, or N×1×1×W for dice that differ from column to column."""

    def __init__(
        self, take: Callable[[int], Tensor], cells: Tensor | None = None, count: int = 1
    ) -> None:
        self._take, self._cells, self._count = take, cells, count

    @classmethod
    def reading(cls, table: Tensor) -> "Dice":
        """Dice that use up the columns of a table of uniform numbers, a row a picture."""
        used = 0

        def take(count: int) -> Tensor:
            nonlocal used
            used += count
            return table.narrow(1, used - count, count)[:, None, None]

        return cls(take)

    def by_cell(self, cells: Tensor, count: int) -> "Dice":
        """Dice with their own result for each of the `count` numbers in `cells`."""
        return Dice(self._take, cells, count)

    def __call__(self, low: float = 0, high: float = 1) -> Tensor:
        rolls = self._take(self._count) * (high - low) + low
        return rolls if self._cells is None else rolls.gather(3, self._cells)

    def chance(self, probability: float) -> Tensor:
        """1 with this probability, else 0."""
        return (self() < probability).float()

    def sign(self) -> Tensor:
        return self.chance(0.5) * 2 - 1

    def colour(self, hue: Span, saturation: Span, value: Span) -> Tensor:
        return hsv(self(*hue), self(*saturation), self(*value))
