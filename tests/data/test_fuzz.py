"""Damaged files give a result or an InputError, and a damaged example is only skipped."""

import json
import re
from contextlib import suppress

import numpy as np
import pytest
from drawn import (
    BLOCK,
    CORNERS,
    CVAT_BLOCK,
    CVAT_RING,
    RING,
    YOLO_BLOCK,
    coco,
    cvat,
    encoded,
    labelme,
    put,
    voc,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools import mask as rle_codec

from figureground.core.documents import read_toml
from figureground.core.errors import InputError
from figureground.data.example import UnreadableExample
from figureground.data.read import read_data

PACKED = rle_codec.encode(np.asfortranarray(RING, np.uint8))["counts"].decode()
COCO = coco()
COCO["annotations"] += [
    {
        "id": 2,
        "image_id": 1,
        "category_id": 1,
        "segmentation": {"size": [40, 60], "counts": PACKED},
    },
    {"id": 3, "image_id": 1, "category_id": 1, "area": 9, "bbox": [1, 1, 9, 9], "iscrowd": 0},
]
LABELME = labelme(
    ("cat", "polygon", CORNERS, 1),
    ("cat", "circle", CORNERS[:2], 1),
    ("dog", "mask", CORNERS[:2], None, encoded(BLOCK)),
    ("_background_", "rectangle", [(1, 1), (12, 12)]),
)
OVAL = '<ellipse label="cat" cx="30" cy="20" rx="18" ry="6" rotation="9" group_id="1"/>'
YOLO = {"images/a.png": None, "labels/a.txt": f"0 {YOLO_BLOCK}\n1 0.5 0.5 0.4 0.4\n"}
MASKED = {"images/a.png": None, "SegmentationClass/a.png": (8 * BLOCK).astype(np.uint8)}
# The file to damage comes last.
SAMPLES = {
    "COCO": {"a.png": None, "c.json": json.dumps(COCO)},
    "labelme": {"a.png": None, "a.json": json.dumps(LABELME)},
    "CVAT": {"a.png": None, "c.xml": cvat(CVAT_BLOCK + CVAT_RING + OVAL)},
    "VOC": MASKED | {"Annotations/a.xml": voc(("cat", 11, 9, 16, 28), ("cat", 17, 9, 22, 20))},
    "label map": MASKED | {"labelmap.txt": "".join(f"c{n}:{n},0,0::\n" for n in range(9))},
    "YOLO labels": YOLO,
    "YOLO data": YOLO | {"data.yaml": "path: .\ntrain: [images]\nnames:\n  0: cat\n  1: dog\n"},
    "CSV": {"a.png": None, "metadata.csv": "path,label,mask,group,split\na.png,1,a.png,2,val\n"},
    "Waterbirds": {"a.png": None, "metadata.csv": "img_filename,y,split,place\na.png,1,2,0\n"},
    "Roboflow classes": {"a.png": None, "_classes.csv": "filename, cat, dog\na.png, 1, 0\n"},
    "Roboflow boxes": {
        "a.png": None,
        "_annotations.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n"
        "a.png,60,40,c,1,2,30,34",
    },
}
TOKEN = re.compile(r'("[^"\n]*"|[\w.-]+)')
BARE = (
    *(
        "",
        "0",
        "-1",
        "2.5",
        "1e9",
        "1e400",
        "9" * 30,
        "9" * 5000,
        "NaN",
        "-Infinity",
        "inf",
        "null",
    ),
    *(
        "true",
        "[]",
        "{}",
        "[[]]",
        "[[1,2,3,4,5,6],[]]",
        "[null]",
        '{"size":1}',
        "..",
        "/",
        "~",
        "\0",
    ),
    *("\\ud800", "\\u0000", "*a", "&a [1]", "!!python/object:os.system", "x" * 300, "\n", "é", ","),
)
VALUES = st.sampled_from([*BARE, *(f'"{value}"' for value in BARE)])
EDITS = st.lists(st.tuples(st.integers(0, 999), VALUES), min_size=1, max_size=2)


def damaged(text, edits):
    pieces = TOKEN.split(text)
    for place, value in edits:
        pieces[1 + 2 * (place % (len(pieces) // 2))] = value
    return "".join(pieces)


@pytest.fixture(scope="module", params=SAMPLES)
def sample(request, tmp_path_factory):
    files = SAMPLES[request.param]
    root = put(tmp_path_factory.mktemp("fuzz"), files)
    assert len(read_data(root))
    return root, *list(files.items())[-1]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=80)
@given(edits=EDITS, kept=st.sampled_from([None] * 6 + [9, 90, -9]), boxes=st.booleans())
def test_data_files(sample, edits, kept, boxes):
    root, name, text = sample
    put(root, {name: damaged(text, edits)[:kept]})
    with suppress(InputError):
        data = read_data(root, as_prompts=boxes)
        repr((data.records, data.classes, data.skipped)).encode()
        for record in data.records:
            with suppress(UnreadableExample):
                example = data.read(record)
                assert example.mask is None or example.mask.shape == example.image.size[::-1]


@settings(max_examples=80)
@given(edits=EDITS)
def test_settings_files(tmp_path_factory, edits):
    text = damaged('method = "irm"\nsteps = 20\n[a.b]\nc = [1, {d = 2}]\n', edits)
    with suppress(InputError):
        assert isinstance(read_toml(put(tmp_path_factory.getbasetemp(), {"f": text}) / "f"), dict)
