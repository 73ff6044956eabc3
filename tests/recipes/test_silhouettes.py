import gzip

import numpy as np
import pytest
from scipy.io import savemat
from sklearn.neighbors import KNeighborsClassifier

from figureground.core.errors import InputError
from figureground.recipes.animals import ANIMALS, CALTECH_ANIMALS, animal_bank
from figureground.recipes.silhouettes import drawn_families, drawn_things, normalised, read_bank
from figureground.recipes.source import CALTECH_CLASSES, source_bank

ELL = np.zeros((28, 28), bool)
ELL[2:26, 4:8] = ELL[22:26, 4:16] = True


def test_normalising_centres_the_longer_side_at_28_pixels():
    grey = np.zeros((90, 200), np.uint8)
    grey[5:19, 100:156] = 255
    expected = np.zeros((40, 40), bool)
    expected[16:23, 6:34] = True
    assert np.array_equal(normalised(grey), expected)


@pytest.mark.parametrize("split", [True, False])
def test_caltechs_mat_files_give_upright_shapes(tmp_path, split):
    rows, labels = np.tile(1 - ELL.flatten("F"), (6, 1)), np.array([[1, 2] * 3]).T
    arrays = {"X": rows, "Y": labels.T}
    if split:
        parts = "train", "val", "test"
        arrays = {f"{p}_{k}": a[:2] for p in parts for k, a in (("data", rows), ("labels", labels))}
    savemat(tmp_path / "bank.mat", arrays | {"classnames": np.array(["ant", "bass"], object)})
    bank = read_bank(tmp_path / "bank.mat")
    assert bank.classes == ["ant", "bass"] and bank.labels.tolist() == [0, 1] * 3
    assert (bank.masks == ELL).all()
    assert bank.parts.tolist() == ["train"] * 2 + ["val"] * 2 + ["test"] * 2


def test_the_caltech_source_and_its_animals_share_no_class(shared):
    folder = shared / "caltech101-silhouettes"
    source, (animals, notes) = (
        source_bank(folder),
        animal_bank(None, folder / "silhouettes.npz", 10),
    )
    assert len(source.classes) == 50 and source.masks.shape[1:] == (28, 28)
    assert not set(CALTECH_CLASSES) & set(CALTECH_ANIMALS.values())
    names = read_bank(folder).classes
    assert all(names[label].lower().startswith(name) for name, label in CALTECH_ANIMALS.items())
    assert animals.masks.shape[1:] == (40, 40) and "stand in" in notes[0]


def test_mnist_validates_on_a_fifth_of_its_training_set(tmp_path):
    for name, count in ("train", 20), ("t10k", 4):
        arrays = {"images-idx3": np.tile(ELL * 255, (count, 1, 1))}
        for kind, array in (arrays | {"labels-idx1": np.arange(count) % 2}).items():
            header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            content = gzip.compress(header + array.astype(np.uint8).tobytes())
            (tmp_path / f"{name}-{kind}-ubyte.gz").write_bytes(content)
    bank = read_bank(tmp_path)
    assert bank.parts.tolist() == ["train"] * 16 + ["val"] * 4 + ["test"] * 4
    assert (bank.masks == normalised(ELL * np.uint8(255))).all()


def test_the_animal_shapes_are_found_in_both_archives(tmp_path, save):
    folders = [name.replace("dolphin", "dolphine") for name in (*ANIMALS, "cat")]
    for number, name in enumerate(folders):
        folder = tmp_path / f"non_rigid_shape_{'AB'[number % 2]}" / name
        for copy in range(10):
            save(folder / f"{copy}.tif", np.pad(np.full((28, 2 * number + 2), 255), 9))
    (folder / "broken.tif").write_text("not a picture")
    bank, notes = animal_bank(tmp_path, None, 10)
    assert bank.classes == list(ANIMALS) and not notes
    assert bank.masks.any(1).sum(1).tolist() == (2 * bank.labels + 2).tolist()
    assert (bank.parts == "train").tolist() == ([True] * 8 + [False] * 2) * 10
    assert [skipped.file for skipped in bank.skipped] == ["cat/broken.tif"]


def test_built_in_classes_vary_within_and_can_be_told_apart():
    families, things = drawn_families(), drawn_things()
    assert len({*families.classes, *things.classes}) == 60
    pixels, training = families.masks.reshape(5000, -1).astype("f"), families.parts == "train"
    nearest = KNeighborsClassifier(1).fit(pixels[training], families.labels[training])
    assert nearest.score(pixels[~training], families.labels[~training]) > 0.8
    first, second = families.masks[::2], families.masks[1::2]
    assert ((first & second).sum((1, 2)) / (first | second).sum((1, 2))).mean() < 0.6


@pytest.mark.parametrize("name", ["missing.npz", "bank.npz", "bank.mat", "bank.txt", "."])
def test_what_is_no_bank_gets_one_message(tmp_path, name):
    np.savez(tmp_path / "bank.npz", masks=np.array([{}], object), labels=[0])
    for damaged in "bank.mat", "bank.txt":
        (tmp_path / damaged).write_text("words")
    with pytest.raises(InputError, match=r"Cannot read --shapes .* Give Caltech's"):
        read_bank(tmp_path / name)
