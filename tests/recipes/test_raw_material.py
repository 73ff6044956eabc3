import itertools
import json

import numpy as np
import pytest
import torch

from figureground import InputError
from figureground.core.tables import write_table
from figureground.recipes import RecipeSettings, build_recipe

PARTS = "train", "val", "test"
PLACES = [
    "b/beach",
    "c/canyon",
    "b/building_facade",
    "s/staircase",
    "d/desert/sand",
    "c/crevasse",
    "b/bamboo_forest",
    "f/forest/broadleaf",
    "b/ball_pit",
    "k/kasbah",
]


def build(name="scene-object", **settings):
    return build_recipe(name, RecipeSettings(**{"size": 16, "per_class": 10} | settings))


def groups_by_part(benchmark):
    groups = [set(benchmark.splits[part].groups()) for part in PARTS]
    assert not any(first & second for first, second in itertools.combinations(groups, 2))
    return groups


@pytest.fixture
def objects(tmp_path, save):
    """Writes a CSV of white squares from (label, group, split) rows."""

    def write(rows):
        save(tmp_path / "mask.png", np.pad(np.full((8, 8), 255), 4))
        table = []
        for n, (label, group, split) in enumerate(rows):
            save(tmp_path / f"{n}.png", np.full((16, 16, 3), 255))
            files = {"path": f"{n}.png", "mask": "mask.png"}
            table.append(files | {"label": label, "group": group, "split": split})
        (tmp_path / "objects.csv").write_text(write_table(table))
        return tmp_path / "objects.csv"

    return write


@pytest.fixture
def scenes(tmp_path, save):
    """Writes scenes whose red channel is their folder's number and whose green is their own."""

    def write(folders, count=5):
        for (number, folder), n in itertools.product(enumerate(folders), range(count)):
            save(tmp_path / "scenes" / folder / f"{n}.png", np.full((9, 12, 3), (number, n, 0)))
        return tmp_path / "scenes"

    return write


@pytest.mark.parametrize("group_by", [None, "^[^-]+"])
def test_eth80_is_split_by_physical_object(shared, group_by):
    benchmark = build(objects=shared / "eth80", scenes=shared / "places", group_by=group_by)
    train, val, test = groups_by_part(benchmark)
    assert (len(train), len(val), len(test)) == (40, 8, 16)
    assert [len(benchmark.splits[part]) for part in PARTS] == [2 * 41 * n for n in (40, 8, 16)]
    published = {file.name.split("-")[0] for file in shared.glob("eth80/test/*/*.jpg")}
    assert {group.removeprefix("test/") for group in test} == published
    assert any("--group-by" in note for note in benchmark.notes) == (group_by is None)
    assert str(shared) not in json.dumps([benchmark.settings, benchmark.notes])


def test_missing_splits_are_held_out_in_whole_groups(objects):
    source = objects([(label, f"{label}{n // 2}", "") for label in "ab" for n in range(20)])
    assert list(map(len, groups_by_part(build(objects=source)))) == [16, 2, 2]


def test_the_datas_own_splits_are_kept(objects):
    rows = [(label, f"{label}-{part}", part) for label in "ab" for part in (*PARTS, "extra")]
    benchmark = build(objects=objects(rows))
    assert groups_by_part(benchmark) == [{f"a-{part}", f"b-{part}"} for part in PARTS]
    assert any("'extra'" in note for note in benchmark.notes)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(label, "rex", part) for label in "ab" for part in PARTS], "'rex'.*more than one"),
        ([(label, label, "") for label in "aabb"], "too few separate objects"),
        ([("a", "", part) for part in PARTS] + [("b", "", "test")], "no training object.*'b'"),
        ([("a", "", "")] * 9, "at least 2 object classes"),
    ],
)
def test_objects_that_cannot_be_split_are_refused(objects, rows, message):
    with pytest.raises(InputError, match=message):
        build(objects=objects(rows))


def test_excluded_classes_go_and_unusable_images_are_listed(objects, tmp_path):
    source = objects([(label, "", "") for label in "abc" for _ in range(6)])
    (tmp_path / "6.png").write_text("not a picture")
    source.write_text(source.read_text().replace("17.png,mask.png", "17.png,"))
    benchmark = build("color-object", objects=source, exclude=["a"])
    assert benchmark.classes == ["b", "c"]
    assert [skipped.file for skipped in benchmark.skipped] == ["6.png", "17.png"]
    assert benchmark.splits["train"].labels.bincount().tolist() == [6, 6]


def test_objects_without_masks_are_refused(scenes):
    with pytest.raises(InputError, match="no masks"):
        build(objects=scenes("ab"))


def test_classes_past_ten_get_colours_of_their_own(objects):
    benchmark = build("color-object", objects=objects([(n % 13, "", "") for n in range(39)]))
    colours = benchmark.splits["train"].bare_backgrounds(torch.arange(13))[:, :, 0, 0]
    assert torch.cdist(colours[10:], colours).sort().values[:, 1].min() > 0.4


@pytest.mark.parametrize(
    "folders",
    [
        PLACES,
        [f"data_256/{folder}" for folder in PLACES],
        [f"train/{folder[2:].replace('/', '-')}" for folder in PLACES],
    ],
)
def test_places365_gives_the_papers_scenes_in_the_papers_order(scenes, folders):
    benchmark = build(scenes=scenes([*folders, folders[0].replace("beach", "bakery")], count=12))
    assert benchmark.usual_backgrounds["mushroom"] == "desert_sand"
    seen = []
    for part in PARTS:
        split = benchmark.splits[part]
        pixels = (split.bare_backgrounds(torch.arange(len(split)))[:, :2, 0, 0] * 255).round()
        assert torch.equal(pixels[:, 0].long(), split.backgrounds)
        seen += set(map(tuple, pixels.tolist()))
    assert len(set(seen)) == len(seen) <= 10 * 10


def test_scenes_named_after_the_classes_are_paired_by_name(objects, scenes):
    source = objects([(label, "", "") for label in ("cow", "ship") * 3])
    benchmark = build(objects=source, scenes=scenes(["attic", "Ship", "cow"]))
    assert benchmark.usual_backgrounds == {"cow": "cow", "ship": "Ship"}


@pytest.mark.parametrize(
    ("folders", "count", "message"),
    [
        (PLACES[:-1], 3, "looks like Places365"),
        (["sea", "sky"], 3, "10 object classes need as many scene classes"),
        (list("abcdefghij"), 2, "fewer than 3 readable images"),
    ],
)
def test_scenes_that_do_not_suffice_are_refused(scenes, folders, count, message):
    with pytest.raises(InputError, match=message):
        build(scenes=scenes(folders, count))
