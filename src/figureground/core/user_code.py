"""Running a Python file that the user has named. Nothing else that users give is ever run."""

import sys
import traceback
import types
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from figureground.core.errors import InputError, cause_of


@contextmanager
def running(name: str, folder: Path, remedy: str) -> Iterator[None]:
    """Lets the user's code import its neighbours, and reports its failure as theirs."""
    sys.path.insert(0, str(folder))
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames[2:] if Path(frame.filename).parent == folder]
        place = f" at {Path(theirs[-1].filename).name}, line {theirs[-1].lineno}" if theirs else ""
        raise InputError(f"{name} failed{place} ({cause_of(error)}). {remedy}") from error
    finally:
        sys.path.remove(str(folder))


def import_file(path: Path) -> types.ModuleType:
    # Under a name of its own, and not from cached bytecode, so that an edit always counts.
    module = types.ModuleType(f"{path.stem}_{uuid.uuid4().hex}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
