"""Mistakes that other tools make on ordinary data, checked from the files to the result."""

import os

import planted
import pytest
import torch
from PIL import Image
from planted import planted_data, write_folders
from torch import nn

from figureground import audit

GREYS = [20 * number for number in range(12)]


class GreyReader(nn.Module):
    """Right on the folder n, if its outputs are in ImageFolder's order: 0, 1, 10, 11, 2, ..."""

    def forward(self, images):
        levels = images.new_tensor([GREYS[number] for number in sorted(range(12), key=str)])
        return -(255 * images[:, 0, 16, 16, None] - levels).abs()


def test_a_perfect_model_scores_all_on_untidy_folders(tmp_path):
    mask = Image.fromarray(planted.outline(3))
    for split, absent in ("train", 3), ("val", 7), ("test", 10):
        for number in set(range(12)) - {absent, 5}:
            image = Image.new("L", mask.size, 255)
            image.paste(GREYS[number], mask=mask)
            for kind, picture, name in ("images", image, "x.PNG"), ("masks", mask, "x.png"):
                folder = tmp_path / split / kind / str(number)
                (folder / ".ipynb_checkpoints").mkdir(parents=True)
                picture.save(folder / name)
                mask.save(folder / ".ipynb_checkpoints/x.png")
                for junk in "._x.PNG", "Thumbs.db":
                    (folder / junk).write_bytes(b"\0\5")
    for empty in "5", ".ipynb_checkpoints":
        (tmp_path / "train/images" / empty).mkdir()
    result = audit(GreyReader(), tmp_path, size=planted.SIZE, images=False)
    assert (result.images, result.skipped) == (10, [])
    assert result.accuracy["original"].value == result.accuracy["object_only"].value == 1


def test_new_weights_and_an_edited_image_under_their_old_names_sizes_and_dates(tmp_path):
    root, weights = write_folders(planted_data(16), tmp_path / "data"), tmp_path / "w.pt"
    victim = root / "images/cross/0.png"

    def rewrite(path, save):
        before = path.stat()
        save(path)
        assert path.stat().st_size == before.st_size
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def accuracy():
        options = {"size": planted.SIZE, "classes": planted.CLASSES, "images": False}
        result = audit(f"{planted.__file__}:object_reader", root, weights=weights, **options)
        return result.accuracy["original"].value

    state = dict(planted.object_reader().state_dict())
    torch.save({"colours": state["colours"].clone()}, weights)
    planted_data(2)[0].image.save(victim, "BMP")
    assert accuracy() == 1
    rewrite(victim, lambda path: planted_data(2)[1].image.save(path, "BMP"))
    assert accuracy() == 15 / 16
    swapped = {"colours": state["colours"][:, [0, 1, 3, 2]].contiguous()}
    rewrite(weights, lambda path: torch.save(swapped, path))
    assert accuracy() == 7 / 16


def test_heavy_imbalance_blames_the_guesser_and_not_the_reader():
    data = planted_data(228)
    data = data.keeping(r for r in data.records if r.label == 1 or int(r.name) < 4)
    guesser = audit(planted.Constant(), data, images=False)
    assert guesser.accuracy["original"].value == pytest.approx(57 / 60)
    assert guesser.verdict == "broken"
    reader = audit(planted.object_reader(), data, images=False)
    assert reader.accuracy["original"].value == 1
    assert reader.verdict in ("background_robust", "inconclusive")
    assert reader.per_class["cross"].verdict == "inconclusive" and reader.per_class["cross"].why
