"""Find out whether an image classifier looks at the object or at its background and colour."""

from importlib import import_module
from typing import Any

from figureground.core.errors import InputError
from figureground.core.version import VERSION as __version__

# Loaded on first use, so that `figureground --help` does not wait for PyTorch.
_HOMES = {
    "audit": "workflows.audit",
    "demo": "workflows.demo",
    "export": "workflows.export",
    "fix": "workflows.fix",
    "intervene": "workflows.intervene",
    "make": "workflows.make",
    "masks": "workflows.masks",
    "study": "workflows.study",
    "train": "workflows.train",
    "load_data": "workflows.load_data",
    "load_model": "workflows.load_model",
    "load_study": "workflows.study",
    "PerModel": "workflows.line_up",
    "Preprocess": "data.preprocess",
}

__all__ = ["InputError", "__version__"]


def __dir__() -> list[str]:
    return [*__all__, *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'figureground' has no attribute {name!r}")
    return getattr(import_module(f"figureground.{_HOMES[name]}"), name)
