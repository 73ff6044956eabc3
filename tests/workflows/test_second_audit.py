"""What was decoded, masked or filled once is not again, and is never taken for anything else."""

import json
import os
import shutil
from collections import Counter

import numpy as np
import planted
import pytest
from PIL import Image

import figureground
from figureground.core.cache import LIMIT_VARIABLE
from figureground.data import frames
from figureground.data.preprocess import Preprocess
from figureground.imaging import fill
from figureground.masking.makers import Outline
from figureground.masking.outliner import Outliner
from figureground.workflows.stage import Stage

COUNT, FRAME = 12, Preprocess(planted.SIZE)


@pytest.fixture
def root(monkeypatch, tmp_path):
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path / "cache"))
    return planted.write_folders(planted.planted_data(COUNT), tmp_path / "data")


@pytest.fixture
def work(monkeypatch):
    done, open_image, quilt = Counter(), Image.open, fill._quilt

    def decode(*arguments, **options):
        done["decoded"] += 1
        return open_image(*arguments, **options)

    def filled(detail, *rest):
        done["filled"] += len(detail)
        return quilt(detail, *rest)

    def outline(_, pictures):
        done["masked"] += len(pictures)
        return [Outline(np.asarray(each.image).max(2) > 220, 0.9) for each in pictures]

    monkeypatch.setattr(Image, "open", decode)
    monkeypatch.setattr(fill, "_quilt", filled)
    monkeypatch.setattr(Outliner, "__call__", outline)
    return done


@pytest.fixture
def check(monkeypatch, work, device):
    """Stages data, checks that against staging with no cache, and returns the work it took."""

    def tables(data, frame):
        scene = Stage(data, None, {}).set_for(frame, device)
        made, donors, rows = scene.frames, scene.donors, np.arange(len(scene.frames))
        pixels = (t[rows].numpy() for t in (made.images, made.masks, made.occupied, donors.pixels))
        return [*pixels, made.cut, made.has_mask, made.digest, donors.holes, donors.looks]

    def run(source, frame=FRAME, **options):
        work.clear()
        cached = tables(figureground.load_data(source, **options), frame)
        taken = dict(work)
        with monkeypatch.context() as patch:
            patch.setenv(LIMIT_VARIABLE, "0")
            np.testing.assert_equal(
                cached, tables(figureground.load_data(source, **options), frame)
            )
        return taken

    return run


def repaint(path, colour):
    """The file's size and dates stay as they were."""
    picture = Image.open(path).copy()
    picture.save(path, compress_level=0)
    before = path.stat()
    yield
    picture.paste(colour, (2, 2, 8, 8))
    picture.save(path, compress_level=0)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    yield


@pytest.mark.parametrize("masks", [None, "auto"])
def test_another_model_redoes_nothing_and_sees_the_same(root, work, monkeypatch, masks):
    def audit(model):
        work.clear()
        data = root / "images" if masks else root
        result = figureground.audit(model, data, masks=masks, size=planted.SIZE, images=False)
        return result.outcomes.confidence, result.edits, result.notes

    audit(planted.object_reader())
    assert work["filled"] == COUNT <= work["decoded"]
    second = audit(planted.background_reader())
    assert not work
    monkeypatch.setenv(LIMIT_VARIABLE, "0")
    np.testing.assert_equal(second, audit(planted.background_reader()))
    assert work["filled"] == COUNT


@pytest.mark.parametrize(
    ("kind", "masks"), [("images", None), ("masks", None), ("images", "auto"), ("masks", "auto")]
)
def test_an_edit_that_keeps_size_and_date_is_seen(root, check, kind, masks):
    edit = repaint(root / kind / "disc" / "2.png", "white")
    next(edit)
    check(root, masks=masks)
    next(edit)
    taken = check(root, masks=masks)
    assert 0 < taken["decoded"] < COUNT and taken.get("masked", 0) == bool(masks)


def test_moved_files_are_known_and_a_lost_mask_is_noticed(root, check):
    check(root)
    moved = root.rename(root.with_name("elsewhere"))
    assert check(moved) == {}
    (moved / "masks" / "disc" / "2.png").unlink()
    assert check(moved) == {"decoded": 1, "filled": 1}


def test_another_frame_has_its_own_pixels_but_the_same_masks(root, check):
    assert check(root / "images", masks="auto")["masked"] == COUNT
    for frame in Preprocess(24), Preprocess(planted.SIZE, crop=0.8):
        assert check(root / "images", frame, masks="auto").keys() == {"decoded", "filled"}
    assert check(root / "images", masks="auto") == {}
    shutil.rmtree(root.parent / "cache" / "masks")
    assert check(root / "images", masks="auto")["masked"] == COUNT


def test_a_file_that_changes_while_it_is_read_is_not_kept(root, check, monkeypatch):
    file, other = root / "images" / "disc" / "2.png", root / "images" / "disc" / "6.png"
    content, decode = file.read_bytes(), frames._decode

    def overtaken(data, record, preprocess):
        if record.name.endswith("/2.png"):
            shutil.copy(other, file)
        return decode(data, record, preprocess)

    with monkeypatch.context() as patch:
        patch.setattr(frames, "_decode", overtaken)
        frames.frame_data(figureground.load_data(root), FRAME)
    file.write_bytes(content)
    assert check(root)["decoded"] == 2


def test_instances_follow_their_neighbours_and_their_photograph(root, check):
    def write(left):
        squares = [[[x, 4, x + 9, 4, x + 9, 15, x, 15]] for x in (4, left)]
        document = {
            "images": [{"id": 1, "file_name": "disc/2.png", "width": 32, "height": 32}],
            "categories": [{"id": 1, "name": "disc"}],
            "annotations": [
                {"id": n, "image_id": 1, "category_id": 1, "segmentation": square, "area": 99}
                for n, square in enumerate(squares)
            ],
        }
        listing.write_text(json.dumps(document))

    listing, edit = root / "images" / "coco.json", repaint(root / "images/disc/2.png", "red")
    next(edit)
    write(14)
    assert check(listing)["filled"] == 2
    assert check(listing) == {}
    write(15)
    assert check(listing)["filled"] == 2
    kept = figureground.load_data(listing)
    assert kept[0].mask.any()  # and its photograph is now held in memory
    next(edit)
    frames.frame_data(kept, FRAME)
    assert check(listing)["filled"]
