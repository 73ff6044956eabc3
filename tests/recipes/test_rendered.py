import colorsys
import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab

from figureground.core.errors import InputError
from figureground.imaging.paste import to_bytes
from figureground.recipes import RecipeSettings, build_recipe
from figureground.recipes.factors import HUES
from figureground.recipes.rendered import Cell, Design, draw_split
from figureground.recipes.silhouettes import drawn_things
from figureground.recipes.source import SourceSettings, build_source

SMALL = {"train_size": 600, "val_size": 120, "test_size": 1200}


def build(name, **settings):
    return build_recipe(name, RecipeSettings(**SMALL | settings))


def source(**settings):
    return build_source(SourceSettings(**{"source_images": 200} | settings))


def cells(split, first="shape", second="hue"):
    return Counter(zip(split.factors[first].tolist(), split.factors[second].tolist(), strict=True))


def test_the_source_has_five_independent_factors():
    benchmark = build_source()
    factors = benchmark.splits["train"].factors
    assert list(factors) == ["shape", "hue", "lightness", "texture", "background"]
    assert [len(labels.unique()) for labels in factors.values()] == [50, 12, 4, 5, 3]
    assert list(map(len, benchmark.factors.values())) == [50, 12, 4, 5, 3]
    assert list(map(len, benchmark.splits.values())) == [30_000, 6000]
    for first, second in itertools.combinations(factors.values(), 2):
        assert chi2_contingency(crosstab(first, second).count).pvalue > 1e-4
    train, val = (set(split.origins.tolist()) for split in benchmark.splits.values())
    assert not train & val


def test_the_pixels_show_the_labelled_hue_lightness_and_background(device):
    benchmark = source()
    split = benchmark.splits["train"].to(device)
    batch = split.batch(torch.arange(200), with_masks=True)
    assert torch.equal(batch.attributes.cpu(), split.factors["hue"])
    for row, (image, mask) in enumerate(zip(batch.images.cpu(), batch.masks.cpu(), strict=True)):
        hue, lightness, _ = colorsys.rgb_to_hls(*image[:, mask[0] == 1].mean(1).tolist())
        assert abs((hue * 360 - 30 * split.factors["hue"][row] + 180) % 360 - 180) < 17
        assert 0 < lightness * 11 - 2 * split.factors["lightness"][row] < 5
        assert to_bytes(image[0, 0, 0]) == [0, 127, 255][split.factors["background"][row]]


def test_reduced_and_correlated_sources():
    tied = source(source_shapes=10, source_hues=10, source_pairing="tied")
    assert cells(tied.splits["train"]) == {(i, i): 20 for i in range(10)}
    assert tied.attributes == build("diagvib-animal").attributes
    target = source(source_pairing="target")
    assert list(target.factors) == ["shape", "hue"] and target.classes == drawn_things().classes
    assert cells(target.splits["val"]) == {(i, i): 4 for i in range(10)}

    plain = source(source_factors="hue, shape", source_hues=4)
    assert plain.attributes == list(HUES[::3]) and list(plain.factors) == ["shape", "hue"]
    batch = plain.splits["train"].batch(torch.arange(20), with_masks=True)
    assert (to_bytes(batch.images[..., 0, 0]) == 127).all()
    for image, mask in zip(batch.images, batch.masks, strict=True):
        assert image[:, mask[0] == 1].std(1).max() <= 1 / 255


def test_scenes_lie_behind_the_shapes_and_validation_has_its_own(tmp_path, save):
    for scene, copy in itertools.product(range(2), range(10)):
        save(tmp_path / f"s{scene}/{copy}.png", np.full((8, 8, 3), (200 * scene, 10 * copy, 5)))
    benchmark, rows, copies = source(source_scenes=tmp_path), torch.arange(40), []
    assert benchmark.factors["background"] == ["s0", "s1"]
    for name, split in benchmark.splits.items():
        batch, plain = split.batch(rows, with_masks=True), source().splits[name].batch(rows)
        corners = to_bytes(batch.images[..., 0, 0]).long()
        assert torch.equal(corners[:, 0], 200 * split.factors["background"][rows])
        assert ((batch.images - plain.images) * (batch.masks == 1)).abs().max() < 1.5 / 255
        copies.append(set(map(tuple, corners.tolist())))
    assert not copies[0] & copies[1]


def test_digests_follow_pixels_and_labels(tmp_path):
    usual, merged = source(), source(source_merged_lightness=True)
    lightness = [each.splits["train"].factors["lightness"] for each in (usual, merged)]
    assert torch.equal(lightness[1].bool(), lightness[0] == 3)
    assert usual.digest != merged.digest and len(merged.factors["lightness"]) == 2
    assert usual.splits["train"].digest == merged.splits["train"].digest
    assert source(source_shapes=50).digest == usual.digest != source(source_seed=1).digest

    first, second = build("diagvib-animal"), build("diagvib-animal", test_size=100)
    same = [first.splits[name].digest == split.digest for name, split in second.splits.items()]
    assert same == [True, True, False] and first.digest != second.digest

    bank, digests = drawn_things(), []
    for name, masks in ("a", bank.masks), ("b", bank.masks), ("c", bank.masks[:, ::-1]):
        np.savez(tmp_path / name, masks=masks[::10], labels=bank.labels[::10])
        digests.append(build("diagvib-animal", animals=tmp_path / f"{name}.npz").digest)
    assert digests[0] == digests[1] != digests[2]


