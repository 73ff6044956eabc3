"""A small task that every method can learn: the colour of a square, on noise."""

import numpy as np
from PIL import Image
from safetensors.torch import load_file

from figureground.data.example import Data, Example, Record

SIZE = 8
CLASSES = ["red", "green", "blue"]
SHORT = {"size": SIZE, "batch_size": 12, "steps": 32, "device": "cpu", "precision": "fp32"}


def toy_example(record):
    random = np.random.default_rng(int(record.name))
    pixels = random.integers(0, 100, (SIZE, SIZE, 3), dtype=np.uint8)
    mask = np.zeros((SIZE, SIZE), bool)
    mask[2:6, 2:6] = True
    pixels[mask, record.label] = 255
    return Example(Image.fromarray(pixels), mask, record.label)


def toy_data(count=120, **columns):
    """Each of `columns` maps a row's number to its value."""
    columns = {"environment": lambda row: str(row % 2), "label": lambda row: row % 3} | columns
    records = [
        Record(str(row), **{name: column(row) for name, column in columns.items()})
        for row in range(count)
    ]
    return Data("toy", CLASSES, records, toy_example, has_masks=True)


def weights_of(run):
    return load_file(run.folder / "model.safetensors")
