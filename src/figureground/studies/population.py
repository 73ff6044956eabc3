"""A study's models and their measurements, as analyses read them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from figureground.data.batches import Benchmark


@dataclass(frozen=True)
class Row:
    """One model."""

    job: str  # its identity
    options: dict[str, Any]  # "data", "method", "model", "seed" and all that the study sets
    configuration: str  # such as "augment mix=0.3"; shared by the seeds of one setting
    values: dict[str, float] = field(default_factory=dict)  # the columns of runs.csv
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    error: str | None = None  # why the job failed
    cut_short: bool = False  # it failed for want of memory, disk or a worker


@dataclass(frozen=True)
class Population:
    """Iterates over the finished rows."""

    rows: list[Row]  # the failed ones too
    scale: str = "quick"
    benchmarks: Mapping[str, Benchmark] = field(default_factory=dict)  # by job

    def __iter__(self) -> Iterator[Row]:
        return (row for row in self.rows if row.error is None)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def where(self, **options: Any) -> "Population":
        """The rows with these options. A tuple stands for any of its members."""
        allowed = {
            name: value if isinstance(value, tuple) else (value,) for name, value in options.items()
        }
        kept = [
            row
            for row in self.rows
            if all(row.options.get(name) in values for name, values in allowed.items())
        ]
        return replace(self, rows=kept)

    def by(self, option: str) -> dict[Any, "Population"]:
        """Split by an option or by "configuration", in the study's order."""
        groups: dict[Any, list[Row]] = {}
        for row in self.rows:
            key = row.configuration if option == "configuration" else row.options.get(option)
            groups.setdefault(tuple(key) if isinstance(key, list) else key, []).append(row)
        return {key: replace(self, rows=rows) for key, rows in groups.items()}

    def column(self, name: str) -> np.ndarray:
        """One value for each finished row; NaN where it was not measured."""
        return np.array([row.values.get(name, np.nan) for row in self], float)
