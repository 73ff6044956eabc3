import json

import numpy as np
import pytest
import torch
from pycocotools.coco import COCO

from figureground import InputError
from figureground.data.readers.coco import open_coco
from figureground.recipes import RecipeSettings, build_recipe
from figureground.recipes.coco_objects import qualifying

CLASSES = ["boat", "airplane", "truck", "dog", "zebra", "horse", "bird", "train", "bus"]
CLASSES += ["motorcycle"]


@pytest.fixture
def download(tmp_path, save):
    """Twelve 400×100 photographs, each of one grey, that all hold every class.

    The largest annotation is the left quarter, except that in photograph 2 it is too small.
    """

    def strip(left, width, **entry):
        outline = [left, 0, left + width, 0, left + width, 100, left, 100]
        return {"segmentation": [outline], "area": width * 100, "iscrowd": 0} | entry

    images, annotations = [], []
    for number in range(12, 0, -1):
        images.append({"id": number, "file_name": f"{number}.png", "width": 400, "height": 100})
        save(tmp_path / "train2017" / f"{number}.png", np.full((100, 400), number * 10))
        for category in range(11):
            where = {"image_id": number, "category_id": category}
            largest = strip(0, 99 if number == 2 else 100, iscrowd=int(number == 3), **where)
            annotations += [strip(300, 50, **where), largest]
    document = {
        "images": images,
        "annotations": [entry | {"id": n} for n, entry in enumerate(annotations)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(["cat", *CLASSES[::-1]])],
    }
    (tmp_path / "annotations").mkdir()
    (tmp_path / "annotations" / "instances_train2017.json").write_text(json.dumps(document))
    return tmp_path


@pytest.mark.parametrize("entry", ["", "annotations/instances_train2017.json"])
def test_the_first_large_objects_are_taken_in_whole_photographs(download, entry):
    settings = RecipeSettings(objects=download / entry, per_class=10, size=16)
    benchmark = build_recipe("color-object", settings)
    assert benchmark.classes == CLASSES
    assert benchmark.notes == []
    for part, numbers in ("train", [1, 3, 4, 5, 6, 7, 8, 9]), ("val", [10]), ("test", [11]):
        split = benchmark.splits[part]
        batch = split.batch(torch.arange(len(split)), with_masks=True)
        greys = (batch.images[:, 0, 8, 1] * 25.5).round()
        assert greys.tolist() == numbers * 10 * 2
        assert batch.masks[..., :3].min() == 1
        assert batch.masks[..., 5:].max() == 0
        assert 0 < batch.masks[..., 4].min() < 0.5


def test_a_short_class_is_noted(download):
    benchmark = build_recipe("color-object", RecipeSettings(objects=download, size=8))
    assert "fewer than 1000 objects of 'boat'" in benchmark.notes[0]


def test_real_annotations_qualify_as_with_the_coco_api(shared):
    path = shared / "coco" / "instances.json"
    reference, expected = COCO(path), {}
    for category, entry in reference.cats.items():
        for image in sorted(reference.getImgIds(catIds=[category])):
            annotations = reference.loadAnns(reference.getAnnIds([image], [category]))
            largest = max(annotations, key=lambda annotation: annotation["area"])
            if largest["area"] >= 10_000:
                expected.setdefault(entry["name"], []).append(largest["id"])
    found = qualifying(open_coco(path))
    assert len(expected) > 5
    assert {name: [each.id for _, each in pairs] for name, pairs in found.items()} == expected


def test_a_part_of_coco_is_refused_by_class(shared, tmp_path):
    (tmp_path / "annotations").mkdir()
    (tmp_path / "annotations/instances_train2017.json").symlink_to(shared / "coco/instances.json")
    (tmp_path / "train2017").symlink_to(shared / "coco" / "images")
    with pytest.raises(InputError, match=r"fewer than 3 photographs in which .*'zebra'"):
        build_recipe("color-object", RecipeSettings(objects=tmp_path))
