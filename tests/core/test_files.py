import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from figureground import InputError
from figureground.core import folders
from figureground.core.files import write_atomically, write_together
from figureground.core.folders import STAMP, choose_folder, claimed, filling, refuse_incomplete

PARTIAL = f".{'0' * 32}.partial"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch, tmp_path):
    monkeypatch.setattr(folders, "SECONDS_TO_WAIT", 0.05)
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {path.name: path.read_text() for path in Path(folder).iterdir()}


def save(out, job, default=""):
    with claimed(out, job, default, wait=True) as folder:
        write_atomically(folder / "result", job)
    return folder


def failing(real, call):
    calls = iter(range(1, 100))

    def stand_in(*arguments):
        if next(calls) == call:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    return stand_in


def test_a_failed_write_names_the_file_and_keeps_the_old_one(monkeypatch):
    write_atomically(Path("file"), "old")
    monkeypatch.setattr(os, "fsync", failing(os.fsync, 1))
    with pytest.raises(OSError, match=r"No space.*'file'"):
        write_atomically(Path("file"), "new")
    assert contents(".") == {"file": "old"}


@pytest.mark.parametrize("call", [1, 2, 3])
def test_a_set_of_files_is_never_whole_in_name_only(monkeypatch, call):
    old, new = ({Path(name): text for name in "abc"} for text in ("old", "new"))
    write_together(old | {Path("report"): "old"})
    before = contents(".")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", failing(os.fsync, call))
        write_together(new, [Path("report")])
    assert contents(".") == before
    for files, left in (old, {"a", "b", "c", "report"}), (new, {"a", "b"}):
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(os, "replace", failing(os.replace, call))
            write_together(files, [Path("report")])
        assert contents(".").keys() == left


def test_a_folder_belongs_to_one_job():
    assert not choose_folder("a/b", "first", "").exists()
    assert save("a/b", "first") == save("a/b", "first") == Path("a/b")
    with pytest.raises(InputError, match="never overwritten"):
        save("a/b", "second")
    assert contents("a/b").keys() == {STAMP, "result"}


def test_the_default_steps_around_other_contents_and_running_jobs():
    Path("out").write_text("a file")
    save("out-2", "first")
    assert choose_folder(None, "first", "out") == Path("out-2")
    with claimed(None, "second", "out") as folder:
        assert (folder, save(None, "third", "out")) == (Path("out-3"), Path("out-4"))


@pytest.mark.parametrize("job", ["first", "second"])
def test_a_folder_in_use_is_refused_and_left_alone(job):
    with claimed("out", "first"):
        Path("out", PARTIAL).touch()
        before = contents("out")
        with pytest.raises(InputError, match="Another process"), claimed("out", job):
            pass
        assert contents("out") == before


@pytest.mark.parametrize(
    "left", [{".lock": ""}, {PARTIAL: "half"}, {STAMP: ""}, {STAMP: "other", PARTIAL: "half"}]
)
def test_a_job_that_was_killed_before_it_saved_anything_gives_way(left):
    Path("out").mkdir()
    for name, text in left.items():
        Path("out", name).write_text(text)
    assert contents(save("out", "job")).keys() == {STAMP, "result"}


def test_a_failure_leaves_only_what_was_saved_or_already_there():
    Path("given").mkdir()
    for name in "new", "given", "saved":
        with pytest.raises(KeyboardInterrupt), claimed(name, "job") as folder:
            if name == "saved":
                write_atomically(folder / "result", "")
            raise KeyboardInterrupt
    assert set(map(str, Path().rglob("*"))) == {"given", "saved", f"saved/{STAMP}", "saved/result"}


def test_of_jobs_that_start_together_each_gets_a_folder_of_its_own():
    jobs = [f"job {number}" for number in range(6)]
    start = threading.Barrier(len(jobs))

    def race(job, default):
        start.wait()
        return save(None, job, default)

    with ThreadPoolExecutor(len(jobs)) as pool:
        for default in "abc":
            taken = list(pool.map(race, jobs, [default] * len(jobs)))
            assert [(folder / "result").read_text() for folder in taken] == jobs


def test_only_a_folder_that_was_never_finished_is_refused_as_data():
    folder = Path("out")
    folder.mkdir()
    with pytest.raises(KeyboardInterrupt), filling(folder, "table"):
        raise KeyboardInterrupt
    with pytest.raises(InputError, match="partly written"):
        refuse_incomplete("out/train/images")
    with filling(folder, "table"):
        (folder / "table").touch()
    with pytest.raises(KeyboardInterrupt), filling(folder, "table"):
        raise KeyboardInterrupt
    refuse_incomplete("out/train/images")
