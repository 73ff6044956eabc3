import numpy as np
import pytest
import torch

from figureground.masking import finder, regions
from figureground.masking.outliner import GRID, vote
from figureground.masking.proposals import nearest


def disc(x, y, radius, side=GRID):
    rows, columns = np.mgrid[:side, :side]
    return np.hypot(columns - x, rows - y) <= radius


def test_two_levels_cuts_where_the_variance_within_classes_is_least():
    values = np.random.default_rng(0).gamma(2, size=(5, 60))
    scaled = finder.two_levels(torch.tensor(values)).numpy()
    for row, result in zip(values, scaled, strict=True):
        within = [
            sum(p.var() * len(p) for p in (row[row < c], row[row >= c])) for c in np.sort(row)[1:]
        ]
        upper = row >= np.sort(row)[1 + np.argmin(within)]
        assert (result[upper].mean(), result[~upper].mean()) == pytest.approx((1, -1))


def test_attention_on_half_an_object_spreads_to_all_of_it_and_strays_are_dropped(device):
    generator = torch.Generator().manual_seed(0)
    truth = torch.tensor(disc(5, 9, 4, finder.GRID)).flatten()
    looks = torch.randn(2, 32, generator=generator)[truth.long()]
    features = looks + 0.1 * torch.randn(looks.shape, generator=generator)
    attended = (truth & (torch.arange(len(truth)) % 2 == 0)).float()
    attended[[3, 250]] = 1
    attention = (5 * attended).softmax(0).expand(1, 2, 6, -1)
    found = finder.objectness(attention.to(device), features[None].to(device))
    assert torch.equal(found.flatten().cpu() > 0, truth)


def test_a_featureless_picture_still_gives_a_region():
    found = finder.objectness(torch.ones(1, 2, 6, 256), torch.ones(1, 256, 8))
    assert found.isfinite().all() and regions.strong_parts(found[0].numpy()).any()


def test_points_lie_on_a_ring_and_not_in_its_hole():
    ring = disc(60, 70, 40) & ~disc(60, 70, 25)
    points = regions.inner_points(ring, 3)
    assert all(ring[int(y), int(x)] for x, y in points)
    assert min(np.linalg.norm(points - np.roll(points, 1, 0), axis=1)) > 30


def test_specks_go_but_a_second_object_and_a_real_gap_stay():
    clean = disc(40, 40, 30) & ~disc(40, 40, 10) | disc(100, 100, 12)
    speckled = clean & ~disc(40, 20, 1) | disc(110, 10, 1)
    assert np.array_equal(regions.without_specks(speckled.astype(float)) > 0.5, clean)
    assert np.array_equal(
        regions.strong_parts(disc(9, 9, 3) + 1.0 * disc(70, 70, 30)), disc(70, 70, 30)
    )


def test_the_vote_prefers_the_whole_object_to_a_confident_part():
    whole, part, scene = disc(64, 64, 30), disc(64, 50, 10), ~disc(0, 0, 5)
    proposals = np.stack([part, whole, scene]).astype(float)
    chances, quality = vote(proposals, np.array([0.99, 0.9, 0.9]), disc(64, 64, 33), boxed=False)
    assert np.array_equal(chances > 0.5, whole)
    assert quality == pytest.approx(0.9 * (30 / 33) ** 2, abs=0.03)
    assert vote(proposals, np.full(3, 0.9), disc(110, 110, 12), boxed=False)[1] < 0.1


def test_a_box_is_spanned_and_not_filled_or_left():
    inside = disc(64, 64, 30)
    box = regions.filled_box(inside)
    assert regions.is_box(box) and not regions.is_box(inside)
    chances, quality = vote(np.stack([inside, box]) * 1.0, np.array([0.95, 0.5]), box, boxed=True)
    assert np.array_equal(chances > 0.5, inside) and quality > 0.8
    spilling, _ = vote(np.ones((1, GRID, GRID)), np.ones(1), box, boxed=True)
    assert regions.box_of(spilling > 0.5) == (32, 32, 97, 97)


def test_the_nearest_proposal_is_area_averaged_and_scored_by_iou():
    truth, half = np.zeros((64, 64), bool), np.zeros((256, 256), bool)
    truth[16:48, 16:48] = True
    half[64:192, 64:129] = True  # the last column is a quarter of a small pixel, and is lost
    best = nearest([np.ones_like(half), half, ~half], truth)
    assert best.quality == 0.5 and regions.box_of(best.mask) == (16, 16, 32, 48)
    assert not nearest([], truth).mask.any()
