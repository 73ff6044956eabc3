import pickle

import numpy as np
import pytest
from drawn import (
    BLOCK,
    CORNERS,
    CVAT_BLOCK,
    CVAT_RING,
    PIXELS,
    RING,
    YOLO_BLOCK,
    coco,
    cvat,
    encoded,
    found,
    labelme,
    put,
    voc,
)
from PIL import Image

from figureground.core.errors import InputError
from figureground.data.fingerprints import sources_of
from figureground.data.read import read_data
from figureground.data.readers.recognise import find_annotations

CAT_BOX, DOG_BOX = ("cat", 11, 9, 22, 28), ("dog", 35, 11, 50, 30)
CAT, BOTH = [("cat", "block")], [("cat", "block"), ("dog", "ring")]
CLASS_MAP = (8 * BLOCK + 12 * RING).astype(np.uint8)
YOLO = {"images/val/a.png": None, "labels/val/a.txt": f"1 {YOLO_BLOCK}\n"}
YOLO_BOX = f"0 {16 / 60} {18 / 40} {12 / 60} {20 / 40}"
NAMES = "names: [dog, cat]\n"
COPY = "a_jpg.rf.0123456789abcdef{}.png"

LAYOUTS = {
    "COCO folder": ({"images/a.png": None, "instances.json": coco()}, CAT),
    "CVAT's COCO": (
        {"images/default/a.png": None, "annotations/instances_default.json": coco()},
        CAT,
    ),
    "VOC boxes": ({"JPEGImages/a.png": None, "Annotations/a.xml": voc(CAT_BOX)}, CAT),
    "VOC beside, no size": ({"a.png": None, "a.xml": voc(CAT_BOX, size=(0, 0))}, CAT),
    "VOC polygon": (
        {
            "a.png": None,
            "a.xml": "<annotation><object><name>cat</name><polygon>"
            + "".join(f"<x>{x + 0.5}</x><y>{y + 0.5}</y>" for x, y in CORNERS)
            + "</polygon></object></annotation>",
        },
        CAT,
    ),
    "VOC classes": ({"JPEGImages/a.png": None, "SegmentationClass/a.png": CLASS_MAP}, BOTH),
    "VOC classes and boxes, nested": (
        {
            "VOC2012/JPEGImages/a.png": None,
            "VOC2012/SegmentationClass/a.png": CLASS_MAP,
            "VOC2012/Annotations/a.xml": voc(DOG_BOX, CAT_BOX),
            "VOC2012/Annotations/._a.xml": b"\0\5",
        },
        BOTH,
    ),
    "VOC instances": (
        {
            "JPEGImages/a.png": None,
            "SegmentationClass/a.png": (8 * (BLOCK | RING)).astype(np.uint8),
            "SegmentationObject/a.png": (BLOCK + 2 * RING).astype(np.uint8),
        },
        [("cat", "block"), ("cat", "ring")],
    ),
    "VOC, a box inside another": (
        {
            "JPEGImages/a.png": None,
            "SegmentationClass/a.png": (8 * (BLOCK | RING)).astype(np.uint8),
            "Annotations/a.xml": voc(("cat", 11, 9, 42, 28), ("cat", 35, 11, 50, 30)),
        },
        [("cat", "block"), ("cat", "ring")],
    ),
    "CVAT's segmentation masks": (
        {
            "JPEGImages/a.png": None,
            "SegmentationClass/a.png": PIXELS,
            "labelmap.txt": "# label:color\nbackground:0,0,0::\ncat:255,0,0::\ndog:0,255,0::\n",
        },
        BOTH,
    ),
    "YOLO": (YOLO | {"data.yaml": f"val: images/val\n{NAMES}"}, CAT),
    "YOLO without paths": (YOLO | {"data.yaml": NAMES}, CAT),
    "YOLO list": (
        YOLO | {"data.yaml": f"val: v.txt\n{NAMES}", "v.txt": "data/images/val/a.png\r\n"},
        CAT,
    ),
    "YOLO classes.txt": (YOLO | {"labels/classes.txt": "dog\ncat\n"}, CAT),
    "YOLO unnamed": (YOLO, [("1", "block")]),
    "YOLO boxes beside": ({"a.png": None, "a.txt": YOLO_BOX, "classes.txt": "cat"}, CAT),
    "YOLO predictions, twice": (
        {"a.png": None, "a.txt": f"0 {YOLO_BLOCK} 0.9\n\n" * 2, "classes.txt": "cat"},
        CAT,
    ),
    "YOLO pose": (
        {
            "images/a.png": None,
            "labels/a.txt": f"{YOLO_BOX} 0.2 0.3 2 0.3 0.3 2",
            "data.yaml": "kpt_shape: [2, 3]\nnames: {0: cat}",
        },
        CAT,
    ),
    "Darknet": (
        {"obj_train_data/a.png": None, "obj_train_data/a.txt": YOLO_BOX, "obj.names": "cat"},
        CAT,
    ),
    "labelme": (
        {
            "a.png": None,
            "a.json": labelme(
                ("cat", "polygon", [(10, 8), (22, 8), (22, 18), (10, 18)], 3),
                ("dog", "mask", [(34, 10), (49, 29)], 3, encoded(RING[10:30, 34:50])),
                ("cat", "polygon", [(10, 18), (22, 18), (22, 28), (10, 28)], 3),
            ),
        },
        BOTH,
    ),
    "labelme hole": (
        {
            "img/a.png": None,
            "ann/a.json": labelme(
                ("dog", None, [(34, 10), (50, 10), (50, 30), (34, 30)]),
                ("_background_", "rectangle", [(46, 25), (38, 15)]),
            ),
        },
        [("dog", "ring")],
    ),
    "labelme embedded": (
        {"a.json": labelme(("cat", "rectangle", CORNERS[::2]), imageData=encoded(PIXELS))},
        CAT,
    ),
    "CVAT": ({"images/a.png": None, "annotations.xml": cvat(CVAT_BLOCK + CVAT_RING)}, BOTH),
    "CVAT with its background painted": (
        {
            "images/a.png": None,
            "annotations.xml": cvat(
                CVAT_BLOCK
                + CVAT_RING
                + '<polygon label="Background" points="0,0;60,0;60,40;0,40"/>'
            ).replace("<labels>", "<labels><label><name>Background</name></label>"),
        },
        BOTH,
    ),
    "CVAT turned box": (
        {
            "images/a.png": None,
            "x.xml": cvat('<box label="cat" xtl="6" ytl="12" xbr="26" ybr="24" rotation="90"/>'),
        },
        CAT,
    ),
    "Roboflow masks": (
        {
            "test/a.jpg": None,
            "test/a_mask.png": (BLOCK + 2 * RING).astype(np.uint8),
            "test/_classes.csv": "Pixel Value, Class\n0, background\n1, cat\n2, dog\n",
        },
        BOTH,
    ),
    "Roboflow boxes": (
        {
            "test/a.png": None,
            "test/_annotations.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n"
            "a.png,60,40,cat,10,8,22,28\n",
        },
        CAT,
    ),
}
ONLY_BOXES = ("VOC boxes", "no size", "boxes beside", "pose", "Darknet", "embedded", "turned box")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_folder_is_recognised_and_gives_the_drawn_objects(tmp_path, layout):
    files, expected = LAYOUTS[layout]
    data = read_data(put(tmp_path / "my data", files))
    assert sorted(found(data)) == expected
    assert data.has_masks != layout.endswith((*ONLY_BOXES, "Roboflow boxes"))
    assert not data.skipped and str(tmp_path) not in repr((data.records, data.notes))
    assert found(pickle.loads(pickle.dumps(data))) == found(data)


