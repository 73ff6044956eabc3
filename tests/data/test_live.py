from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import DataLoader, Subset, TensorDataset
from torchvision import transforms
from torchvision.datasets import ImageFolder

from figureground.core.errors import InputError
from figureground.data.read import read_data

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 8, 3), dtype=np.uint8)
PLANES = torch.from_numpy(PIXELS).permute(2, 0, 1)
MASK = np.arange(48).reshape(6, 8) < 20


@pytest.mark.parametrize(
    "item",
    [
        (Image.fromarray(PIXELS), Image.fromarray(MASK), 2),
        (PIXELS, np.int64(2), MASK),
        (PIXELS, (2, Image.fromarray(MASK))),
        (PIXELS / 255, MASK * 255, 2),
        (PLANES.float(), torch.tensor([2]), torch.from_numpy(MASK)[None].float()),
        {"image": PLANES / 255, "mask": torch.from_numpy(MASK).long(), "label": torch.tensor(2)},
        SimpleNamespace(image=PLANES, mask=MASK[..., None], label=2),
    ],
)
def test_item_forms(item):
    data = read_data([item])
    assert np.array_equal(data[0].image, PIXELS)
    assert np.array_equal(data[0].mask, MASK)
    assert (data[0].label, data.classes, data.has_masks) == (2, ["0", "1", "2"], True)


def test_tensors_on_a_device_and_a_dark_image_among_bright(device):
    images = torch.stack([PLANES.float(), torch.ones(3, 6, 8)]).to(device)
    data = read_data(TensorDataset(images, torch.tensor([1, 0], device=device)))
    assert (np.asarray(data[1].image) == 1).all()
    assert not data.has_masks


@pytest.fixture
def folder(tmp_path):
    for name in "cat", "dog":
        for part, pixels in ("images", PIXELS), ("masks", MASK if name == "cat" else ~MASK):
            (tmp_path / part / name).mkdir(parents=True)
            Image.fromarray(pixels).save(tmp_path / part / name / "x.png")
    return tmp_path


def test_imagefolder_masks_stay_aligned_whatever_its_transform(folder):
    flipped = ImageFolder(folder / "images", transforms.RandomHorizontalFlip(1))
    data = read_data(Subset(flipped, [1]), masks=folder / "masks")
    assert (data.classes, data[0].label) == (["cat", "dog"], 1)
    assert np.array_equal(data[0].image, PIXELS)
    assert np.array_equal(data[0].mask, ~MASK)


def test_transforms_apply_and_a_broken_item_is_skipped(folder):
    (folder / "images/cat/broken.png").write_bytes(b"no")
    dataset = ImageFolder(folder / "images", transforms.RandomHorizontalFlip(1), lambda y: 1 - y)
    data = read_data(dataset)
    assert [(r.name, r.label) for r in data.records] == [("cat/x.png", 1), ("dog/x.png", 0)]
    assert [each.file for each in data.skipped] == ["cat/broken.png"]
    assert np.array_equal(data[0].image, PIXELS[:, ::-1])


class Named(list):
    classes = ("zebra", "ant")


def test_the_data_sets_own_class_order_holds():
    data = read_data(Named([(PIXELS, "ant"), (PIXELS, 0)]))
    assert (data.classes, [each.label for each in data]) == (["zebra", "ant"], [1, 0])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([((PLANES / 255 - 0.5) / 0.5, 0)], "Remove Normalize"),
        ([(torch.full((3, 6, 8), 2.2), 0)], "Remove Normalize"),
        ([(PLANES - 120.0, 0)], "Remove Normalize"),
        ([(PIXELS, torch.tensor([0, 1]))], "one class number"),
        ([(PIXELS, MASK)], "An item must be"),
        ([{"pixels": PIXELS}], "keys.*pixels"),
        (Named([(PIXELS, 2)]), "label 2"),
        ([], "empty"),
        (DataLoader([(PIXELS, 0)]), r"its \.dataset"),
    ],
)
def test_refusals(source, cause):
    with pytest.raises(InputError, match=cause):
        read_data(source)