def test_a_benchmark_survives_pickling():
    benchmark, rows = build("diagvib"), torch.arange(4)
    sent = pickle.loads(pickle.dumps(benchmark)).splits["val"]
    assert torch.equal(sent.batch(rows).images, benchmark.splits["val"].batch(rows).images)


@pytest.mark.parametrize("count", [10, 5])
def test_animals_train_on_seen_pairs_and_test_new_silhouettes_in_all(count):
    for correlation, steps in ("full", [0]), ("semi", [0, 1]):
        splits = build("diagvib-animal", class_count=count, correlation=correlation).splits
        seen = {(i, (i + step) % count) for i in range(count) for step in steps}
        assert cells(splits["train"]) == dict.fromkeys(seen, 600 // len(seen))
        assert set(cells(splits["val"])) == seen and len(cells(splits["test"])) == count**2
        assert not set(splits["train"].origins.tolist()) & set(splits["test"].origins.tolist())
    assert set(cells(splits["test"]).values()) == {1200 // count**2}


DIAGONAL, OFF = [(0, 0), (1, 1), (2, 2)], list(itertools.permutations(range(3), 2))


@pytest.mark.parametrize(
    "study, training, scored",
    [
        ("zgo", dict.fromkeys(DIAGONAL, 200), dict.fromkeys(OFF, 100)),
        ("fgo-5", dict.fromkeys(DIAGONAL, 190) | dict.fromkeys(OFF, 5), dict.fromkeys(OFF, 100)),
        (
            "cgo-2",
            dict.fromkeys([*DIAGONAL, (0, 1), (1, 2)], 120),
            dict.fromkeys([(0, 2), (1, 0), (2, 0), (2, 1)], 300),
        ),
        (
            "chgo",
            {(0, 0): 200, (1, 1): 100, (1, 2): 100, (2, 1): 100, (2, 2): 100},
            {(0, 1): 600, (0, 2): 600},
        ),
    ],
)
def test_diagvibs_studies_fill_their_cells(study, training, scored):
    splits = build("diagvib", correlation=study, predict="scale", cue="texture").splits
    assert torch.equal(splits["train"].labels, splits["train"].factors["scale"])
    assert cells(splits["train"], "scale", "texture") == training
    assert set(cells(splits["test"], "scale", "texture")) == set(training)
    assert cells(splits["test_unseen"], "scale", "texture") == scored
    assert len(cells(splits["train"])) == 9


def test_positions_and_scales_mean_what_they_say(shared):
    benchmark = build("diagvib", correlation="zso", shapes=shared / "mnist", draw=2)
    assert benchmark.classes == ["2", "4", "3"] and list(benchmark.splits)[-1] == "test"
    split = benchmark.splits["train"]
    masks = split.batch(torch.arange(60), with_masks=True).masks[:, 0] >= 0.5
    places = {"upper right": (0, 2), "upper left": (0, 0), "centre left": (1, 0)}
    for row, mask in enumerate(masks):
        low, high = mask.nonzero().aminmax(dim=0)
        position, scale = (
            benchmark.factors[f][split.factors[f][row]] for f in ("position", "scale")
        )
        assert tuple(((low + high) / 2 * 3 // 128).tolist()) == places[position]
        expected = 28 * {"normal": 1, "large": 1.4, "small": 1 / 1.4}[scale]
        assert (high - low).max() + 1 == pytest.approx(expected, abs=4.5)


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: source(source_pairing="tied"), "50 shapes and 12 hues"),
        (lambda: source(source_shapes=51), "more than the 50"),
        (lambda: source(source_factors=["shape", "colour"]), "give shape, hue"),
        (lambda: source(source_factors="shape hue", source_scenes="."), "no use without"),
        (lambda: build("diagvib", predict="hue"), "both hue"),
        (lambda: build("diagvib", correlation="semi"), "Choose from 'zso'"),
        (lambda: build("diagvib", correlation="fgo-5", val_size=100), "at least 120"),
        (lambda: build("diagvib-animal", class_count=11), "has 10 classes"),
        (lambda: Design(bank=drawn_things(), hue=HUES, lightness=["mid", "darker"]), "'darker'"),
        (
            lambda: draw_split(
                Design(bank=drawn_things(), hue=HUES), [Cell(1, {"hue": ["teal"]})], 9, 0, "a", []
            ),
            "no hue 'teal'",
        ),
    ],
)
def test_what_cannot_be_rendered_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
