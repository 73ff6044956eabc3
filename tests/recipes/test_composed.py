import itertools

import numpy as np
import pytest
import torch

from figureground import InputError
from figureground.imaging.corruptions import corrupt
from figureground.imaging.draw import draw_objects, draw_scenes
from figureground.recipes import RecipeSettings, as_data, build_recipe

OD = "object_disambiguation"


def build(name="scene-object", **settings):
    return build_recipe(name, RecipeSettings(**{"size": 16, "per_class": 10} | settings))


def everything(split):
    return split.batch(torch.arange(len(split)), with_masks=True)


@pytest.fixture(scope="module")
def paper_sized():
    return {name: build(name, size=8, per_class=1000) for name in ("scene-object", "color-object")}


@pytest.fixture(scope="module")
def small():
    return build()


def test_split_sizes_are_the_papers(paper_sized):
    graded = dict.fromkeys(["p_co_0.15", "p_co_0.3", "p_co_0.45", "p_co_0.6"], 1000)
    sizes = {"train": 16000, "val": 2000, "test": 2000, "background_invariance": 1000, OD: 7500}
    for benchmark in paper_sized.values():
        assert {name: len(split) for name, split in benchmark.splits.items()} == sizes | graded
        assert benchmark.splits["train"].labels.bincount().tolist() == [1600] * 10
        assert benchmark.splits[OD].severities.bincount().tolist() == [0] + [1500] * 5


@pytest.mark.parametrize(("name", "first"), [("color-object", 1.0), ("scene-object", 0.91)])
def test_backgrounds_match_as_often_as_specified(paper_sized, name, first):
    expected = {
        **dict.fromkeys(("train", "val", "test"), (first, 0.73)),
        "background_invariance": (0.1,),
        OD: (1.0,),
        "p_co_0.15": (0.235,),
        "p_co_0.6": (0.64,),
    }
    for part, shares in expected.items():
        split = paper_sized[name].splits[part]
        for environment, share in enumerate(shares):
            matches = (split.labels == split.backgrounds)[split.environments == environment]
            error = (share * (1 - share) / len(matches)) ** 0.5
            assert abs(matches.float().mean() - share) <= 3.5 * error, (part, environment)


def test_wrong_backgrounds_are_uniform(paper_sized):
    train = paper_sized["scene-object"].splits["train"]
    wrong = ((train.backgrounds - train.labels) % 10).bincount()[1:]
    assert (wrong - wrong.float().mean()).abs().max() < 4 * wrong.float().mean().sqrt()


def test_no_object_or_scene_is_in_two_splits(paper_sized):
    splits = paper_sized["scene-object"].splits
    for column in "object_rows", "scene_rows":
        used = {name: set(getattr(split, column).tolist()) for name, split in splits.items()}
        train, val = used.pop("train"), used.pop("val")
        for first, second in itertools.combinations([train, val, set().union(*used.values())], 2):
            assert not first & second


def test_an_image_is_its_drawn_object_on_its_drawn_scene(small):
    split = small.splits["background_invariance"]
    batch = everything(split)
    for row in range(len(split)):
        kind, partner = small.classes[batch.labels[row]], small.classes[batch.backgrounds[row]]
        images, masks = next(draw_objects(kind, 10, 16, seed=7))
        scenes = next(draw_scenes(small.usual_backgrounds[partner], 10, 16, seed=7))
        expected = masks[9] * images[9] + (1 - masks[9]) * scenes[9]
        assert torch.allclose(batch.images[row], expected, atol=1.5 / 255)


def test_colours_are_the_papers():
    benchmark = build("color-object")
    batch = everything(benchmark.splits["train"])
    corners = (batch.images[:, :, 0, 0] * 255).round().int()
    for label, colour in (0, [0, 100, 0]), (6, [0, 225, 225]), (9, [160, 160, 160]):
        assert corners[batch.backgrounds == label].unique(dim=0).tolist() == [colour]


def test_corruption_acts_on_the_whole_frame_and_shows_only_inside_the_mask(small):
    split = small.splits[OD]
    batch, cpu = everything(split), torch.device("cpu")
    clean = split.objects.images.take(split.object_rows, cpu) / 255
    corrupted = corrupt(clean, split.kinds, split.severities, split.seeds)
    scenes = split.bare_backgrounds(torch.arange(len(split)))
    expected = batch.masks * corrupted + (1 - batch.masks) * scenes
    assert torch.allclose(batch.images, expected, atol=1e-6)
    assert (batch.masks * (corrupted - clean)).abs().mean() > 0.005


