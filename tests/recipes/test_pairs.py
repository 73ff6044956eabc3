import itertools
import pickle
from collections import Counter

import h5py
import numpy as np
import pytest
import torch
from skimage.color import rgb2lab

from figureground import load_data, make
from figureground.core.errors import InputError
from figureground.data.preprocess import Preprocess
from figureground.imaging.paste import to_bytes
from figureground.recipes import RecipeSettings, as_data, build_recipe
from figureground.recipes.fruit_files import VARIETIES, foreground
from figureground.workflows.benchmark import benchmark_of

TINY = {"size": 16, "train_size": 40, "val_size": 20, "test_size": 50}
PAINTS = np.array([(170, 70, 70), (170, 160, 80), (90, 100, 170), (80, 140, 80), (160, 80, 150)])


def build(name, **settings):
    return build_recipe(name, RecipeSettings(**{"size": 16} | settings))


def pairs(split):
    return Counter(zip(split.attributes.tolist(), split.labels.tolist(), strict=True))


def everything(split):
    return split.batch(torch.arange(len(split)), with_masks=True)


def middles(split):
    return to_bytes(everything(split).images[..., 8, 8]).cpu().numpy().astype(int)


def fruit(paint):
    return np.pad(np.full((10, 10, 3), paint), ((3, 3), (3, 3), (0, 0)), constant_values=255)


@pytest.mark.parametrize("name", ["color-fruit", "ao-clevr", "color-fashion"])
def test_stand_ins_show_seen_pairs_until_the_test(name):
    for correlation, steps in ("full", [0]), ("semi", [0, 1]):
        benchmark = build(name, correlation=correlation, **TINY)
        count, (train, val, test) = len(benchmark.classes), benchmark.splits.values()
        seen = {((i + step) % count, i) for i in range(count) for step in steps}
        assert set(pairs(train)) == set(pairs(val)) == seen and len(pairs(test)) == count**2
        assert (len(train), len(val), len(test)) == (40, 20, 50)
        assert np.ptp(list(pairs(test).values())) <= 1 and "stand in" in benchmark.notes[0]
    sent = pickle.loads(pickle.dumps(benchmark)).splits["test"]
    assert torch.equal(everything(sent).images, everything(test).images)
    assert torch.equal(everything(sent).attributes, test.attributes)


@pytest.mark.parametrize("name", ["diagvib", "diagvib-animal", "color-fruit"])
def test_what_make_writes_is_read_back_for_training(name, tmp_path):
    composed = as_data(build(name, **TINY))
    written = load_data(make(name, tmp_path / "out", **TINY))
    for ours, theirs in zip(composed.records, written.records, strict=True):
        assert composed.classes[ours.label] == written.classes[theirs.label]
        assert (ours.attribute, ours.split) == (theirs.attribute, theirs.split)
    assert np.array_equal(composed[-1].image, written[-1].image)
    assert np.array_equal(composed[-1].mask, written[-1].mask)
    benchmark = benchmark_of(written, Preprocess(16), val_share=0.1, seed=0)
    assert bool(benchmark.attributes) == (name != "diagvib")


def test_white_inside_a_fruit_is_fruit():
    picture = fruit(PAINTS[0])
    picture[7:9, 7:9] = 255
    assert foreground(picture).sum() == 100


def test_raw_fruit_is_recoloured_to_the_training_medians(tmp_path, save, device):
    for folder, paint in zip((*VARIETIES, "Lemon"), (*PAINTS, 9), strict=True):
        for film, frame in itertools.product(("", "r_"), (1, 2, 3, 20, 100)):
            save(tmp_path / f"fruits-360/Training/{folder}/{film}{frame}_100.png", fruit(paint))
        save(tmp_path / f"fruits-360/Test/{folder}/0_100.png", fruit(paint - 20))
    benchmark = build("color-fruit", objects=tmp_path)
    train, val, test = benchmark.splits.values()
    assert benchmark.attributes == ["red", "yellow", "blue", "green", "magenta"]
    assert {group.split("/")[-1] for group in val.groups()} == {"100_100.png", "r_100_100.png"}
    assert np.array_equal(middles(train), PAINTS[train.labels]) and len(pairs(test)) == len(test)
    natural = (test.attributes == test.labels).numpy()[:, None]
    assert np.abs(middles(test.to(device)) - PAINTS[test.attributes] + 20 * natural).max() <= 1
    assert (everything(test).images[..., :2] == 1).all()

    kept = build("color-fruit", objects=tmp_path, keep_lightness=True).splits
    shown, own = (rgb2lab(each / 255)[:, 0] for each in (middles(kept["test"]), PAINTS - 20))
    assert np.allclose(shown, own[test.labels], atol=0.5)
    assert kept["train"].digest == train.digest and kept["test"].digest != test.digest


def test_prepared_fruit_is_used_as_it_is(tmp_path, save):
    names = "Apple Braeburn", "Banana", "Kiwi"
    for part, (label, name), colour in itertools.product(
        ("Training", "Validation", "Test"), enumerate(names), range(3)
    ):
        if part != "Training" or colour == label:
            save(tmp_path / f"{part}/{name}/{colour}/more/a.png", fruit((colour, label, 7)))
    benchmark = build("color-fruit", objects=tmp_path)
    assert benchmark.attributes == ["red", "yellow", "Kiwi colour"]
    assert list(map(len, benchmark.splits.values())) == [3, 3, 9]
    test = benchmark.splits["test"]
    assert np.array_equal(middles(test)[:, :2].T, [test.attributes, test.labels])


def test_real_fruit_keeps_its_photographs_apart(shared):
    splits = build("color-fruit", objects=shared / "fruits360", correlation="semi").splits
    assert list(map(len, splits.values())) == [800, 200, 1000]
    train, val, test = (set(split.groups()) for split in splits.values())
    assert len(train | val | test) == 700 and set(pairs(splits["test"]).values()) == {40}


def test_ao_clevr_splits_each_pair_and_has_no_masks(tmp_path, save):
    colours = "red", "purple", "yellow", "blue", "green", "cyan", "gray", "brown"
    lines = [",image_filename,color,size,shape"]
    for (c, colour), (s, shape), copy in itertools.product(
        enumerate(colours), enumerate(("sphere", "cube", "cylinder")), range(5)
    ):
        save(tmp_path / f"images/{c}{s}{copy}.png", np.full((4, 4, 3), (c, s, copy)))
        lines.append(f"0,{c}{s}{copy}.png,{colour},small,{shape}")
    (tmp_path / "objects_metadata.csv").write_text("\n".join(lines))
    three = build("ao-clevr", objects=tmp_path)
    assert pairs(three.splits["train"]) == {(i, i): 3 for i in range(3)}
    assert three.attributes == ["red", "green", "blue"] and len(three.splits["test"]) == 9
    train, val, test = build("ao-clevr", objects=tmp_path, class_count=8).splits.values()
    assert set(pairs(train)) == set(pairs(val)) == {(i, i % 3) for i in range(8)}
    assert np.array_equal(middles(test)[:, :2].T, [test.attributes, test.labels])
    assert len({*train.groups(), *val.groups(), *test.groups()}) == 24 + 8 + 24
    written = load_data(make("ao-clevr", tmp_path / "out", objects=tmp_path, size=8))
    assert not three.has_masks and not written.has_masks and written[0].mask is None


