import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def save():
    def save(file, pixels):
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.asarray(pixels, dtype=np.uint8)).save(file)

    return save
