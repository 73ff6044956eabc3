"""Writing without losing anything: atomic files, and output folders that belong to one job."""

import hashlib
import itertools
import os
import uuid
from pathlib import Path

from figureground.core.errors import InputError

STAMP = ".figureground"


def write_atomically(path: Path, content: bytes | str) -> None:
    """Readers see the old file or the whole new one, never a part."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _stamp_of(job: str) -> bytes:
    return hashlib.sha256(os.fsencode(job)).hexdigest().encode()


def is_free(folder: Path, job: str) -> bool:
    if not folder.is_dir():
        return not folder.exists()
    stamp = folder / STAMP
    if stamp.is_file():
        return stamp.read_bytes() == _stamp_of(job)
    return not any(folder.iterdir())


def choose_folder(out: str | os.PathLike[str] | None, job: str, default: str) -> Path:
    """Where `job` may write: a new or empty folder, or one that the same job wrote before.

    `job` is any text that tells this job from others. Without `out`, the first such folder of
    `default`, `default-2`, ... is taken. Nothing is created until `claim_folder`.
    """
    if out is None:
        names = (default if n == 1 else f"{default}-{n}" for n in itertools.count(1))
        folder = next(Path(name) for name in names if is_free(Path(name), job))
    else:
        folder = Path(out).expanduser()
    if not is_free(folder, job):
        raise InputError(
            f"{folder} already exists and holds other contents, which are never overwritten. "
            "Give --out a new or empty folder, or delete this one yourself."
        )
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {folder}: {nearest} is not a writable folder.")
    return folder


def claim_folder(folder: Path, job: str) -> None:
    """Create the folder and mark it as `job`'s, unless something else has taken it meanwhile."""
    choose_folder(folder, job, default="")
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / STAMP).exists():
        (folder / STAMP).write_bytes(_stamp_of(job))


def cache_folder() -> Path:
    """Home of everything that can be deleted and made again."""
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("FIGUREGROUND_CACHE") or shared / "figureground")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder
