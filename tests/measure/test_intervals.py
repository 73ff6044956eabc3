import numpy as np
import pytest

from figureground.measure.intervals import estimate

TABLES = 2000


def simulate(rng, sizes, first, second, similarity):
    """Paired right-or-wrong results. A group's images share a difficulty with this probability."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    shared = rng.random(len(groups)) < similarity
    difficulty = np.where(shared, rng.random(len(sizes))[groups], rng.random(len(groups)))
    second_difficulty = np.where(rng.random(len(groups)) < 0.8, difficulty, rng.random(len(groups)))
    return (difficulty < first) * 1.0, (second_difficulty < second) * 1.0, groups


DESIGNS = {
    "12 images": ([1] * 12, 0),
    "40 images": ([1] * 40, 0),
    "600 images": ([1] * 600, 0),
    "5 groups of near-copies": ([20] * 5, 1),
    "16 groups": ([41] * 16, 0.7),
    "100 small groups": ([3] * 100, 0.9),
    "unequal groups": ([60, 30, 10, 10, 5, 5] + [1] * 20, 0.9),
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("first", "second"), [(0.5, 0.5), (0.97, 0.9), (0.85, 0.3)])
def test_intervals_cover_the_truth(design, first, second):
    sizes, similarity = DESIGNS[design]
    rng, covered = np.random.default_rng(0), np.zeros(2)
    for _ in range(TABLES):
        one, other, groups = simulate(rng, sizes, first, second, similarity)
        share, gap = estimate(one, groups), estimate(one - other, groups, difference=True)
        covered += share.low <= first <= share.high, gap.low <= first - second <= gap.high
    assert covered.min() / TABLES >= 0.93


def test_a_few_shared_donors_widen_the_interval_enough():
    rng, images, covered = np.random.default_rng(0), np.arange(300), np.zeros(2)
    for _ in range(TABLES // 2):
        donors = rng.integers(30, size=300)
        correct = (rng.random(300) < rng.beta(1.4, 0.6, 30)[donors]) * 1.0
        both = estimate(correct, images, [donors]), estimate(correct, images)
        covered += [found.low <= 0.7 <= found.high for found in both]
    with_donors, without = covered / (TABLES // 2)
    assert with_donors >= 0.93
    assert without < 0.8


def test_plain_data_gets_the_textbook_width():
    found = estimate(np.arange(1000) % 10 < 7.0 * np.ones(1000), np.arange(1000))
    assert (found.low, found.value, found.high) == pytest.approx((0.6709, 0.7, 0.7276), abs=3e-4)


def test_pairing_narrows_a_difference():
    before = (np.arange(400) % 2) * 1.0
    after = np.where(np.arange(400) < 8, 0, before)
    gap = estimate(before - after, np.arange(400), difference=True)
    assert gap.value == 0.01
    assert gap.high - gap.low < 0.03  # unpaired, it would be 0.14


@pytest.mark.parametrize("count", [1, 2, 10_000])
@pytest.mark.parametrize(("value", "difference"), [(0, False), (1, False), (0, True), (-1, True)])
def test_unanimous_results_still_have_width(count, value, difference):
    found = estimate(np.full(count, float(value)), np.arange(count), difference=difference)
    assert -difference <= found.low <= value <= found.high <= 1
    assert found.low < found.high


def test_missing_values_are_left_out():
    assert estimate(np.array([1, np.nan, 0]), np.arange(3)).value == 0.5
    assert estimate(np.array([np.nan]), np.arange(1)) is None
