"""Where an unfinished fine-tuning waits to be taken up again."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from figureground.core.errors import InputError
from figureground.core.files import STAMP, claim_folder

UNFINISHED = "unfinished"


@contextmanager
def resumable(folder: Path, job: str) -> Iterator[None]:
    """Holds the subfolder UNFINISHED, which outlasts a kill or a crash and nothing else."""
    existed, progress = folder.exists(), folder / UNFINISHED
    claim_folder(folder, job)
    progress.mkdir(exist_ok=True)
    try:
        with FileLock(progress / ".lock", timeout=0):
            yield
    except Timeout as error:
        raise InputError(f"Another process is fine-tuning in {folder}. Wait for it.") from error
    except InputError:
        # The remedy makes it another job, which must find the folder free.
        shutil.rmtree(progress)
        if [path.name for path in folder.iterdir()] == [STAMP]:
            (folder / STAMP).unlink()
            if not existed:
                with suppress(OSError):
                    folder.rmdir()
        raise
    shutil.rmtree(progress)
