import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from figureground import InputError
from figureground.cli.main import app
from figureground.core.tables import write_table
from figureground.data.read import read_data
from figureground.recipes import RecipeSettings, as_data, build_recipe
from figureground.workflows import make as making
from figureground.workflows.make import make

SMALL = {"size": 16, "per_class": 10, "graded_p_co": [0.3]}


@pytest.mark.parametrize(
    ("recipe", "settings", "step"),
    [
        ("scene-object", SMALL, 1),
        ("color-object", SMALL, 7),
        ("synthetic", {"graded_p_co": [], "train_size": 10}, 97),
    ],
)
def test_what_is_made_reads_back_the_same(tmp_path, recipe, settings, step):
    def described(data):
        return [
            (data.classes[r.label], r.group, r.background, r.environment, r.split)
            for r in data.records
        ]

    read = read_data(make(recipe, tmp_path / "made", **settings))
    composed = as_data(build_recipe(recipe, RecipeSettings(**settings)))
    assert described(read) == described(composed)
    for stored, original in zip(read[::step], composed[::step], strict=True):
        assert np.array_equal(stored.image, original.image)
        assert np.array_equal(stored.mask, original.mask)


def test_the_command_writes_the_documented_layout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = "make color-object --size 16 --per-class 10 --p-co 1 --seed 0 --exclude car"
    result = CliRunner().invoke(app, arguments.split())
    assert result.stdout == "color-object-data\n"
    folder = tmp_path / "color-object-data"
    assert (folder / "metadata.csv").read_text().splitlines()[:2] == [
        "path,label,mask,background,environment,group,split",
        "train/images/sailboat/000000.png,sailboat,train/masks/sailboat/000000.png,"
        "dark_green,0,sailboat-0,train",
    ]
    assert len(list(folder.glob("train/images/*/*.png"))) == 9 * 8
    assert json.loads((folder / "recipe.json").read_text())["settings"]["data_seed"] == 0
    with Image.open(folder / "contact_sheet.png") as sheet:
        assert (np.asarray(sheet) == (0, 100, 0)).all(2).sum() > 96 * 96


def test_other_contents_are_never_overwritten(tmp_path):
    make("color-object", tmp_path, **SMALL)
    before = (tmp_path / "metadata.csv").read_bytes()
    with pytest.raises(InputError, match="other contents"):
        make("color-object", tmp_path, **SMALL, data_seed=1)
    assert (tmp_path / "metadata.csv").read_bytes() == before


def test_a_broken_run_leaves_no_table_and_a_rerun_completes(tmp_path, monkeypatch):
    def full_disk(benchmark):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(making, "_sample_sheet", full_disk)
        with pytest.raises(OSError, match="No space"):
            make("color-object", tmp_path, **SMALL)
    assert not (tmp_path / "metadata.csv").exists()
    assert len(read_data(make("color-object", tmp_path, **SMALL))) == 160 + 20 + 20 + 10 + 75 + 10


def test_class_names_stay_text_and_inside_the_folder(tmp_path):
    labels = [
        "../../../escaped",
        f"{tmp_path}/rooted",
        "..",
        "=1+1",
        "Ca/t",
        "ca?t",
        "nul",
        "é" * 300,
    ]
    mask = np.zeros((16, 16), bool)
    mask[4:12, 4:12] = True
    Image.fromarray(mask).save(tmp_path / "mask.png")
    rows = [
        {"path": f"{n}.png", "label": label, "mask": "mask.png"}
        for n, label in enumerate(labels * 3)
    ]
    for n, row in enumerate(rows):
        Image.new("RGB", (16, 16), (n, 0, 0)).save(tmp_path / row["path"])
    (tmp_path / "objects.csv").write_text(write_table(rows), encoding="utf-8")
    before = set(tmp_path.iterdir())

    out = make("color-object", tmp_path / "out", objects=tmp_path / "objects.csv", size=16)
    assert set(tmp_path.iterdir()) == before | {out}
    folders = {folder.name.casefold() for folder in (out / "train" / "images").iterdir()}
    assert len(folders) == len(labels)
    assert "nul" not in folders
    assert read_data(out).classes == sorted(labels)
