"""Writing without losing anything, whenever the process dies and however full the disk is."""

import filecmp
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PARTIAL = re.compile(r"\.[0-9a-f]{32}\.partial")

AnyPath = str | os.PathLike[str]
Content = bytes | str


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Puts `path` in the system's errors, which otherwise name no file or a temporary one."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


@contextmanager
def _staged(path: Path, content: Content, sync: bool = True) -> Iterator[Path]:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with writing(path), partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: Content, *, sync: bool = True) -> None:
    """Readers see the old file or the whole new one. With `sync`, even after a power cut."""
    with _staged(path, content, sync) as partial, writing(path):
        partial.replace(path)


def write_together(files: Mapping[Path, Content], outdated: Iterable[Path] = ()) -> None:
    """Files that only make sense as a set, the last of which says that the set is whole.

    Nothing is replaced until all are on the disk. The last file, and the `outdated` ones that
    were made from the old set, are never found beside different contents.
    """
    with ExitStack() as stack:
        partials = {path: stack.enter_context(_staged(path, each)) for path, each in files.items()}
        *others, last = partials
        if not all(path.exists() and filecmp.cmp(path, partials[path], False) for path in others):
            for path in *outdated, last:
                path.unlink(missing_ok=True)
        for path, partial in partials.items():
            with writing(path):
                partial.replace(path)


@contextmanager
def locked(file: Path, seconds: float = -1) -> Iterator[None]:
    """Raises `filelock.Timeout` after `seconds`. A killed process holds no lock."""
    with FileLock(file, timeout=seconds):
        try:
            yield
        finally:
            # While it is held, so that it cannot be the next holder's. Windows does it on release.
            with suppress(OSError):
                file.unlink()


def cache_path() -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("FIGUREGROUND_CACHE") or shared / "figureground")


def cache_folder() -> Path:
    """Home of everything that can be deleted and made again."""
    folder = cache_path()
    with writing(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder
