"""Holding examples out without letting one object, video or patient fall on both sides."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from figureground.core.seeds import random_stream
from figureground.data.example import Record, group_numbers

MIN_SERIES = 3


def _series_of(names: list[str]) -> list[str] | None:
    """Each file name up to the first word that varies, if that sorts the files into series."""
    words = [re.split(r"(?=[-_ .])", PurePosixPath(name).stem) for name in names]
    columns = enumerate(zip(*words, strict=False))
    varying = next((place for place, column in columns if len(set(column)) > 1), None)
    if varying is None:
        return None
    series = ["".join(name[: varying + 1]) for name in words]
    sizes = Counter(series).values()
    # IMG_* beside DSC_* is too few series to split by, and image_0001 is no series at all.
    several = len(sizes) >= MIN_SERIES and max(sizes) <= len(names) / 2
    return series if several and len(sizes) <= len(names) / 2 else None


def infer_groups(records: Sequence[Record]) -> list[Record]:
    """Where the data has no groups, make one of each series of files, such as `cow3-*`.

    A wrong guess only makes a split coarser, whereas a missed series leaks across it.
    """
    grouped = list(records)
    if any(record.group is not None for record in records):
        return grouped
    by_label = defaultdict(list)
    for row, record in enumerate(records):
        by_label[record.label].append(row)
    for rows in by_label.values():
        if series := _series_of([records[row].name for row in rows]):
            for row, group in zip(rows, series, strict=True):
                grouped[row] = replace(records[row], group=group)
    return grouped


def hold_out(records: Sequence[Record], share: float, seed: int) -> np.ndarray:
    """True for about `share` of each class, taken in whole groups (see `infer_groups`).

    Every class keeps an example on the training side, and gives one up if its groups allow.
    """
    groups = group_numbers(infer_groups(records))
    contents: list[Counter[int]] = [Counter() for _ in range(groups.max(initial=-1) + 1)]
    for group, record in zip(groups, records, strict=True):
        contents[group][record.label] += 1
    total = Counter(record.label for record in records)
    held: Counter[int] = Counter()
    chosen = np.zeros(len(contents), dtype=bool)

    def comes_closer(group: int) -> bool:
        def miss(label: int, extra: int) -> float:
            return abs((held[label] + extra) / total[label] - share)

        return sum(miss(label, n) - miss(label, 0) for label, n in contents[group].items()) < 0

    def take(group: int) -> None:
        if all(held[label] + n < total[label] for label, n in contents[group].items()):
            chosen[group] = True
            held.update(contents[group])

    order = random_stream(seed, "hold out").permutation(len(contents)).tolist()
    for group in filter(comes_closer, order):
        take(group)
    if share > 0:
        for group in sorted(order, key=lambda group: contents[group].total()):
            if any(held[label] == 0 for label in contents[group]):
                take(group)
    return chosen[groups]
