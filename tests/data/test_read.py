import os
import shutil

import numpy as np
import pytest
from PIL import Image
from torchvision.datasets import ImageFolder

from figureground.core.errors import InputError
from figureground.data.read import read_data


def put(root, *names, width=1):
    """Pictures whose first `width` columns are white, so that each serves as a known mask."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        picture = Image.new("L", (16, 8))
        picture.paste(255, (0, 0, width, 8))
        picture.save(root / name, "PNG")


def widths(data):
    return [None if each.mask is None else int(each.mask[0].sum()) for each in data]


def labelled(data):
    return {record.name: data.classes[record.label] for record in data.records}


def from_csv(root, text, **options):
    (root / "list.csv").write_bytes(text.encode())
    return read_data(root / "list.csv", **options)


def test_labels_are_imagefolders_whatever_junk_lies_about(tmp_path):
    put(tmp_path, *(f"{n}/same.PNG" for n in range(12) if n != 3), "5/deep/er/x.jpg")
    (tmp_path / "3").mkdir()
    theirs = ImageFolder(tmp_path, allow_empty=True)
    put(tmp_path, ".ipynb_checkpoints/a.png", "__MACOSX/0/a.png", "0/._same.png", "0/Thumbs.db")
    put(tmp_path, "1/.ipynb_checkpoints/a.png", "loose.png")
    data = read_data(tmp_path)
    assert data.classes == theirs.classes
    assert {(str(tmp_path / r.name), r.label) for r in data.records} == set(theirs.samples)
    assert [each.file for each in data.skipped] == ["loose.png"]
    assert not data.has_masks
    assert data.name == f"{tmp_path.parent.name}/{tmp_path.name}"


def test_one_stem_in_several_classes_and_a_missing_mask(tmp_path):
    put(tmp_path, "i/a/x.jpg", "i/b/x.jpg", "i/b/y.v2.jpg", "i/b/y.v3.jpg")
    for width, name in enumerate(["m/a/x.png", "m/b/x.PNG", "m/b/y.v2.png"], 2):
        put(tmp_path, name, width=width)
    assert widths(read_data(tmp_path / "i", masks=tmp_path / "m")) == [2, 3, 4, None]


def test_a_flat_mask_folder_serves_only_unique_stems(tmp_path):
    put(tmp_path, "i/a/x.jpg", "i/b/y.jpg", "m/x.png", "m/y.png")
    assert widths(read_data(tmp_path / "i", masks=tmp_path / "m")) == [1, 1]
    put(tmp_path, "i/b/x.jpg")
    with pytest.raises(InputError, match=r"should hold .*/m/a/x\.png"):
        read_data(tmp_path / "i", masks=tmp_path / "m")


def test_two_images_never_share_a_mask(tmp_path):
    put(tmp_path, "images/a/x.jpg", "images/a/x.png", "masks/a/x.png")
    assert widths(read_data(tmp_path)) == [None, 1]


@pytest.mark.parametrize(
    ("images", "masks"),
    [("{}/images", "{}/masks"), ("{}", "masks/{}"), ("images/{}", "masks/{}")],
)
def test_split_folders(tmp_path, images, masks):
    for width, (split, name) in enumerate([("Valid", "b"), ("train", "a"), ("train", "b")], 2):
        put(tmp_path, f"{images.format(split)}/{name}/x.jpg")
        put(tmp_path, f"{masks.format(split)}/{name}/x.png", width=width)
    data = read_data(tmp_path)
    assert [(r.split, r.label) for r in data.records] == [("val", 1), ("train", 0), ("train", 1)]
    assert widths(data) == [2, 3, 4]


def test_classes_may_be_called_train_or_masks(tmp_path):
    put(tmp_path, "bus/x.png", "masks/x.png", "train/night/x.png")
    data = read_data(tmp_path)
    assert (data.classes, data.has_masks) == (["bus", "masks", "train"], False)


def test_a_written_benchmark_reads_whole_or_in_parts(tmp_path):
    put(tmp_path, "shift/images/a/x.png", "sheet.png")
    put(tmp_path, "shift/masks/a/x.png", width=5)
    (tmp_path / "metadata.csv").write_text(
        "path,label,mask,background,environment,group,split\n"
        "shift/images/a/x.png,a,shift/masks/a/x.png,beach,0,7,shift\n"
    )
    record = read_data(tmp_path).records[0]
    assert (record.background, record.environment) == ("beach", "0")
    assert (record.group, record.split) == ("7", "shift")
    assert widths(read_data(tmp_path)) == widths(read_data(tmp_path / "shift")) == [5]
    assert widths(read_data(tmp_path / "shift/images", masks=tmp_path / "shift/masks")) == [5]


def test_unrelated_metadata_does_not_hide_the_folders(tmp_path):
    put(tmp_path, "a/x.png")
    (tmp_path / "metadata.csv").write_text("camera,date\n1,2\n")
    assert labelled(read_data(tmp_path)) == {"a/x.png": "a"}


def test_a_file_name_that_is_not_utf8_can_be_reported(tmp_path):
    put(tmp_path, os.fsdecode(b"images/a/\xff.png"), os.fsdecode(b"masks/a/\xff.png"))
    data = read_data(tmp_path)
    assert data.records[0].name.isascii()
    assert widths(data) == [1]


def test_exclude_keeps_label_numbers(tmp_path):
    put(tmp_path, "a/x.png", "b/x.png")
    data = read_data(read_data(tmp_path), exclude=["a"])
    assert (data.classes, [each.label for each in data]) == (["a", "b"], [1])


@pytest.mark.parametrize("expression", [r"^p\d+", r"^(p\d+)_(.)"])
def test_groups_span_classes(tmp_path, expression):
    put(tmp_path, "a/p1_x.png", "a/p2_x#1.png", "b/p1_y.png")
    assert [r.group for r in read_data(tmp_path, group_by=expression).records] == ["p1", "p2", "p1"]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("absent", {}, "absent: No such file"),
        ("a/x.png", {}, "not a kind of data"),
        ("a", {}, "none in a class folder"),
        (".", {"masks": "no-such-folder"}, "no-such-folder does not exist"),
        (".", {"exclude": ["b"]}, "names 'b'.*classes are 'a'"),
        (".", {"exclude": "a"}, "leaves no example"),
        (".", {"group_by": "("}, "not a regular expression"),
        (".", {"group_by": r"\d"}, "no group in the file name 'x.png'"),
    ],
)
def test_bad_input_names_the_cause(tmp_path, source, options, cause):
    put(tmp_path, "a/x.png")
    with pytest.raises(InputError, match=cause):
        read_data(tmp_path / source, **options)


def test_csv_as_a_spreadsheet_saves_it(tmp_path):
    put(tmp_path, "my pics/x.png", "my pics/y.png", "m/x.png")
    data = from_csv(
        tmp_path,
        "\ufeffOur photos;;;\r\n\r\nPath;LABEL;Mask;Split\r\n"
        ".\\my pics\\x.png;dog ;m\\x.png;Validation"
        f"\r\n;;;\r\n{tmp_path}/my pics/y.png;cat;;\r\nz.png;;;\r\n",
    )
    assert labelled(data) == {"my pics/x.png": "dog", "my pics/y.png": "cat"}
    assert (data.classes, widths(data)) == (["cat", "dog"], [1, None])
    assert [record.split for record in data.records] == ["val", None]
    assert [(each.file, each.why) for each in data.skipped] == [("z.png", "line 7 has no label")]


def test_csv_numbers_go_by_value_and_a_repeated_image_is_one_group(tmp_path):
    put(tmp_path, "x.png")
    data = from_csv(tmp_path, "path,label\nx.png,10\nx.png,2.0\nx.png,2\nx.png,0\n")
    assert (data.classes, [r.label for r in data.records]) == (["0", "2", "10"], [2, 1, 1, 0])
    assert len({record.name for record in data.records}) == 4
    assert {record.group for record in data.records} == {"x.png"}


def test_csv_cells_that_mean_one_thing_or_nothing(tmp_path):
    put(tmp_path, *(f"{n}.png" for n in range(4)))
    rows = "0.png,a,12,Snow,Train.", "1.png,a,12.0,snow,train", "2.png,b,#N/A,snow,", "3.png,NaN"
    data = from_csv(tmp_path, "\n".join(["path,label,group,background,split", *rows]))
    assert (data.classes, [each.file for each in data.skipped]) == (["a", "b"], ["3.png"])
    cells = [(record.group, record.background, record.split) for record in data.records]
    assert cells == [("12", "snow", "train")] * 2 + [(None, "snow", None)]


def test_csv_with_a_mask_folder(tmp_path):
    put(tmp_path, "raw/a/x.jpg", "raw/b/x.jpg", "m/b/x.png")
    data = from_csv(tmp_path, "path,label\nraw/a/x.jpg,a\nraw/b/x.jpg,b", masks=tmp_path / "m")
    assert widths(data) == [None, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,kind\nx.png,a", "no column 'label'"),
        ("path,label\n", "no row"),
        ("img_filename,y,place\nx.png,about 1,0", "line 2: y must be 0 or 1"),
        ("path,label\nx.png,cat\nx.png,Cat", "'cat' on line 2 and 'Cat' on line 3"),
        ("path,label\nelsewhere/x.png,a", "'path' column.*line 2"),
        ("path,label,mask\nx.png,a,m.png", "'mask' column.*line 2"),
    ],
)
def test_bad_csv(tmp_path, text, cause):
    put(tmp_path, "x.png")
    with pytest.raises(InputError, match=cause):
        from_csv(tmp_path, text)


def test_waterbirds(tmp_path, shared):
    shutil.copy(shared / "formats/waterbirds/metadata.csv", tmp_path)
    put(tmp_path, "001.Black_footed_Albatross/Black_Footed_Albatross_0046_18.jpg")
    data = read_data(tmp_path)
    assert (data.classes[data[0].label], data.records[0].background) == ("waterbird", "water")
    splits = [record.split for record in data.records]
    assert [splits.count(split) for split in ("train", "val", "test")] == [257, 68, 265]


def test_real_folders(shared):
    photos, objects = read_data(shared / "photos"), read_data(shared / "eth80")
    assert np.bincount([r.label for r in photos.records]).tolist() == [32, 31, 33, 32, 31, 42]
    assert sum(record.split == "test" for record in objects.records) == 656
    assert all(each.mask.any() for data in (photos[::20], objects[::200]) for each in data)
