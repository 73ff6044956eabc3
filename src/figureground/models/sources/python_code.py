"""`FILE.py:FUNCTION` and `package.module:FUNCTION`: the only code that loading ever runs."""

import importlib
import sys
import traceback
import types
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from torch import nn

from figureground.core.errors import InputError, some_of
from figureground.models.sources.source import cause_of


@contextmanager
def _running(name: str, folder: Path) -> Iterator[None]:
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
        raise InputError(
            f"{name} failed{place} ({cause_of(error)}). Its module must be importable, "
            "and the function must return an nn.Module when called without arguments."
        ) from error
    finally:
        sys.path.remove(str(folder))


def _import_file(path: Path) -> types.ModuleType:
    # Under a name of its own, and not from cached bytecode, so that an edit always counts.
    module = types.ModuleType(f"{path.stem}_{uuid.uuid4().hex}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def call_function(location: str, function: str) -> tuple[nn.Module, str]:
    """The module that the function returns, and its display name."""
    is_file = location.lower().endswith(".py")
    path = Path(location).expanduser().absolute()
    if is_file and not path.is_file():
        raise InputError(f"The model file {location} does not exist.")
    name = f"{path.name if is_file else location}:{function}"
    with _running(name, path.parent if is_file else Path.cwd()):
        module = _import_file(path) if is_file else importlib.import_module(location)
        build = getattr(module, function, None)
        if not callable(build):
            own = [
                key
                for key, value in vars(module).items()
                if callable(value) and getattr(value, "__module__", None) == module.__name__
            ]
            hint = f" It defines {some_of(own)}." if own else ""
            raise InputError(f"{location} has no function {function!r}.{hint}")
        network = build if isinstance(build, nn.Module) else build()
    if not isinstance(network, nn.Module):
        raise InputError(f"{name} returned {type(network).__name__}. It must return an nn.Module.")
    return network, name
