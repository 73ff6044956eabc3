"""`FILE.py:FUNCTION` and `package.module:FUNCTION`: the only code that loading ever runs."""

import importlib
from pathlib import Path

from torch import nn

from figureground.core.errors import InputError, some_of
from figureground.core.user_code import import_file, running

REMEDY = (
    "Its module must be importable, and the function must return an nn.Module when called "
    "without arguments."
)


def call_function(location: str, function: str) -> tuple[nn.Module, str]:
    """The module that the function returns, and its display name."""
    is_file = location.lower().endswith(".py")
    path = Path(location).expanduser().absolute()
    if is_file and not path.is_file():
        raise InputError(f"The model file {location} does not exist.")
    name = f"{path.name if is_file else location}:{function}"
    with running(name, path.parent if is_file else Path.cwd(), REMEDY):
        module = import_file(path) if is_file else importlib.import_module(location)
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
