"""Where an unfinished fine-tuning waits to be taken up again."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from figureground.training.checkpoint import CHECKPOINT
from figureground.training.history import TrainingFailed

UNFINISHED = "unfinished"


@contextmanager
def resumable(folder: Path) -> Iterator[Path]:
    """A place in `folder` for checkpoints, which stays only while they are of use."""
    progress = folder / UNFINISHED
    try:
        yield progress
    except BaseException as error:
        if isinstance(error, TrainingFailed) or not (progress / CHECKPOINT).exists():
            shutil.rmtree(progress, ignore_errors=True)
        raise
    shutil.rmtree(progress, ignore_errors=True)
