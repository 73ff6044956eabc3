import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import center_of_mass

from figureground.data.preprocess import Preprocess
from figureground.data.rows import Rows


@given(st.integers(20, 300), st.integers(20, 300), st.sampled_from(["shorter", "both"]))
def test_object_and_mask_stay_together(width, height, fit):
    mask = np.zeros((height, width), bool)
    mask[height // 2 - 3 : height // 2 + 6, width // 2 - 6 : width // 2 + 2] = True
    preprocess = Preprocess(48, 0.875, fit, "bicubic")
    image = np.asarray(preprocess.image(Image.fromarray(mask).convert("RGB")))[..., 0]
    assert center_of_mass(preprocess.mask(mask)[0]) == pytest.approx(center_of_mass(image), abs=0.5)


def test_the_share_that_the_crop_cuts_off():
    assert Preprocess(32, 1, "shorter").mask(np.ones((50, 200), bool))[1] == 0.75
    assert Preprocess(32).mask(np.ones((50, 200), bool))[1] == 0


def test_rows_come_back_in_any_order():
    values = np.random.default_rng(0).integers(256, size=(9, 2, 3), dtype=np.uint8)
    rows = Rows((2, 3))
    rows.append(values[:4])
    assert (rows[np.array([3])].numpy() == values[3]).all()
    rows.append(values[4:])
    assert (rows[np.array([8, 0, 8])].numpy() == values[[8, 0, 8]]).all()