def test_prepared_fashion_numbers_its_ids_once_for_all_splits(tmp_path, save):
    lists = {"train": [(3, 20), (11, 7)], "val": [(11, 7), (3, 7)], "test": [(11, 20)]}
    (tmp_path / "split").mkdir()
    lines = []
    for part, ids in lists.items():
        names = [f"{part} {colour}-{garment}.png" for colour, garment in ids]
        (tmp_path / f"split/{part}.txt").write_text("\r\n".join(names) + "\r\n\r\n")
        for name, (colour, garment) in zip(names, ids, strict=True):
            save(tmp_path / "images" / name, np.full((9, 5, 3), colour))
            lines.append(f"{name},{colour},{garment}")
    (tmp_path / "annotations.txt").write_text("\n".join(lines))
    benchmark = build("color-fashion", objects=tmp_path)
    assert benchmark.classes == ["garment 7", "garment 20"]
    assert [set(pairs(split)) for split in benchmark.splits.values()] == [
        {(0, 1), (1, 0)},
        {(1, 0)},
        {(1, 1)},
    ]
    (tmp_path / "split/test.txt").write_text("train 3-20.png")
    with pytest.raises(InputError, match="both train and test"):
        build("color-fashion", objects=tmp_path)


@pytest.mark.parametrize("cells", [True, False])
def test_raw_fashion_crops_garments_and_matches_them_to_their_commonest_colours(
    tmp_path, save, cells
):
    categories = "bk", "dress", "T-shirt", "skirt", "jeans", "shoe"
    colours = "bk", "black", "blue", "green", "white", "yellow", "red"
    # Five garments side by side above a strip of background, which is superpixel 5.
    superpixels = np.vstack([np.tile(np.arange(160) // 32, (32, 1)), np.full((8, 160), 5)])
    with h5py.File(tmp_path / "fashon_parsing_data.mat", "w") as file:

        def stored(values):
            return file.create_dataset(f"#refs#/{next(numbers)}", data=values).ref

        def text(word):
            return np.array([[ord(letter)] for letter in word], np.uint16)

        numbers, outfits = itertools.count(), []
        for key, names in ("all_category_name", categories), ("all_colors_name", colours):
            file[key] = np.array([[stored(text(name)) for name in names]], h5py.ref_dtype)
        for photo in range(24):
            paints = np.array([2, 3, 4, 5, 6, 1]) if photo else np.array([3, 2, 7, 7, 7, 1])
            kinds = np.array([2, 3, 4, 5, 6, 1])
            pixels = np.stack([kinds, paints, paints], 1)[superpixels]
            save(tmp_path / f"image/{photo}.png", pixels)
            outfits.append({"img_name": text(f"{photo}.png"), "segmentation": superpixels.T})
            outfits[-1] |= {"category_label": kinds[None], "color_label": paints[None]}
        for field, (number, outfit) in itertools.product(outfits[0], enumerate(outfits)):
            file[f"#refs#/outfit{number}/{field}"] = outfit[field]
        groups = [file[f"#refs#/outfit{number}"] for number in range(24)]
        if cells:
            file["fashion_dataset"] = np.array([[group.ref for group in groups]], h5py.ref_dtype)
        for field in () if cells else outfits[0]:
            references = [[group[field].ref] for group in groups]
            file[f"fashion_dataset/{field}"] = np.array(references, h5py.ref_dtype)
    benchmark = build("color-fashion", objects=tmp_path)
    assert benchmark.attributes == ["blue", "green", "white", "yellow", "black"]
    for split in benchmark.splits.values():
        assert set(pairs(split)) == {(i, i) for i in range(5)}
        corners = to_bytes(everything(split).images[:, 0, -1, -1]) - 1
        assert [categories[k].lower() for k in corners] == [
            benchmark.classes[k] for k in split.labels
        ]
    assert len({g for split in benchmark.splits.values() for g in set(split.groups())}) == 23


@pytest.mark.parametrize("name", ["color-fruit", "ao-clevr", "color-fashion"])
def test_another_folder_is_told_what_it_lacks(name, tmp_path):
    with pytest.raises(InputError, match=r"Training and Test|objects_metadata|annotations\.txt"):
        build(name, objects=tmp_path)
