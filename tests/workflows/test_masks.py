"""Everything around the networks, which a maker that knows the planted colours stands in for."""

import csv
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import planted
import pytest
from PIL import Image

import figureground
from figureground import InputError
from figureground.cli.main import main
from figureground.masking.makers import Outline
from figureground.masking.outliner import Outliner
from figureground.report.mask_sheet import WARNING, shown_ranks
from figureground.workflows.automatic_masks import with_masks


class ColourMaker:
    def __init__(self):
        self.seen, self.stop_after = [], None
        self.quality = lambda mask: 0.9

    def __call__(self, pictures):
        if self.stop_after is not None and len(self.seen) >= self.stop_after:
            raise KeyboardInterrupt
        self.seen += pictures
        masks = [np.asarray(picture.image).max(2) > 220 for picture in pictures]
        return [Outline(mask, self.quality(mask)) for mask in masks]


@pytest.fixture(autouse=True)
def own_folders(monkeypatch, tmp_path):
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def maker(monkeypatch):
    stand_in = ColourMaker()
    monkeypatch.setattr(Outliner, "__call__", stand_in)
    return stand_in


@pytest.fixture
def images():
    return planted.write_folders(planted.planted_data(12), Path("data")) / "images"


def photograph(path, width, **saving):
    """A bright bar whose width tells the photograph from others."""
    pixels = np.zeros((24, 40, 3), np.uint8)
    pixels[8:16, 8 : 8 + width] = 255
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, "PNG", **saving)


