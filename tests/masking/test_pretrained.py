import numpy as np
import pytest
from PIL import Image

import figureground
from figureground.masking.makers import Picture
from figureground.masking.masked import DOUBTFUL_BELOW
from figureground.masking.outliner import Outliner
from figureground.masking.regions import filled_box, iou
from figureground.workflows.automatic_masks import outliner

pytestmark = pytest.mark.hub


@pytest.fixture(scope="module")
def photos(shared):
    return figureground.load_data(shared / "photos/images", masks=shared / "photos/masks")


def test_animals_are_outlined(photos, device):
    examples = list(photos[10::40])
    outlines = outliner(device)([Picture(example.image) for example in examples])
    overlaps = [iou(made.mask, true.mask) for made, true in zip(outlines, examples, strict=True)]
    assert np.mean(overlaps) > 0.7
    assert all(0 < outline.quality <= 1 for outline in outlines)


def test_guides_choose_the_object_whatever_shares_their_batch(photos, device):
    example = photos[70]
    width, height = example.image.size
    twins = Image.new("RGB", (2 * width, height))
    for left in 0, width:
        twins.paste(example.image, (left, 0))
    first, second = (np.pad(example.mask, ((0, 0), pad)) for pad in ((0, width), (width, 0)))
    pictures = [
        Picture(twins, filled_box(first)),
        Picture(example.image),
        Picture(twins, np.roll(second, 8, 0)),
    ]
    maker = Outliner(device, bf16=False)
    boxed, alone, rough = maker(pictures)
    assert iou(boxed.mask, first) > 0.75 and iou(rough.mask, second) > 0.75
    assert iou(alone.mask, outliner(device)(pictures[1:2])[0].mask) > 0.95


def test_pictures_without_an_object_are_doubtful_and_odd_sizes_work():
    noise = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
    dot = np.zeros((900, 5), bool)
    dot[3, 2] = True
    pictures = [
        Picture(Image.fromarray(noise)),
        Picture(Image.new("RGB", (1, 1))),
        Picture(Image.new("RGB", (5, 900)), dot),
    ]
    outlines = outliner("cpu")(pictures)
    assert [outline.mask.shape for outline in outlines] == [(96, 128), (1, 1), (900, 5)]
    assert outlines[0].quality < DOUBTFUL_BELOW


def test_the_papers_procedure_reports_its_iou(photos, tmp_path, device):
    made = figureground.masks(
        photos[70:71], method="best-proposal", points=4, out=tmp_path, device=device
    )
    written = figureground.load_data(photos[70:71], masks=made)[0].mask
    assert made.mean_iou == pytest.approx(iou(written, photos[70].mask))
    assert made.mean_iou > 0.6
