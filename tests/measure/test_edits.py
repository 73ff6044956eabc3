from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from planted import SIZE, planted_data

from figureground.data.frames import frame_data
from figureground.data.preprocess import Preprocess
from figureground.data.read import read_data
from figureground.measure.conditions import CONDITIONS, Editor
from figureground.measure.donors import gather_donors
from figureground.measure.mask_checks import check_masks
from figureground.measure.plan import CELLS, NO_DONOR, draw_outside_group, draw_plan

CPU = torch.device("cpu")


def prepare(data, size=SIZE, device=CPU, usual=None):
    frames = frame_data(data, Preprocess(size))
    donors = gather_donors(
        frames, data.classes, check_masks(frames, device).sound, usual or {}, device
    )
    labels = np.array([record.label for record in frames.records])
    return Editor(frames, donors, device), labels


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), max_size=12), st.integers(0, 4))
def test_draws_reach_exactly_the_other_groups_of_the_class(pool, group):
    classes, groups = np.array(pool, int).reshape(-1, 2).T
    wanted = np.array([1]), np.array([group])
    drawn = draw_outside_group(np.random.default_rng(0), (classes, groups), wanted, 300)
    allowed = set(np.flatnonzero((classes == 1) & (groups != group)))
    assert set(drawn[0]) == (allowed or {NO_DONOR})


def test_the_design_is_balanced_and_groups_never_donate_to_themselves():
    editor, labels = prepare(planted_data(600, record=lambda i: {"group": str(i // 40)}))
    plan, donors = draw_plan(editor.donors, labels, seed=3), editor.donors
    assert (labels[plan.own_donors] == labels).all()
    for chosen in plan.own_donors, plan.uniform_donors:
        assert (donors.groups[chosen] != donors.groups).all()
    assert set(Counter(zip(labels, labels[plan.uniform_donors], strict=True)).values()) == {37, 38}
    cells = Counter(zip(labels, plan.kinds, plan.severities, strict=True))
    assert len(cells) == 4 * 75 and set(cells.values()) == {2}
    assert 60 <= plan.hue_turns.min() < 62 and 298 < plan.hue_turns.max() <= 300


def test_the_full_protocol_meets_every_cell_once():
    editor, labels = prepare(planted_data(8))
    plans = [draw_plan(editor.donors, labels, 0, repeat) for repeat in range(CELLS)]
    assert len({(plan.kinds[5], plan.severities[5]) for plan in plans}) == 75


def test_own_background_is_the_one_seen_in_training():
    data = planted_data(80, record=lambda i: {"background": "sea" if i % 3 else "land"})
    editor, labels = prepare(data, usual={"disc": "land"})
    own = draw_plan(editor.donors, labels, 0).own_donors
    for record, donor in zip(data.records, own, strict=True):
        assert data.records[donor].background == ("land" if record.label == 2 else "sea")


def edited(editor, plan, step):
    images = {condition: [] for condition in CONDITIONS}
    for rows in np.array_split(np.arange(75), range(step, 75, step)):
        for condition, _, batch in editor.edit(plan, rows):
            images[condition].append(batch)
    return {condition: torch.cat(batches) for condition, batches in images.items()}


def test_each_condition_changes_only_what_it_says_at_any_batch_size(device):
    editor, labels = prepare(planted_data(75), device=device)
    plan = draw_plan(editor.donors, labels, 0)
    shown, singly = edited(editor, plan, 75), edited(editor, plan, 1)
    assert all(torch.equal(shown[condition], singly[condition]) for condition in CONDITIONS)

    inside = (editor.frames.masks[np.arange(75)] > 0).to(device)
    objects = {condition: images * inside for condition, images in shown.items()}
    scenes = {condition: images * ~inside for condition, images in shown.items()}
    for condition in "same_class_background", "background_invariance", "object_only":
        assert torch.equal(objects[condition], objects["original"])
    assert torch.equal(objects["object_disambiguation"], objects["corrupted_random_background"])
    assert torch.equal(scenes["object_disambiguation"], scenes["same_class_background"])
    assert torch.equal(scenes["corrupted_random_background"], scenes["background_invariance"])
    assert torch.equal(scenes["recoloured"], scenes["original"])
    assert not scenes["object_only"].any()
    assert (objects["recoloured"] - objects["original"]).abs().amax((1, 2, 3)).min() > 0.9
    assert shown["background_only"].max() < 0.75  # every object colour has a channel near 1


def test_donors_are_chosen_for_real_scene(shared):
    editor, labels = prepare(read_data(shared / "photos"), 64)
    plan, rows = draw_plan(editor.donors, labels, 0), np.arange(len(labels))
    chosen = editor.donors.fill_around(rows, plan.uniform_donors).mean()
    assert chosen < editor.donors.fill_around(rows, rows[::-1]).mean() - 0.1


@pytest.mark.parametrize("name", ["photos", "photos/pets"])
def test_real_masks_pass_and_spoiled_ones_do_not(shared, name):
    from dataclasses import replace

    data = read_data(shared / name)

    def checked(spoil):
        def read(record):
            example = data.read(record)
            return replace(example, mask=np.ascontiguousarray(spoil(example.mask)))

        return check_masks(frame_data(replace(data, read=read), Preprocess(96)), CPU)

    true = checked(lambda mask: mask)
    assert true.sound.mean() > 0.98 and true.follows_edges.mean() > 0.85
    assert (checked(np.logical_not).faults == "inverted").mean() > 0.9
    assert checked(np.flipud).follows_edges.mean() < 0.5
