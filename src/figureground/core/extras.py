"""Imports of optional dependencies."""

from importlib import import_module
from types import ModuleType

from figureground.core.errors import InputError

# As in pyproject.toml. Naming the packages works however figureground itself was installed.
EXTRAS = {
    "hdf5": ["h5py>=3.10"],
    "hf": ["transformers>=5"],
    "onnx": ["onnx>=1.17", "onnxruntime>=1.20", "onnxscript>=0.6"],
    "ray": ["ray>=2.40"],
}


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        packages = " ".join(f'"{package}"' for package in EXTRAS[extra])
        raise InputError(
            f"This needs {module}, which could not be imported ({error}). "
            f"To add the {extra} extra, run: pip install {packages}"
        ) from error