@pytest.mark.parametrize(
    ("layout", "file"),
    [
        ("VOC classes and boxes, nested", "VOC2012/Annotations/a.xml"),
        ("VOC classes and boxes, nested", "VOC2012/Annotations"),
        ("YOLO", "data.yaml"),
        ("labelme", "a.json"),
        ("CVAT", "annotations.xml"),
        ("Roboflow masks", "test/_classes.csv"),
        ("Roboflow boxes", "test/_annotations.csv"),
    ],
)
def test_its_file_serves_as_well_from_any_working_folder(tmp_path, monkeypatch, layout, file):
    files, expected = LAYOUTS[layout]
    path = put(tmp_path, files) / file
    monkeypatch.chdir(path.parent)
    assert sorted(found(read_data(path.name))) == expected


@pytest.mark.parametrize(
    "paths",
    [
        r"val: my set\images\val",
        "path: C:\\Users\\Ann Lee\\project\\my set\nval: images\\val",
        r"val: 'D:\work\my set\images\val'",
        "path: /content/drive/project\nval: [my set/images/val/]",
        "path: ../datasets/project\nval: my set/images/val\ntest:",
        "val: ../my set/images/val",
        r"val: My Set\Images\VAL",
    ],
)
def test_yolo_paths_written_on_another_machine(tmp_path, paths):
    put(tmp_path / "my set", YOLO)
    data = read_data(put(tmp_path, {"data.yaml": f"\ufeff{paths}\r\n{NAMES}"}))
    assert found(data) == CAT
    assert (data.records[0].name, data.records[0].split) == ("my set/images/val/a.png#1", "val")


