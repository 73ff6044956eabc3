import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from figureground import InputError
from figureground.core.cache import FOLDER, LIMIT_VARIABLE, Cache, key_of

KEYS = [key_of(str(number)) for number in range(20)]


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    """With room for ten entries."""
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path))
    monkeypatch.setenv(LIMIT_VARIABLE, str(1_050_000 / 2**30))
    return tmp_path / FOLDER


def entry(number):
    return {"pixels": np.full((100, 1000), number, np.uint8), "share": np.array(number / 3)}


def use(numbers):
    """As an audit does. Returns those that were found."""
    cache, found = Cache(), []
    for number in numbers:
        if kept := cache.get(KEYS[number]):
            np.testing.assert_equal(kept, entry(number))
            found.append(number)
        else:
            cache.put(KEYS[number], entry(number))
    return found


def held(folder):
    return [number for number, key in enumerate(KEYS) if (folder / key).exists()]


def test_keys_tell_parts_and_shapes_apart():
    zeros = np.zeros(6, np.uint8)
    keys = key_of("ab", "c"), key_of("a", "bc"), key_of(zeros), key_of(zeros.reshape(2, 3))
    assert len(set(keys)) == 4


def test_the_entries_used_longest_ago_make_room(folder):
    use(range(10))
    assert use([0, 1]) == [0, 1]
    use(range(10, 14))
    assert held(folder) == [0, 1, *range(6, 14)]


def test_data_larger_than_the_cache_keeps_its_first_part():
    assert use(range(20)) == []
    assert use(range(20)) == use(range(20)) == list(range(10))


def test_old_entries_and_leftovers_go_but_nothing_of_the_users(folder):
    use(range(2))
    old = [folder / KEYS[0], folder / f"{'a' * 32}.partial", folder / "notes.txt"]
    for file in old:
        file.touch()
        os.utime(file, (0, 0))
    use([1])
    assert [file.exists() for file in old] == [False, False, True]


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, _: own[:-1],
        lambda own, _: b"",
        lambda own, _: own[:-9] + b"?" + own[-8:],
        lambda _, other: other,
    ],
)
def test_a_damaged_entry_is_made_again(folder, damage):
    use(range(2))
    (folder / KEYS[0]).write_bytes(damage(*((folder / key).read_bytes() for key in KEYS[:2])))
    assert use([0, 1, 0]) == [1, 0]


def test_a_full_disk_only_keeps_less(folder, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    use([0])
    monkeypatch.setattr(Path, "replace", refuse)
    assert use([0, 1, 1]) == [0]
    assert {file.name for file in folder.iterdir()} == {KEYS[0], "CACHEDIR.TAG"}


def test_most_of_a_nearly_full_disk_is_left_alone(folder, monkeypatch):
    def usage(_):
        free = 1_000_000 - sum(file.stat().st_size for file in folder.iterdir())
        return real._replace(free=free)

    real = shutil.disk_usage(folder.parent)
    monkeypatch.setattr(shutil, "disk_usage", usage)
    use(range(10))
    assert held(folder) == [0, 1]


def test_users_of_one_folder_need_no_lock(folder):
    orders = [np.random.default_rng(seed).integers(20, size=60) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert any(list(pool.map(use, orders)))
    use([])
    assert Cache().enabled and len(held(folder)) <= 10


def test_the_folder_is_private_or_unused(folder, monkeypatch):
    folder.mkdir(0o755)
    use([0])
    assert folder.stat().st_mode & 0o777 == 0o700
    monkeypatch.setattr(os, "getuid", lambda: folder.stat().st_uid + 1)
    assert use([0, 1]) == [] and held(folder) == [0]


def test_a_limit_of_zero_keeps_nothing(folder, monkeypatch):
    monkeypatch.setenv(LIMIT_VARIABLE, "0")
    assert use([0, 0]) == [] and not folder.exists()


@pytest.mark.parametrize("text", ["8G", "-1", "nan", "inf"])
def test_a_limit_must_be_a_number(monkeypatch, text):
    monkeypatch.setenv(LIMIT_VARIABLE, text)
    with pytest.raises(InputError, match=LIMIT_VARIABLE):
        Cache()
