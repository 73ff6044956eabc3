import os
from pathlib import Path

import pytest

from figureground import InputError
from figureground.core.files import choose_folder, claim_folder, write_atomically


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError("No space left on device")

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "file", "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_folder_belongs_to_one_job(tmp_path):
    folder = choose_folder(tmp_path / "a/b", "first", "")
    assert not folder.exists()
    claim_folder(folder, "first")
    assert choose_folder(folder, "first", "") == folder
    with pytest.raises(InputError, match="never overwritten"):
        claim_folder(folder, "second")


def test_the_default_steps_around_other_contents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").write_text("a file")
    claim_folder(Path("out-2"), "first")
    assert choose_folder(None, "first", "out") == Path("out-2")
    assert choose_folder(None, "second", "out") == Path("out-3")