def test_yolo_names_stay_as_typed_and_a_missing_split_is_noted(tmp_path):
    names = "names: {1: no, 0: 007, 5: 1.10, 7: no}"
    data = read_data(put(tmp_path, YOLO | {"d.yml": f"train: gone\nval: images/val\n{names}"}))
    assert (data.classes, data[0].label) == (["007", "no", "1.10"], 1)
    assert "train images" in data.notes[-1]


def test_one_split_of_a_yolo_export_takes_its_names_from_above(tmp_path):
    files = {"valid/images/a.png": None, "valid/labels/a.txt": f"1 {YOLO_BLOCK}"}
    put(tmp_path, files | {"data.yaml": f"val: ../valid/images\n{NAMES}"})
    assert found(read_data(tmp_path / "valid")) == found(read_data(tmp_path)) == CAT


def test_yolo_oriented_boxes_are_not_masks(tmp_path):
    tilted = " ".join(f"{x / 60} {y / 40}" for x, y in [(20, 5), (36, 17), (27, 29), (11, 17)])
    data = read_data(put(tmp_path, YOLO | {"labels/val/a.txt": f"0 {tilted}\n1 {YOLO_BLOCK}"}))
    assert (len(data), data.has_masks) == (2, False)


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_yolo_shares_are_of_the_upright_photograph(tmp_path, orientation, suffix):
    stored = np.rot90(PIXELS, {3: 2, 4: 2, 5: 1, 6: 1, 7: 3, 8: 3}.get(orientation, 0))
    stored = {2: stored[:, ::-1], 4: stored[:, ::-1], 5: stored[::-1], 7: stored[::-1]}.get(
        orientation, stored
    )
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(tmp_path / f"a.{suffix}", exif=exif, lossless=True)
    assert found(read_data(put(tmp_path, {"a.txt": f"0 {YOLO_BLOCK}"}))) == [("0", "block")]


def test_vocs_border_is_neither_object_nor_background_and_its_lists_give_splits(tmp_path):
    bordered = CLASS_MAP.copy()
    bordered[7, 10:22] = 255
    files = {f"JPEGImages/{name}.png": None for name in "abc"}
    files |= {f"SegmentationClass/{name}.png": bordered for name in "ab"}
    files |= {"ImageSets/Segmentation/val.txt": "a\n", "ImageSets/Main/train.txt": "a\nb\nc\n"}
    root = put(tmp_path, files | {"Annotations/c.xml": voc(CAT_BOX)})
    data = read_data(root)
    assert found(data) == BOTH * 2
    assert [record.split for record in data.records] == ["val", "val", "train", "train"]
    assert data[0].others.sum() == 12
    assert "--masks auto" in data.skipped[0].why
    prompts = read_data(root, as_prompts=True)
    assert (len(prompts), prompts.has_masks) == (5, False)


