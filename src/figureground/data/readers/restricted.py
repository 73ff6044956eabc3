"""Pickle and `.t7` files, read without running any code that they name."""

import pickle
from pathlib import Path
from typing import Any, NoReturn

from figureground.core.errors import InputError

MAX_BYTES = 1 << 30


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"{module}.{name}")


def read_plain_data(path: Path) -> Any:
    """The lists, dicts, text and numbers of a file from `pickle.dump`, or `torch.save` if .t7."""
    remedy = "Download it again, or list the images in a CSV with path, label and attribute."
    try:
        if path.stat().st_size <= MAX_BYTES:
            if path.suffix.lower() == ".t7":
                import torch

                return torch.load(path, map_location="cpu", weights_only=True)
            with path.open("rb") as file:
                return _PlainUnpickler(file, encoding="utf-8").load()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}") from error
    except Exception:  # torch's own message advises switching the protection off
        raise InputError(
            f"{path} is damaged, or holds more than lists, dicts, text and numbers. Anything else "
            f"could run code, and is refused. {remedy}"
        ) from None
    raise InputError(f"{path} is over the limit of 1 GiB for a list of images. {remedy}")
