"""Output folders, each of which belongs to one job and takes one writer at a time."""

import hashlib
import itertools
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from figureground.core.errors import InputError
from figureground.core.files import PARTIAL, AnyPath, locked, write_atomically

STAMP, LOCK, INCOMPLETE = ".figureground", ".lock", ".figureground-incomplete"
SECONDS_TO_WAIT = 1.0  # outlasts a process that only looks, and a killed study's workers


def _stamp_of(job: str) -> bytes:
    return hashlib.sha256(os.fsencode(job)).hexdigest().encode()


def _stamp_in(folder: Path) -> bytes | None:
    try:
        return (folder / STAMP).read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        return None


def _is_bare(folder: Path) -> bool:
    """Whether nothing was ever saved in it."""
    ours = STAMP, LOCK, INCOMPLETE
    with suppress(FileNotFoundError):
        return all(path.name in ours or PARTIAL.fullmatch(path.name) for path in folder.iterdir())
    return True


def _in_use(folder: Path) -> bool:
    try:
        if (folder / LOCK).is_file():
            with locked(folder / LOCK, 0):
                return False
    except OSError:  # a timeout, or another user's lock
        return True
    return False


def is_free(folder: Path, job: str) -> bool:
    """A job that died before it saved anything gives way, since its remedy is often another job."""
    if not folder.is_dir():
        return not folder.exists()
    stamp = _stamp_in(folder)
    if stamp == _stamp_of(job):
        return True
    # A claim may be under way, so files that were not there a moment ago may be this job's own.
    if not _is_bare(folder):
        return _stamp_in(folder) == _stamp_of(job)
    return stamp is None or not _in_use(folder)


def _busy(folder: Path) -> InputError:
    return InputError(f"Another process is writing {folder}. Wait for it, or give another --out.")


def choose_folder(out: AnyPath | None, job: str, default: str) -> Path:
    """Where `job` may write: a new or empty folder, or one that the same job wrote before.

    `job` is any text that tells this job from others. Without `out`, the first such folder of
    `default`, `default-2`, ... is taken. Nothing is created until it is `claimed`.
    """
    if out is None:
        names = (default if n == 1 else f"{default}-{n}" for n in itertools.count(1))
        folder = next(Path(name) for name in names if is_free(Path(name), job))
    elif not is_free(folder := Path(out).expanduser(), job):
        if (folder / STAMP).exists() and _in_use(folder):
            raise _busy(folder)
        raise InputError(
            f"{folder} already exists and holds other contents, which are never overwritten. "
            "Give --out a new or empty folder, or delete this one yourself."
        )
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {folder}: {nearest} is not a writable folder.")
    return folder


@contextmanager
def claimed(
    out: AnyPath | None, job: str, default: str = "", *, wait: bool = False
) -> Iterator[Path]:
    """The folder that `choose_folder` gives, for this process alone until the block ends.

    If the same job is writing there, this one is refused, or with `wait` takes its turn.
    A block that fails before it has saved anything leaves nothing behind.
    """
    while True:
        folder = choose_folder(out, job, default)
        with ExitStack() as stack:
            if not folder.exists():
                stack.callback(_remove_if_empty, folder)
            folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(locked(folder / LOCK, SECONDS_TO_WAIT))
            except Timeout:
                if wait or not is_free(folder, job):
                    continue
                raise _busy(folder) from None
            except FileNotFoundError:  # its holder failed, and took the folder away
                continue
            if _stamp_in(folder) != _stamp_of(job) and not _is_bare(folder):
                continue  # another job was quicker
            try:
                _prepare(folder, job)
                yield folder
            except BaseException:
                _give_up_if_bare(folder)
                raise
            return


def _prepare(folder: Path, job: str) -> None:
    for place, inner, names in os.walk(folder):
        inner[:] = [name for name in inner if not Path(place, name, STAMP).exists()]
        for name in filter(PARTIAL.fullmatch, names):
            Path(place, name).unlink(missing_ok=True)
    if _stamp_in(folder) != _stamp_of(job):
        (folder / INCOMPLETE).unlink(missing_ok=True)
        write_atomically(folder / STAMP, _stamp_of(job))


def _give_up_if_bare(folder: Path) -> None:
    with suppress(OSError):
        if _is_bare(folder):
            (folder / INCOMPLETE).unlink(missing_ok=True)
            (folder / STAMP).unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def filling(folder: Path, last: str) -> Iterator[None]:
    """For a folder of many pictures, any part of which would pass for data.

    `last` is the file that only a finished one has. Until then, `refuse_incomplete` objects.
    """
    if not (folder / last).exists():
        (folder / INCOMPLETE).touch()
    yield
    (folder / INCOMPLETE).unlink(missing_ok=True)


def refuse_incomplete(location: AnyPath) -> None:
    path = Path(os.path.realpath(Path(location).expanduser()))
    for folder in path, *path.parents:
        if os.path.lexists(folder / INCOMPLETE):
            raise InputError(
                f"{folder} is only partly written. Run the `figureground masks` or `figureground "
                "make` command that began it again, or wait for it to end."
            )