def test_round_shapes_have_their_area_and_lines_are_listed(tmp_path):
    shapes = ("cat", "circle", [(20, 20), (29, 32)]), ("cat", "line", CORNERS[:2])
    shapes += ("cat", "polygon", CORNERS[:2]), ("__ignore__", "rectangle", [(1, 1), (5, 5)])
    data = read_data(put(tmp_path / "l", {"a.png": None, "a.json": labelme(*shapes)}))
    assert found(data) == [("cat", pytest.approx(np.pi * 15**2, rel=0.02))]
    assert [each.file for each in data.skipped] == ["a.png#2", "a.png#3"]
    assert data.classes == ["cat"]
    oval = '<ellipse label="cat" cx="30" cy="20" rx="18" ry="6" rotation="90"/><tag label="x"/>'
    data = read_data(put(tmp_path / "c", {"images/Test/a.png": None, "a.xml": cvat(oval, "Test")}))
    assert found(data) == [("cat", pytest.approx(np.pi * 18 * 6, rel=0.03))]
    assert (data[0].mask.any(1).sum(), data.records[0].split) == (36, "test")


def test_roboflows_splits_heading_and_augmented_copies(tmp_path):
    categories = [{"id": 0, "name": "pets"}, {"id": 1, "name": "cat", "supercategory": "pets"}]
    files = {}
    for split, count in ("train", 2), ("valid", 1):
        one = coco(categories=categories)
        one["images"] = [
            one["images"][0] | {"id": n, "file_name": COPY.format(n)} for n in range(count)
        ]
        one["annotations"] = [one["annotations"][0] | {"image_id": n} for n in range(count)]
        files |= {f"{split}/{COPY.format(n)}": None for n in range(count)}
        files[f"{split}/_annotations.coco.json"] = one
    data = read_data(put(tmp_path, files))
    assert (data.classes, found(data)) == (["cat"], CAT * 3)
    groups = [(record.split, record.group) for record in data.records]
    assert groups == [("train", "train/a_jpg")] * 2 + [("val", "valid/a_jpg")]


def test_roboflows_table_of_classes(tmp_path):
    table = "filename, Dog, Unlabeled, Cat\na.png, 1, 0, 0\nb.png, 1, 0, 1\nc.png, 0, 0, 1\n"
    files = {f"valid/{name}.png": None for name in "abc"} | {"valid/_classes.csv": table}
    data = read_data(put(tmp_path, files))
    assert data.classes == ["Cat", "Dog"]
    assert [(record.label, record.split) for record in data.records] == [(1, "val"), (0, "val")]
    assert [each.file for each in data.skipped] == ["valid/b.png"]


def test_a_coco_download_with_only_its_validation_photographs(tmp_path):
    files = {f"annotations/{name}2017.json": coco() for name in ("instances_val", "captions_val")}
    files |= {"annotations/instances_train2017.json": coco("b.png"), "val2017/a.png": None}
    data = read_data(put(tmp_path, files))
    assert [(record.name, record.split) for record in data.records] == [("val2017/a.png#1", "val")]
    assert "instances_train2017.json" in data.notes[-1]


def test_class_folders_come_before_annotations_that_lie_among_them(tmp_path):
    files = {"cat/a.png": None, "dog/a.png": None, "cat/a.xml": voc(CAT_BOX)}
    data = read_data(put(tmp_path, files | {"all.json": coco("cat/a.png")}))
    assert [record.name for record in data.records] == ["cat/a.png", "dog/a.png"]
    assert "COCO annotations" in data.notes[0]


