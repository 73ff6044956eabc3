"""Imports of optional dependencies."""

from importlib import import_module
from types import ModuleType

from figureground.core.errors import InputError


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs {module}, which could not be imported ({error}). "
            f'In the figureground checkout, run: pip install ".[{extra}]"'
        ) from error