def table(folder):
    with (Path(folder) / "quality.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def assert_masks_fit(data):
    for example in data:
        assert np.array_equal(example.mask, np.asarray(example.image).max(2) > 220)


def unmasked(data):
    return replace(data, read=lambda row: replace(data.read(row), mask=None), has_masks=False)


def test_the_command_writes_masks_scores_and_a_sheet_with_the_doubtful_first(
    maker, images, monkeypatch, capsys
):
    maker.quality = lambda mask: 0.1 if mask.sum() == 225 else 0.9
    monkeypatch.setattr(sys, "argv", ["figureground", "masks", str(images), "--out", "made"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 0 and "3 are doubtful" in capsys.readouterr().out
    for truth in Path("data/masks").glob("*/*.png"):
        made = Image.open(Path("made", *truth.parts[-2:]))
        assert np.array_equal(np.asarray(made), 255 * np.asarray(Image.open(truth)))
    assert [(row["label"], row["doubtful"]) for row in table("made")[2:4]] == [
        ("square", "1"),
        ("cross", "0"),
    ]
    sheet = np.asarray(Image.open("made/contact-sheet.jpg")).astype(int)
    red = np.flatnonzero((np.abs(sheet[:28] - WARNING).max(2) < 25).any(0))
    assert red.min() < 120 and 560 < np.ptp(red) < 600  # three tiles of 192, and their gaps


def test_a_long_sheet_has_the_worst_and_then_reaches_the_best():
    ranks = shown_ranks(5000)
    assert ranks[:64] == list(range(64)) and ranks[-1] == 4999 and len(set(ranks)) == 96


def test_awkward_names_read_back_as_their_own_masks(maker):
    names = ["a/x.jpg", "a/x.png", "b/x.jpg", "a/deep/er/x.jpg", "a/=1+1 <b>.v2.JPG", "猫/é.webp"]
    names += [os.fsdecode(b"b/\xff.png"), "a/images/y.png", "b/contact-sheet.jpg"]
    for width, name in enumerate(names, 2):
        photograph(f"data/{name}", width)
    turned = Image.Exif()
    turned[274] = 6
    photograph("data/b/turned.png", 20, exif=turned)
    made = figureground.masks("data", out="made")
    assert not made.notes and Image.open("made/b/turned.png").size == (24, 40)
    assert_masks_fit(figureground.load_data("data", masks=made))


def test_paths_and_labels_cannot_lead_outside_the_folder(maker, tmp_path):
    rows = ["../up/x.png,../../cat", "up/x.png,/dog", "up/.hidden.png,/dog", "up/z.png,/dog"]
    for width, row in enumerate(rows, 2):
        photograph(os.path.normpath("in/list/" + row.split(",")[0]), width)
    Path("in/list/data.csv").write_text("\n".join(["path,label", *rows]))
    before = set(tmp_path.rglob("*"))
    data = figureground.load_data("in/list/data.csv")
    listed = figureground.masks(data, out="in/list/made")
    figureground.masks(replace(data, read=lambda row: data.read(row)), out="live")
    homes = [tmp_path / name for name in ("in/list/made", "live", "cache")]
    assert all(any(map(new.is_relative_to, homes)) for new in set(tmp_path.rglob("*")) - before)
    assert len({row["mask"] for row in table(listed)}) == 4
    # Names that a mirror cannot tell apart get no mask, rather than each other's.
    again = figureground.load_data(data, masks=listed)
    assert [example.mask is None for example in again] == [True, True, True, False]
    assert ".hidden.png" in listed.notes[0]


def test_an_interrupted_run_resumes_and_only_changed_images_are_made_again(maker, images):
    maker.stop_after = 4
    with pytest.raises(KeyboardInterrupt):
        figureground.masks(images, out="made", batch_size=2)
    maker.stop_after = None
    figureground.masks(images, out="made", batch_size=5)
    assert len(maker.seen) == 12
    photograph(images / "cross/0.png", 9)
    (images / "disc/2.png").rename(images / "square/renamed.png")
    figureground.masks(images, out="made")
    assert len(maker.seen) == 13
    assert_masks_fit(figureground.load_data(images, masks="made"))


def test_other_settings_prompts_or_a_damaged_cache_make_masks_again(maker, images, monkeypatch):
    figureground.load_data(images, masks="auto")
    damaged = next(Path("cache").rglob("*.png"))
    damaged.write_bytes(damaged.read_bytes()[:60])
    assert_masks_fit(figureground.load_data(images, masks="auto"))
    assert len(maker.seen) == 13 and all(picture.guide is None for picture in maker.seen)
    figureground.masks(images, masks="data/masks")
    assert len(maker.seen) == 25 and all(picture.guide.any() for picture in maker.seen[13:])
    monkeypatch.setattr(Outliner, "identity", "newer weights")
    figureground.load_data(images, masks="auto")
    assert len(maker.seen) == 37


def test_an_image_edited_after_loading_is_not_given_its_old_mask(maker, images):
    data = figureground.load_data(images, masks="auto")
    photograph(images / "cross/0.png", 9)
    result = figureground.audit(planted.object_reader(), data, size=32, images=False)
    assert [(each.file, "changed" in each.why) for each in result.skipped] == [
        ("cross/0.png", True)
    ]


def test_jobs_can_share_a_cache(maker, images):
    with ThreadPoolExecutor(3) as pool:
        for data in pool.map(lambda _: figureground.load_data(images, masks="auto"), range(3)):
            assert_masks_fit(data)
    assert sum(path.is_file() for path in Path("cache/masks").rglob("*")) == 12


def test_a_rerun_spares_a_corrected_mask_and_drops_that_of_a_vanished_object(maker, images):
    figureground.masks(images, out="made")
    corrected = Image.open("made/disc/2.png")
    corrected.putpixel((0, 0), 255)
    corrected.save("made/disc/2.png")
    photograph(images / "cross/0.png", 0)
    (images / "cross/4.png").write_text("not a picture")
    made = figureground.masks(images, out="made")
    assert Image.open("made/disc/2.png").getpixel((0, 0)) == 255 and "corrected" in made.notes[0]
    assert [path.name for path in Path("made/cross").iterdir()] == ["8.png"]
    assert [row["file"] for row in table(made)[-2:]] == ["cross/0.png", "cross/4.png"]


def test_coco_boxes_are_prompts_and_their_masks_read_back(maker):
    photograph("coco/a.png", 10)
    document = {
        "images": [{"id": 1, "file_name": "a.png", "width": 40, "height": 24}],
        "categories": [{"id": 1, "name": "bar"}],
        "annotations": [{"id": 7, "image_id": 1, "category_id": 1, "bbox": [7, 7, 12, 10]}],
    }
    Path("coco/boxes.json").write_text(json.dumps(document))
    data = with_masks(figureground.load_data("coco/boxes.json"))
    assert (maker.seen[0].guide.sum(), data[0].mask.sum(), data.skipped) == (120, 80, [])
    made = figureground.masks("coco/boxes.json")
    assert table(made)[0]["mask"] == "bar/a-7.png"
    assert_masks_fit(figureground.load_data("coco/boxes.json", masks=made))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "data/masks"}, "never overwritten"),
        ({"out": "data/images/made"}, "read as input"),
        ({"method": "best-proposal"}, "needs true masks"),
        ({"method": "magic"}, "--method"),
        ({"points": 4}, "--points"),
        ({"batch_size": 0}, "--batch-size"),
        ({"split": "val"}, "no split"),
    ],
)
def test_bad_options_are_refused_before_any_mask_is_made(maker, images, options, message):
    with pytest.raises(InputError, match=message):
        figureground.masks(images, **options)
    assert not maker.seen