def test_an_edited_photograph_or_outline_is_never_stale(tmp_path):
    data = read_data(put(tmp_path, YOLO))
    assert np.asarray(data[0].image)[..., 2].max() == 0
    put(tmp_path, {"images/val/a.png": np.full_like(PIXELS, 255)})
    assert np.asarray(data[0].image)[..., 2].max() == 255
    same = read_data(tmp_path)
    other = read_data(put(tmp_path, {"labels/val/a.txt": f"1 {YOLO_BLOCK}\n{YOLO_BOX}"}))
    sources = [sources_of(each.read, each.records[0]) for each in (data, same, other)]
    assert sources[0] == sources[1] != sources[2]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": "0 10 8 22 28"}, r"a\.txt, line 1: it has the coordinate 28"),
        ({"a.txt": f"\n3 {YOLO_BLOCK}", "classes.txt": "cat"}, "line 2: 3 is not the number"),
        ({"a.txt": YOLO_BOX, "classes.txt": ""}, "classes.txt is empty"),
        ({"data.yaml": 'val: "C:\\Users"\nnames: [a]'}, "Windows path in single quotes"),
        ({"data.yaml": "val: gone\nnames: [a]"}, "No images were found at 'gone'"),
        ({"a.xml": voc(("cat", 1, 2, "", 4))}, r"a\.xml: '' is not a number"),
        ({"a.xml": voc(CAT_BOX, ("Cat", 1, 1, 30, 30))}, "'cat' in a.png and 'Cat' in a.png"),
        ({"a.xml": voc(CAT_BOX), "b.xml": ""}, r"b\.xml is not valid XML"),
        ({"x.xml": cvat(CVAT_RING.replace("84", "85"))}, "shape 1 of a.png: its RLE"),
        ({"x.xml": "<annotations><track/></annotations>"}, "video tracks.*CVAT for images"),
        ({"a.json": labelme(("", "polygon", CORNERS))}, "shape 1: a class name is empty"),
        ({"a.json": coco(), "b.json": coco()}, "several sets of annotations: 'a.json', 'b.json'"),
        ({"SegmentationClass/a.png": CLASS_MAP * 3}, "value 24, of no class.*labelmap"),
        (
            {"SegmentationClass/a.png": BLOCK.astype(np.uint8), "Annotations/a.xml": voc(CAT_BOX)},
            "shows 'aeroplane', but its XML file has 'cat'",
        ),
        (
            {"SegmentationClass/a.png": PIXELS, "labelmap.txt": "Our labels\ncat:255,0,0::"},
            "'Our labels': it has no colour",
        ),
    ],
)
def test_mistakes_name_their_cause(tmp_path, files, cause):
    image = "images/a.png" if "SegmentationClass/a.png" in files else "a.png"
    with pytest.raises(InputError, match=cause):
        read_data(put(tmp_path, files | {image: None}))


@pytest.mark.parametrize("kind", ["yolo", "labelme", "voc"])
def test_real_files_agree_with_supervision(shared, kind):
    datasets = pytest.importorskip("supervision").DetectionDataset
    root = shared / "formats" / kind
    theirs = {
        "yolo": lambda: datasets.from_yolo(
            f"{root}/images/val", f"{root}/labels/val", f"{root}/data.yaml"
        ),
        "labelme": lambda: datasets.from_labelme(str(root), str(root)),
        "voc": lambda: datasets.from_pascal_voc(f"{root}/JPEGImages", f"{root}/Annotations"),
    }[kind]()
    compared = 0
    for photograph in find_annotations(root).open().photographs:
        if (other := theirs.annotations.get(photograph.path)) is None:
            continue
        ours = [each for each in photograph.annotations if each.id != "border"]
        ours.sort(key=lambda each: each.id)
        assert [each.category for each in ours] == [theirs.classes[n] for n in other.class_id]
        for index, annotation in enumerate(ours):
            mask = photograph.mask(annotation)
            if kind == "voc":  # supervision reads only its boxes
                left, top, right, bottom = other.xyxy[index].astype(int)
                assert mask[top:bottom, left:right].sum() > 0.97 * mask.sum()
            elif annotation.area > 3000:  # the two fill edge pixels differently
                assert (mask & other.mask[index]).sum() > 0.88 * (mask | other.mask[index]).sum()
            compared += 1
    assert compared >= 8


def test_real_voc_instances_add_up_to_their_class_pictures(shared):
    from figureground.data.readers.voc import CLASSES

    for photograph in find_annotations(shared / "formats/voc").open().photographs:
        values = [
            255 if each.crowd else CLASSES.index(each.category) for each in photograph.annotations
        ]
        rebuilt = sum(
            n * photograph.mask(a) for n, a in zip(values, photograph.annotations, strict=True)
        )
        truth = Image.open(shared / f"formats/voc/SegmentationClass/{photograph.id}.png")
        assert np.array_equal(rebuilt, truth)
