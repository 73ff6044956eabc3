from dataclasses import replace

import planted
import pytest
import torch
from PIL import Image

import figureground
from figureground.data.duplicates import LEFT_OUT, separate
from figureground.data.example import Record
from figureground.data.preprocess import Preprocess
from figureground.data.splitting import hold_out
from figureground.workflows.benchmark import benchmark_of

FRAME = Preprocess(planted.SIZE)


def repeating(count, distinct, **options):
    """Example i shows what example i % distinct does."""
    data = planted.planted_data(count, **options)
    return replace(data, read=lambda r: data.read(replace(r, name=str(int(r.name) % distinct))))


def pictures(benchmark):
    return {
        name: [x.numpy().tobytes() for x in split.batch(torch.arange(len(split))).images]
        for name, split in benchmark.splits.items()
    }


def test_a_copy_under_another_name_and_format_leaves_validation_and_the_test(tmp_path):
    data = planted.planted_data(24)
    places = [(n, "train" if n < 12 else "val" if n < 20 else "test", "png") for n in range(24)]
    for n, split, suffix in [*places, (0, "val", "bmp"), (1, "test", "tif"), (13, "test", "bmp")]:
        folder = tmp_path / split / data.classes[n % 4]
        folder.mkdir(parents=True, exist_ok=True)
        data[n].image.save(folder / f"{split}{n}.{suffix}")
    benchmark = benchmark_of(figureground.load_data(tmp_path), FRAME, val_share=0.2, seed=0)
    sizes = {name: len(split) for name, split in benchmark.splits.items()}
    assert sizes == {"train": 12, "val": 8, "test": 4}
    assert {each.file: each.why.split()[-1] for each in benchmark.skipped} == {
        "val/cross/val0.bmp": "train/cross/train0.png",
        "test/diamond/test1.tif": "train/diamond/train1.png",
        "test/diamond/test13.bmp": "val/diamond/val13.png",
    }
    assert "3 validation or test images" in benchmark.notes[0]


@pytest.mark.parametrize("given", [None, "val"])
@pytest.mark.parametrize("seed", range(3))
def test_a_held_out_split_never_parts_copies(seed, given):
    data = repeating(80, 40, record=lambda index: {"split": given if index >= 40 else None})
    shown = pictures(benchmark_of(data, FRAME, val_share=0.3, seed=seed))
    assert len(set(shown["val"])) == 12 and len(set(shown["train"])) == 28
    assert not set(shown["val"]) & set(shown["train"])


def test_copies_join_whole_series_and_nothing_changes_without_them():
    records = [Record(f"cow{n // 3}-{n % 3}.png", 0) for n in range(18)]
    digests = [bytes([n]) for n in range(18)]
    assert separate(records, digests) == (records, [], [])
    digests[3], digests[7] = digests[0], digests[4]
    joined = separate(records, digests).records
    assert LEFT_OUT not in {record.split for record in joined}
    for seed in range(10):
        held = hold_out(joined, 0.4, seed)
        assert held.any() and len({*held[:9]}) == 1 and (held[::3] == held[2::3]).all()


def test_fix_is_audited_on_no_image_that_it_was_fitted_on(tmp_path):
    data = repeating(96, 48)
    options = {"size": planted.SIZE, "classes": planted.CLASSES, "views": 1000, "images": False}
    result = figureground.fix(planted.small_cnn(), data, out=tmp_path, **options)
    tested = [int(name) % 48 for name in result.after.files]
    assert {tested.count(original) for original in tested} == {2}
    assert not any("look like copies" in warning for warning in result.summary.warnings)
    assert any("48 images are duplicates" in note for note in result.summary.notes)


def test_a_test_given_apart_loses_its_copies_and_cannot_be_all_copies(tmp_path):
    data = planted.planted_data(72)
    options = {"size": planted.SIZE, "classes": planted.CLASSES, "views": 200, "images": False}
    result = figureground.fix(
        planted.small_cnn(), data[:48], test=data[40:], out=tmp_path / "a", **options
    )
    assert result.after.files == [record.name for record in data.records[48:]]
    assert [each.file for each in result.after.skipped] == [r.name for r in data.records[40:48]]
    with pytest.raises(figureground.InputError, match="can test nothing"):
        figureground.fix(
            planted.small_cnn(), data[:48], test=data[:24], out=tmp_path / "b", **options
        )
    assert not (tmp_path / "b").exists()


@pytest.mark.parametrize("size", [64, 224])
def test_recompressed_and_resized_copies_are_found_and_other_photographs_are_not(
    shared, tmp_path, size
):
    files = sorted((shared / "imagenette").glob("*/*.jpg"))[::4]
    for n, file in enumerate(files):
        image, split = Image.open(file).convert("RGB"), "val" if n % 3 == 0 else "train"
        for name in split, "val":
            (tmp_path / name / str(n % 2)).mkdir(parents=True, exist_ok=True)
        image.save(tmp_path / split / str(n % 2) / f"{n}.png")
    frame = Preprocess(size, 0.875, "shorter")

    def notes():
        return benchmark_of(figureground.load_data(tmp_path), frame, val_share=0.2, seed=0).notes

    assert notes() == []
    for n in 1, 2, 4, 5, 7, 8:
        image = Image.open(files[n]).convert("RGB")
        scale = 2 if n > 4 else 1
        image = image.resize((scale * image.width, scale * image.height))
        image.save(tmp_path / "val" / str(n % 2) / f"again{n}.jpg", quality=80)
    (note,) = notes()
    assert note.startswith("6 of ") and "val/0/again2.jpg does of train/0/2.png" in note