def test_a_missing_library_or_network_gets_a_remedy(images, monkeypatch):
    def offline(*arguments, **options):
        raise OSError("We couldn't connect")

    monkeypatch.setattr("transformers.Dinov2Model.from_pretrained", offline)
    with pytest.raises(InputError, match=r"dinov2-small.*network connection"):
        figureground.masks(images)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match='pip install "transformers'):
        figureground.load_data(images, masks="auto")


def test_data_with_masks_is_left_alone_and_a_folder_may_be_called_auto(maker, images):
    Path("data/masks").rename("auto")
    for folder in "./auto", Path("auto"):
        data = figureground.load_data(images, masks=folder)
        assert with_masks(data) is data
    assert not maker.seen
    with pytest.raises(InputError, match="does not apply"):
        figureground.load_data("color-object", masks="auto")


@pytest.mark.parametrize("masks", [None, "auto"])
def test_an_audit_makes_masks_for_its_split_alone_and_says_so(maker, masks, capsys):
    true = planted.planted_data(80, record=lambda i: {"split": "test" if i < 48 else "train"})
    options = {"masks": masks, "size": 32, "images": False}
    with pytest.raises(InputError):
        figureground.audit(
            planted.background_reader(), unmasked(true), classes=list("wxyz"), **options
        )
    assert not maker.seen
    result = figureground.audit(planted.background_reader(), unmasked(true), **options)
    assert len(maker.seen) == 48 and "Making object masks" in capsys.readouterr().err
    assert "The masks are automatic" in result.html()
    expected = figureground.audit(planted.background_reader(), true, size=32, images=False)
    assert (result.verdict, result.reliance) == ("relies_on_background", expected.reliance)


@pytest.mark.parametrize(
    ("doubted", "overall", "square", "cross"),
    [
        ([], "background_robust", "background_robust", "background_robust"),
        ([3], "background_robust", "inconclusive", "background_robust"),
        ([2, 3], "inconclusive", "inconclusive", "inconclusive"),
    ],
)
def test_doubtful_masks_give_no_all_clear(maker, doubted, overall, square, cross):
    areas = [planted.outline(label).sum() for label in doubted]
    maker.quality = lambda mask: 0.1 if mask.sum() in areas else 0.9
    data = unmasked(planted.planted_data(400))
    result = figureground.audit(
        planted.object_reader(), data, size=32, images=False, max_background_reliance=0.1
    )
    verdicts = result.verdict, *(result.per_class[name].verdict for name in ("square", "cross"))
    assert verdicts == (overall, square, cross)
    assert result.passed == (overall == "background_robust")
    assert ("200 of 400 automatic masks are doubtful" in result.html()) != result.passed


def test_training_takes_automatic_masks(maker, images):
    options = {"model": "mlp", "size": 16, "steps": 40, "batch_size": 4, "device": "cpu"}
    figureground.train(images, method="augment", masks="auto", out="run", **options)
    assert len(maker.seen) == 12 and "masks are automatic" in Path("run/run.json").read_text()
