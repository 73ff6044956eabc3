import numpy as np
import pytest
from drawn import BLOCK, PIXELS
from PIL import Image

from figureground.core.errors import InputError
from figureground.data.example import UnreadableExample
from figureground.data.read import read_data

datasets = pytest.importorskip("datasets")


def table(labels=(1, 0, -1), **columns):
    count = len(labels)
    features = {"img": datasets.Image(), "kind": datasets.ClassLabel(names=["zebra", "ant"])}
    cells = {"img": [Image.fromarray(PIXELS)] * count, "kind": labels}
    dataset = datasets.Dataset.from_dict(cells, datasets.Features(features))
    for name, values in columns.items():
        dataset = datasets.concatenate_datasets(
            [dataset, datasets.Dataset.from_dict({name: values})], axis=1
        )
    return dataset


def normalised(batch):
    return {"pixel_values": [np.asarray(image) / 100 - 1 for image in batch["img"]]}


@pytest.mark.parametrize(
    "prepare",
    [
        lambda dataset: dataset,
        lambda dataset: dataset.with_format("torch", columns=["img"]),
        lambda dataset: dataset.with_transform(normalised),
        lambda dataset: dataset.cast_column("img", datasets.Image(decode=False)),
    ],
)
def test_features_give_the_classes_whatever_the_format(prepare):
    masks = [Image.fromarray(BLOCK), None, None]
    data = read_data(prepare(table(mask=masks, group=[7, 7, 8]).select([1, 2, 0])))
    assert data.classes == ["zebra", "ant"]
    assert [(record.label, record.group) for record in data.records] == [(0, "7"), (1, "7")]
    assert [(each.file, each.why) for each in data.skipped] == [("item 1", "it has no label")]
    assert np.array_equal(data[1].image, PIXELS)
    assert np.array_equal(data[1].mask, BLOCK) and data[0].mask is None


def test_a_dict_gives_splits_and_no_image_is_decoded_until_it_is_asked_for():
    broken = datasets.Dataset.from_dict(
        {"img": [{"bytes": b"no", "path": None}], "kind": [1]}, table().features
    )
    data = read_data(datasets.DatasetDict(train=table([0]), validation=broken))
    assert [(record.split, record.label) for record in data.records] == [("train", 0), ("val", 1)]
    with pytest.raises(UnreadableExample):
        data[1]


def test_arrays_keep_their_class_names():
    dataset = datasets.Dataset.from_dict({"image": [PIXELS[:8, :8]], "label": ["ant"]})
    data = read_data(dataset.class_encode_column("label").with_format("numpy"))
    assert (data.classes, data[0].image.size) == (["ant"], (8, 8))


def test_refusals():
    with pytest.raises(InputError, match=r"columns 'img'.*rename_column"):
        read_data(table().remove_columns("kind"))
    with pytest.raises(InputError, match="without streaming"):
        read_data(table().to_iterable_dataset())
