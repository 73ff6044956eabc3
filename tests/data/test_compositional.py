import pickle
import shutil
from pathlib import Path

import pytest
import torch
from PIL import Image

from figureground import load_data
from figureground.core.errors import InputError
from figureground.data.preprocess import Preprocess
from figureground.data.readers.compositional import read_pairs
from figureground.data.readers.restricted import read_plain_data
from figureground.workflows.benchmark import benchmark_of


def picture(file, number):
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8), (number % 256, number // 256, 0)).save(file)


def opened(path, val_share=0.2):
    return benchmark_of(load_data(path), Preprocess(8), val_share=val_share, seed=0)


def pairs(benchmark, name):
    batch = benchmark.splits[name].batch(torch.arange(len(benchmark.splits[name])))
    named = zip(batch.attributes.tolist(), batch.labels.tolist(), strict=True)
    return {(benchmark.attributes[a], benchmark.classes[o]) for a, o in named}


def table(folder, rows):
    for number in range(len(rows)):
        picture(folder / f"{number}.png", number)
    lines = (f"{number}.png,{row}" for number, row in enumerate(rows))
    (folder / "data.csv").write_text("\n".join(["path,attribute,label,split", *lines]))
    return folder / "data.csv"


SAVERS = {
    "zip.t7": torch.save,
    "old.t7": lambda data, file: torch.save(data, file, _use_new_zipfile_serialization=False),
    "plain.pkl": lambda data, file: file.write_bytes(pickle.dumps(data)),
}


@pytest.mark.parametrize("form", SAVERS)
def test_ut_zappos_never_validates_on_an_unseen_pair(shared, tmp_path, form):
    lists = shutil.copytree(shared / "formats/ut-zappos", tmp_path / "natural")
    listed = read_pairs(lists)
    assert list(map(len, listed.values())) == [83, 30, 36]
    rows = [(*pair, part) for part, each in listed.items() for pair in sorted(each)]
    rows += [("NA", "Sandals", "train"), ("Canvas", "Sandals", "NA"), ("Gold", "Sandals", "test")]
    entries = []
    for number, (attribute, name, part) in enumerate(rows):
        entries.append(
            {"image": f"{name}/{number}.png", "attr": attribute, "obj": name, "set": part}
        )
        picture(tmp_path / "images" / entries[-1]["image"], number)
    with pytest.raises(InputError, match=r"lacks metadata_natural\.t7"):
        load_data(tmp_path)
    SAVERS[form](entries, tmp_path / f"metadata_natural{Path(form).suffix}")

    benchmark = opened(tmp_path)
    assert (len(benchmark.attributes), len(benchmark.classes)) == (16, 12)
    assert (
        pairs(benchmark, "train") == listed["train"] and pairs(benchmark, "test") == listed["test"]
    )
    assert pairs(benchmark, "val") == listed["val"] & listed["train"]
    assert pairs(benchmark, "val_unseen") == listed["val"] - listed["train"]

    shutil.copytree(lists, tmp_path / "other")
    with pytest.raises(InputError, match="several splits"):
        load_data(tmp_path)
    assert len(load_data(lists)) == 149


@pytest.mark.parametrize("form", SAVERS)
def test_a_file_that_names_code_is_refused_unrun(tmp_path, form):
    class Planted:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    SAVERS[form]([Planted()], tmp_path / form)
    with pytest.raises(InputError, match="could run code"):
        read_plain_data(tmp_path / form)
    assert not (tmp_path / "ran").exists()


def test_holding_out_leaves_every_pair_in_training(tmp_path):
    rows = [f"{colour},cat,train" for colour in "abcdefgh"] + ["red,dog,train"] * 5
    rows += ["Red,dog,", "a,dog,val", "b,dog,test"]
    benchmark = opened(table(tmp_path, rows), val_share=0.5)
    assert benchmark.attributes == [*"abcdefgh", "red"] and len(pairs(benchmark, "train")) == 9
    assert pairs(benchmark, "val") == {("red", "dog")}
    assert pairs(benchmark, "val_unseen") == {("a", "dog")}


def test_attributes_reach_the_benchmarks_digest_and_not_its_pixels(tmp_path):
    first, second, partial = (
        opened(table(tmp_path, [f"{colour},cat,train", "blue,dog,train", "blue,dog,val"]))
        for colour in ("red", "rose", "")
    )
    assert first.digest != second.digest
    assert first.splits["train"].digest == second.splits["train"].digest
    assert first.splits["train"].digest != first.splits["val"].digest
    assert not partial.attributes and "1 images lack one" in partial.notes[0]
