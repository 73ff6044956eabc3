import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from figureground.data.example import Record
from figureground.data.splitting import hold_out, infer_groups


def test_each_class_gives_its_share():
    sizes = 200, 50, 10
    records = [Record(f"{c}/{n}.png", c) for c, size in enumerate(sizes) for n in range(size)]
    held = hold_out(records, 0.2, seed=0)
    assert np.bincount(np.repeat(range(3), sizes)[held]).tolist() == [40, 10, 2]


def test_the_seed_decides():
    records = [Record(f"{n}.png", n % 2) for n in range(100)]
    assert (hold_out(records, 0.3, 1) == hold_out(records, 0.3, 1)).all()
    assert (hold_out(records, 0.3, 1) != hold_out(records, 0.3, 2)).any()


def test_a_small_class_gives_one_example_and_a_single_one_stays():
    records = [Record(f"{n}.png", label) for n, label in enumerate([0, 1, 1])]
    held = hold_out(records, 0.1, seed=0)
    assert not held[0]
    assert held.sum() == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_huge_group_is_not_given_away(seed):
    groups = ["long"] * 90 + [f"short{n // 2}" for n in range(10)]
    records = [Record(f"{n}.png", 0, group) for n, group in enumerate(groups)]
    assert hold_out(records, 0.1, seed).tolist() == [False] * 90 + [True] * 10


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), max_size=60),
    st.floats(0, 1),
    st.integers(0, 9),
)
def test_groups_stay_whole_and_every_class_stays_in_training(pairs, share, seed):
    records = [Record(f"{n}.png", label, f"g{group}") for n, (label, group) in enumerate(pairs)]
    held = hold_out(records, share, seed)
    kept = [pair for pair, out in zip(pairs, held, strict=True) if not out]
    given_up = [pair for pair, out in zip(pairs, held, strict=True) if out]
    assert not {group for _, group in kept} & {group for _, group in given_up}
    assert {label for label, _ in kept} == {label for label, _ in pairs}


@pytest.mark.parametrize("pattern", ["cow{}-{:03d}-000.jpg", "farm_clip_{}_frame_{}.png"])
def test_series_of_files_stay_together_without_being_named(pattern):
    records = [Record(pattern.format(cow, view), 0) for cow in range(6) for view in range(20)]
    by_cow = hold_out(records, 0.15, seed=0).reshape(6, 20).sum(1)
    assert sorted(by_cow) == [0, 0, 0, 0, 0, 20]


@pytest.mark.parametrize(
    "names",
    [
        [f"american_bulldog_{n}.jpg" for n in range(30)],
        [f"{camera}_{n}.jpg" for camera in ("IMG", "DSC") for n in range(15)],
        [f"{n}_100.jpg" for n in range(30)],
    ],
)
def test_plain_numbering_is_no_series(names):
    records = [Record(name, 0) for name in names]
    assert infer_groups(records) == records


def test_named_groups_are_never_replaced():
    records = [Record(f"cow{n % 3}-{n}.jpg", 0, group=f"day{n}") for n in range(12)]
    assert infer_groups(records) == records
