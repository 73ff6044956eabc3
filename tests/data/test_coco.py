import json
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as rle_codec

from figureground.core.errors import InputError
from figureground.data.example import UnreadableExample
from figureground.data.preprocess import Preprocess
from figureground.data.read import read_data
from figureground.data.readers.coco import open_coco
from figureground.data.readers.instances import surroundings
from figureground.data.readers.outlines import run_length_areas

# pycocotools warns of its own use of NumPy on every decode.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")

HEIGHT, WIDTH = 90, 120
RING = np.zeros((HEIGHT, WIDTH), bool)
RING[30:60, 40:60] = True
RING[40:50, 45:55] = False
SQUARE = [[40, 30, 60, 30, 60, 50, 40, 50]]


def packed(mask):
    counts = rle_codec.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    return {"size": list(mask.shape), "counts": counts}


def listed(mask):
    counts = [len(list(run)) for _, run in groupby([False, *mask.T.ravel()])]
    return {"size": list(mask.shape), "counts": [counts[0] - 1.0, *counts[1:]]}


def write(root, *entries, at="a.json", folder="images", picture=None, exif=b"", **sections):
    for made in root / folder, (root / at).parent:
        made.mkdir(parents=True, exist_ok=True)
    picture = picture or Image.fromarray(RING).convert("RGB")
    picture.save(root / folder / "p.png", exif=exif)
    entries = [e if "segmentation" in e else {"segmentation": e} for e in entries]
    document = {
        "images": [{"id": 5, "file_name": "p.png", "width": WIDTH, "height": HEIGHT}],
        "categories": [{"id": 0, "name": "ring"}],
        "annotations": [
            {"id": n, "image_id": 5, "category_id": 0, **e} for n, e in enumerate(entries, 70)
        ],
    }
    (root / at).write_text(json.dumps(document | sections))
    return root / at


def assert_is_the_ring(example):
    assert example.mask.sum() == RING.sum()
    assert np.array_equal(example.mask, np.asarray(example.image)[..., 0] == 255)


@pytest.mark.parametrize("form", [packed, listed])
def test_holes_survive_and_the_crop_is_aligned(tmp_path, form):
    data = read_data(write(tmp_path, form(RING)))
    assert_is_the_ring(data[0])
    assert (data[0].image.size, data.records[0].group) == ((45, 45), "p.png")
    assert not data[0].others.any()


def test_a_split_object_is_one_example_without_its_two_point_part(tmp_path):
    parts = [[1, 1, 9, 9], SQUARE[0], [70, 30, 80, 30, 80, 40, 70, 40]]
    for order in parts, parts[::-1]:
        assert [each.mask.sum() for each in read_data(write(tmp_path, order))] == [400 + 100]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it(tmp_path, encoding):
    path = write(tmp_path, packed(RING))
    path.write_text(path.read_text(), encoding)
    assert_is_the_ring(read_data(path)[0])


def test_crowds_and_unusable_neighbours_are_others(tmp_path):
    crowd = np.zeros_like(RING)
    crowd[30:34, 61:64] = True
    data = read_data(
        write(
            tmp_path,
            SQUARE,
            {"segmentation": listed(crowd), "iscrowd": 1},
            [[36, 30, 38, 30, 38, 32, 36, 32]],
            {"segmentation": [[1, 1, 9, 9]], "bbox": [36, 40, 2, 3]},
            {"segmentation": SQUARE, "image_id": 6},
        )
    )
    assert (len(data), data[0].mask.sum(), data[0].others.sum()) == (1, 400, 12 + 4 + 6)
    reasons = {each.file: each.why for each in data.skipped}
    assert "tiny" in reasons["p.png#72"]
    assert "three points" in reasons["p.png#73"]
    assert "no image" in reasons["annotation 74"]


def test_categories_go_by_id_with_gaps_repeats_and_stuff(tmp_path):
    categories = [{"id": n, "name": name} for n, name in [(10, "ant"), (0, "yak"), (44, "yak")]]
    categories.append({"id": 3, "name": "sky", "isthing": 0})
    entries = [{"segmentation": SQUARE, "category_id": n} for n in (44, "10", 0, 3)]
    data = read_data(write(tmp_path, *entries, categories=categories))
    assert (data.classes, [each.label for each in data]) == (["yak", "ant"], [0, 1, 0])


@pytest.mark.parametrize("folder", ["val2017", "images/val2017", "images", "annotations"])
def test_usual_layouts(tmp_path, folder):
    path = write(tmp_path, packed(RING), at="annotations/instances_val2017.json", folder=folder)
    assert_is_the_ring(read_data(path)[0])


@pytest.mark.parametrize("drawn_upright", [True, False])
def test_a_turned_photograph_annotated_either_way(tmp_path, drawn_upright):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = Image.fromarray(np.rot90(RING) if drawn_upright else RING).convert("RGB")
    assert_is_the_ring(read_data(write(tmp_path, packed(RING), picture=stored, exif=exif))[0])


def test_a_resized_photograph_but_not_another_shape(tmp_path):
    doubled = Image.fromarray(RING.repeat(2, 0).repeat(2, 1))
    assert read_data(write(tmp_path, SQUARE, picture=doubled))[0].mask.sum() == 1600
    with pytest.raises(UnreadableExample, match="annotated at 120×90"):
        read_data(write(tmp_path, SQUARE, picture=Image.new("L", (90, 90))))[0]


@pytest.mark.parametrize("last", [[1e12, 5], [float("nan"), 5], [None, 5], [7]])
def test_a_bad_polygon_spoils_only_its_own_example(tmp_path, last):
    data = read_data(write(tmp_path, SQUARE, {"segmentation": [SQUARE[0] + last], "area": 400}))
    assert data[0].mask.sum() == 400
    with pytest.raises(UnreadableExample, match="polygon"):
        data[1]


