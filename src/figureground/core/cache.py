"""Arrays kept between runs, each set under a key that digests all that it was made from."""

import hashlib
import os
import re
import shutil
import stat
import threading
import time
import uuid
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load, save

from figureground.core.errors import InputError
from figureground.core.files import cache_folder

Arrays = dict[str, np.ndarray]

FOLDER = "arrays"
LIMIT_VARIABLE, DEFAULT_GIB = "FIGUREGROUND_CACHE_GIB", "8"
SHARE_OF_FREE_DISK = 0.25
SECONDS_KEPT = 30 * 24 * 3600
LEAST_CHARGE = 2**15  # bytes an entry, which bounds their number and so the cost of listing them
OUR_NAMES = re.compile(r"[0-9a-f]{64}|[0-9a-f]{32}\.partial")
BACKUP_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"  # backup tools skip such a folder


def key_of(*parts: object) -> str:
    """A hash of arrays and tensors by their contents, and of anything else by its `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray | torch.Tensor):
            digest.update(f"{part.dtype}{tuple(part.shape)}".encode())
            if isinstance(part, torch.Tensor):  # as bytes, since NumPy has no bf16
                part = part.flatten().contiguous().view(torch.uint8).numpy(force=True)
            digest.update(np.ascontiguousarray(part).data)
        else:
            text = ascii(part).encode()
            digest.update(b"%d:%b" % (len(text), text))
    return digest.hexdigest()


def _limit() -> int:
    text = os.environ.get(LIMIT_VARIABLE) or DEFAULT_GIB
    with suppress(ValueError, OverflowError):
        if float(text) >= 0:
            return int(float(text) * 2**30)
    raise InputError(f"{LIMIT_VARIABLE} is {text!r}. Give a number of GiB, or 0 to keep nothing.")


def _make_private(folder: Path) -> bool:
    """False if it cannot be done, as where the folder is another user's."""
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        if os.name == "posix":
            if folder.stat().st_uid != os.getuid():
                return False
            if stat.S_IMODE(folder.stat().st_mode) != 0o700:
                folder.chmod(0o700)
        with suppress(FileExistsError), (folder / "CACHEDIR.TAG").open("x") as tag:
            tag.write(BACKUP_TAG)
    except OSError:
        return False
    return os.name != "posix" or not folder.stat().st_mode & 0o077


def _checksum(key: str, content: bytes) -> bytes:
    return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(4)


class Cache:
    """One file an entry, which appears whole or not at all, so processes share them with no lock.

    A damaged entry is a miss, and a full disk only means that less is kept. The entries used
    longest ago make room, but never those used since this object was made: data larger than the
    cache would otherwise push out each entry just before its next use.
    """

    def __init__(self) -> None:
        self._limit, self._folder = _limit(), cache_folder() / FOLDER
        self._opened = time.time_ns()
        self._lock = threading.Lock()
        self._stale: list[tuple[int, int, str]] = []  # last use, size and name; the oldest last
        self._room = self._until_survey = 0

    @cached_property
    def enabled(self) -> bool:
        if not self._limit or not _make_private(self._folder):
            return False
        with suppress(OSError), self._lock:
            self._survey()
        return True

    def get(self, key: str) -> Arrays | None:
        if not self.enabled:
            return None
        try:
            with (self._folder / key).open("rb") as file:
                checksum, content = file.read(4), file.read()
        except OSError:
            return None
        if checksum != _checksum(key, content):
            return None
        with suppress(OSError):
            _mark_used(self._folder / key)
        return load(content)

    def put(self, key: str, arrays: Arrays) -> None:
        if not self.enabled:
            return
        content = save({name: np.asarray(array, order="C") for name, array in arrays.items()})
        partial = self._folder / f"{uuid.uuid4().hex}.partial"
        with suppress(OSError):
            if not self._reserve(max(len(content) + 4, LEAST_CHARGE)):
                return
            try:
                # No fsync, which would cost more than decoding: the checksum finds a torn file.
                with partial.open("wb") as file:
                    file.writelines([_checksum(key, content), content])
                _mark_used(partial)
                partial.replace(self._folder / key)
            finally:
                partial.unlink(missing_ok=True)

    def _reserve(self, size: int) -> bool:
        with self._lock:
            if self._until_survey <= 0:
                self._survey()
            if not self._make_room(size):
                return False
            self._room -= size
            self._until_survey -= size
            return True

    def _survey(self) -> None:
        """Count what is held, other processes' entries included, and drop what is over."""
        held = []
        with os.scandir(self._folder) as listing:
            for entry in listing:
                if OUR_NAMES.fullmatch(entry.name):
                    with suppress(FileNotFoundError):
                        status = entry.stat()
                        held.append((status.st_mtime_ns, status.st_size, entry.name))
        on_offer = shutil.disk_usage(self._folder).free + sum(size for _, size, _ in held)
        limit = min(self._limit, int(SHARE_OF_FREE_DISK * on_offer))
        self._stale = sorted(held, reverse=True)
        self._room = limit - sum(max(size, LEAST_CHARGE) for _, size, _ in held)
        self._until_survey = max(limit // 8, 1)
        expiry = time.time_ns() - SECONDS_KEPT * 10**9
        while self._stale and self._stale[-1][0] < expiry:
            self._drop_oldest()
        self._make_room(0)

    def _make_room(self, size: int) -> bool:
        while self._room < size and self._stale:
            self._drop_oldest()
        return self._room >= size

    def _drop_oldest(self) -> None:
        _, size, name = self._stale.pop()
        with suppress(FileNotFoundError):
            if (self._folder / name).stat().st_mtime_ns >= self._opened:
                return
            (self._folder / name).unlink()
        self._room += max(size, LEAST_CHARGE)


def _mark_used(path: Path) -> None:
    # By this process's clock, since a file system's is coarser, or another machine's.
    now = time.time_ns()
    os.utime(path, ns=(now, now))