def test_the_scored_tenth_is_a_subset_of_the_full_set(small):
    def rows(split):
        columns = split.object_rows, split.kinds, split.severities, split.scene_rows, split.seeds
        return set(map(tuple, torch.stack(columns, 1).tolist()))

    full = rows(build(full_disambiguation=True).splits[OD])
    assert len({row[:3] for row in full}) == len(full) == 10 * 75
    assert rows(small.splits[OD]) < full


def test_a_smaller_training_set_is_the_first_objects_and_changes_nothing_else(small):
    smaller = build(train_size=40)
    whole, part = small.splits["train"], smaller.splits["train"]
    assert torch.equal(
        everything(part).images, everything(whole).images[whole.object_rows % 10 < 2]
    )
    assert torch.equal(*(everything(each.splits["test"]).images for each in (small, smaller)))


@pytest.mark.parametrize("name", ["train", OD])
def test_a_row_is_the_same_in_any_batch_and_on_any_device(small, name, device):
    split = small.splits[name]
    whole, rows = everything(split), torch.tensor([60, 3, 3, 41, 17])
    some = split.to(device).batch(rows)
    assert some.masks is None
    assert {some.images.device.type, some.labels.device.type} == {device.type}
    tolerance = 0 if device.type == "cpu" else 1e-3
    assert (some.images.cpu() - whole.images[rows]).abs().mean() <= tolerance
    assert torch.equal(some.backgrounds.cpu(), whole.backgrounds[rows])


def test_material_that_does_not_fit_is_read_from_disk(small, monkeypatch):
    expected = everything(small.splits["train"]).images
    monkeypatch.setattr("figureground.data.pixels.MAX_BYTES_IN_MEMORY", 0)
    split = build().splits["train"]
    assert torch.equal(everything(split).images, expected)
    assert split.objects.images.load(torch.device("cpu")) is None


def test_only_the_data_seed_decides(small):
    torch.manual_seed(123)
    assert build().digest == small.digest
    assert len({small.digest, build(data_seed=8).digest, build(p_co=0.5).digest}) == 3


def test_object_scale_shrinks_the_object_about_the_centre():
    masks = everything(build(size=32, object_scale=0.5).splits["test"]).masks
    assert torch.equal(masks[..., 8:24, 8:24], everything(build().splits["test"]).masks)
    assert masks.sum() == pytest.approx(masks[..., 8:24, 8:24].sum())


def test_as_data_holds_every_row_with_its_scene(small):
    data = as_data(small)
    assert len({record.name for record in data.records}) == sum(map(len, small.splits.values()))
    assert any("stand in" in note for note in data.notes)
    record = [record for record in data.records if record.split == OD][30]
    example, batch = data.read(record), everything(small.splits[OD])
    assert record.background == small.usual_backgrounds[data.classes[record.label]]
    assert record.group == f"{data.classes[record.label]}-9"
    image = np.asarray(example.image)
    assert np.abs(image - batch.images[30].permute(1, 2, 0).numpy() * 255).max() < 0.501
    outside = (batch.masks[30, 0] == 0).numpy()
    assert np.array_equal(image[outside], np.asarray(example.scene)[outside])
    assert example.mask.any()
    assert not example.mask[outside].any()


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("scene", {}, "no recipe 'scene'.*'scene-object'"),
        ("scene-object", {"p_co": [1.5]}, "--p-co 1.5"),
        ("scene-object", {"colour": 1}, "--colour 1"),
        ("scene-object", {"noise": 2}, "no use for --noise"),
        ("color-object", {"scenes": "places"}, "no use for --scenes"),
        ("scene-object", {"masks": "masks"}, "--masks describes the data of --objects"),
        ("scene-object", {"exclude": ["cow"]}, "'cow'"),
        ("scene-object", {"train_size": 180}, "at most 160"),
        ("scene-object", {"train_size": 30}, "multiple of 20"),
        ("scene-object", {"scenes": "nowhere"}, "nowhere is not a folder"),
    ],
)
def test_bad_settings_are_named(name, settings, message):
    with pytest.raises(InputError, match=message):
        build(name, **settings)