@pytest.mark.parametrize(
    "counts",
    [
        [5, 5],
        [10801, -1],
        [10799.5, 0.5],
        None,
        "",
        "é",
        packed(RING)["counts"] + "1",
        "0o",
        "o" * 50 + "0",
    ],
)
def test_wrong_run_lengths_are_refused_by_id(tmp_path, counts):
    wrong = {"size": [HEIGHT, WIDTH], "counts": counts}
    with pytest.raises(InputError, match="annotation 71: its RLE"):
        read_data(write(tmp_path, packed(RING), wrong, packed(RING)))


@given(st.lists(st.tuples(st.integers(1, 300), st.integers(1, 300), st.floats(0, 1)), max_size=5))
def test_run_length_areas_are_the_masks_own(shapes):
    rng = np.random.default_rng(0)
    masks = [rng.random((height, width)) < share**4 for height, width, share in shapes]
    assert run_length_areas([packed(mask) for mask in masks]) == [mask.sum() for mask in masks]


@given(
    st.lists(st.integers(0, HEIGHT - 1), min_size=2),
    st.lists(st.integers(0, WIDTH - 1), min_size=2),
)
def test_any_object_lies_within_the_centre_crop(rows, columns):
    mask = np.zeros_like(RING)
    mask[np.ix_(rows, columns)] = True
    left, top, right, bottom = surroundings(mask)
    gaps = min(columns) - left, min(rows) - top, right - max(columns) - 1, bottom - max(rows) - 1
    assert right - left == bottom - top
    assert min(gaps) >= (right - left) / 16


def test_padding_is_marked_and_the_centre_crop_removes_it(tmp_path):
    example = read_data(write(tmp_path, [[0, 0, 32, 0, 32, 32, 0, 32]]))[0]
    assert np.array_equal(example.others, np.asarray(example.image)[..., 0] == 128)
    assert example.others.any()
    assert not example.others[3:-3, 3:-3].any()


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"categories": [{"id": 0, "name": None}]}, "name is empty"),
        ({"categories": None}, "not COCO JSON"),
        ({"categories": [{"id": 1, "name": "a"}]}, "category_id, 0, is not among"),
        ({"categories": [{"id": 0, "name": "a"}] * 2}, "entry 2 of 'categories'"),
        ({"images": [{"id": 5, "width": 9, "height": 9}]}, "no 'file_name'"),
        ({"images": [{"id": 5, "width": 9, "height": 9, "file_name": "q.png"}]}, "q.png, were not"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, sections, cause):
    with pytest.raises(InputError, match=cause):
        read_data(write(tmp_path, SQUARE, **sections))


def test_cut_off_json(tmp_path):
    path = write(tmp_path, SQUARE)
    path.write_text(path.read_text()[:-20])
    with pytest.raises(InputError, match=r"a\.json is not valid JSON"):
        read_data(path)


@pytest.mark.parametrize(
    "file", ["coco/instances.json", "formats/cvat/annotations/instances_default.json"]
)
def test_real_masks_equal_pycocotools(shared, file):
    from pycocotools.coco import COCO

    theirs, ours = COCO(shared / file), open_coco(shared / file)
    pairs = [(photo, each) for photo in ours.photographs for each in photo.annotations]
    carried = [n for n, e in theirs.anns.items() if not e.get("attributes", {}).get("keyframe", 1)]
    assert [int(each.file.partition("#")[2]) for each in ours.skipped] == carried
    assert len(pairs) == len(theirs.anns) - len(carried)
    for photograph, annotation in pairs:
        entry = theirs.anns[annotation.id]
        assert np.array_equal(photograph.mask(annotation), theirs.annToMask(entry))
        assert annotation.category == theirs.cats[entry["category_id"]]["name"]


def test_real_run_lengths_equal_the_panoptic_pictures(shared):
    folder = shared / "formats/coco-rle"
    coco = open_coco(folder / "panoptic_coco_detection_format.json")
    assert sum(len(photograph.annotations) for photograph in coco.photographs) == 50
    for photograph in coco.photographs:
        colours = Image.open(folder / "panoptic" / photograph.name.replace("jpg", "png"))
        segments = np.asarray(colours) @ [1, 256, 65536]
        for annotation in photograph.annotations:
            mask = photograph.mask(annotation)
            assert np.array_equal(mask, segments == segments[mask][0])


@pytest.mark.filterwarnings("ignore:Loading COCO polygon")
def test_real_polygons_agree_with_supervision(shared):
    supervision = pytest.importorskip("supervision")
    coco = open_coco(shared / "coco/instances.json")
    theirs = supervision.DetectionDataset.from_coco(
        str(shared / "coco/images"), str(shared / "coco/instances.json"), force_masks=True
    )
    assert coco.categories == theirs.classes
    overlaps = []
    for photograph in coco.photographs:
        found = theirs.annotations[photograph.path]
        for index, annotation in enumerate(photograph.annotations):
            if annotation.area > 5000:  # the two fill edge pixels differently
                ours, other = photograph.mask(annotation), found.mask[index]
                overlaps.append((ours & other).sum() / (ours | other).sum())
    assert len(overlaps) > 30
    assert min(overlaps) > 0.9


def test_real_instances_survive_the_centre_crop(shared):
    data, frame = read_data(shared / "coco/instances.json"), Preprocess(224, 0.875, "shorter")
    assert len(data) + len(data.skipped) == 226 - 5
    assert max(frame.mask(example.mask)[1] for example in data) < 0.01
