"""From `--method` to a class."""

import hashlib
import inspect
import sys
import uuid
from pathlib import Path

from figureground.core.errors import InputError, some_of
from figureground.core.user_code import import_file, running
from figureground.methods import METHODS, Method


def find_method(method: str | type[Method]) -> tuple[str, type[Method]]:
    """The name to record, and the class, for a built-in name, `FILE.py:CLASS` or a class."""
    found: object = method
    if isinstance(method, str):
        file, _, name = method.rpartition(":")
        if file.endswith(".py"):
            found = _class_in(Path(file).expanduser(), name)
        elif (found := METHODS.get(method.lower())) is None:
            raise InputError(
                f"There is no method {method!r}. Choose {some_of(METHODS, 50)}, or give your own "
                "as FILE.py:CLASS."
            )
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"{method} is not a subclass of figureground.methods.Method.")
    if found.loss is Method.loss and found.update is Method.update:
        raise InputError(f"{found.__name__} must define `loss` or `update`.")
    names = {kind: name for name, kind in METHODS.items()}
    return names.get(found, found.__name__), found


def _class_in(path: Path, name: str) -> object:
    remedy = "--method FILE.py:CLASS needs a file that runs and defines that class."
    with running(f"{path}:{name}", path.absolute().parent, remedy):
        return getattr(import_file(path.absolute()), name)


def code_digest(method: type[Method]) -> str | None:
    """Changes when an outside method is edited, so that its old run is not taken for a new one."""
    outside = [
        kind
        for kind in method.__mro__
        if issubclass(kind, Method) and not kind.__module__.startswith("figureground.")
    ]
    digest = hashlib.sha256()
    for kind in outside:
        if file := getattr(sys.modules.get(kind.__module__), "__file__", None):
            digest.update(Path(file).read_bytes() if Path(file).is_file() else uuid.uuid4().bytes)
            continue
        try:  # a notebook keeps the source of functions only
            for function in filter(inspect.isfunction, vars(kind).values()):
                digest.update(inspect.getsource(function).encode())
        except OSError:
            digest.update(uuid.uuid4().bytes)
    return digest.hexdigest() if outside else None
