"""Find out whether an image classifier looks at the object or at its background and colour."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from figureground.core.errors import InputError
from figureground.core.version import VERSION as __version__

if TYPE_CHECKING:
    from figureground.data.preprocess import Preprocess
    from figureground.workflows.audit import audit
    from figureground.workflows.demo import demo
    from figureground.workflows.export import export
    from figureground.workflows.fix import fix
    from figureground.workflows.intervene import intervene
    from figureground.workflows.line_up import PerModel
    from figureground.workflows.load_data import load_data
    from figureground.workflows.load_model import load_model
    from figureground.workflows.make import make
    from figureground.workflows.masks import masks
    from figureground.workflows.study import load_study, study
    from figureground.workflows.train import train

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

__all__ = [
    "InputError",
    "PerModel",
    "Preprocess",
    "__version__",
    "audit",
    "demo",
    "export",
    "fix",
    "intervene",
    "load_data",
    "load_model",
    "load_study",
    "make",
    "masks",
    "study",
    "train",
]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'figureground' has no attribute {name!r}")
    return getattr(import_module(f"figureground.{_HOMES[name]}"), name)
