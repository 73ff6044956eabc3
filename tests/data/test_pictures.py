import numpy as np
import pytest
from PIL import Image, ImageOps

from figureground.data import pictures
from figureground.data.example import UnreadableExample
from figureground.data.pictures import list_images, read_image
from figureground.data.read import read_data


def scene(height=30, width=40):
    mask = np.zeros((height, width), bool)
    mask[4:14, 6:22] = True
    return mask


OBJECT = scene()
GROWN = np.zeros_like(OBJECT)
GROWN[2:16, 4:24] = True
BORDER = GROWN & ~OBJECT


def painted(ground, thing, border=None, dtype=np.uint8):
    values = np.empty(OBJECT.shape + np.shape(ground), dtype)
    values[:], values[OBJECT] = ground, thing
    if border is not None:
        values[BORDER] = border
    return Image.fromarray(values)


def palette(picture, colours, **info):
    picture.putpalette([part for index in range(256) for part in colours.get(index, (0, 0, 0))])
    picture.info.update(info)
    return picture


def example(folder, mask, suffix="png", image=None, image_options=None, **options):
    for part in "images", "masks":
        (folder / part / "a").mkdir(parents=True)
    (image or Image.new("RGB", (40, 30))).save(folder / "images/a/x.png", **image_options or {})
    mask.save(folder / f"masks/a/x.{suffix}", **options)
    return read_data(folder)[0]


VOC = {1: (128, 0, 0), 15: (192, 128, 128), 255: (224, 224, 192)}
PLAIN = {
    "1-bit": Image.fromarray(OBJECT),
    "0/1": painted(0, 1),
    "0/255": painted(0, 255),
    "0/128": painted(0, 128),
    "class number": painted(0, 17),
    "16-bit white": painted(0, 65535, dtype=np.uint16),
    "16-bit one": painted(0, 1, dtype=np.uint16),
    "16-bit 256": painted(0, 256, dtype=np.uint16),
    "RGB white": painted((0, 0, 0), (255, 255, 255)),
    "RGB dark blue": painted((0, 0, 0), (0, 0, 1)),
    "colour map": painted((68, 1, 84), (253, 231, 37)),
    "opaque RGBA": painted((0, 0, 0, 255), (255, 255, 255, 255)),
    "alpha": painted((255, 255, 255, 0), (0, 0, 0, 255)),
    "faint overlay": painted((0, 0, 0, 0), (255, 0, 0, 90)),
    "grey alpha": painted((255, 0), (0, 255)),
    "dark palette": palette(painted(0, 1), {1: (0, 0, 8)}),
    "black palette": palette(painted(0, 1), {}),
    "palette 0/255": palette(painted(0, 255), {255: (255, 255, 255)}),
    "optimised palette": palette(painted(1, 0), {0: (255, 255, 255)}),
    "transparent palette": palette(painted(1, 0), {0: (9, 9, 9), 1: (9, 9, 9)}, transparency=1),
    "Oxford without border": painted(2, 1),
}
BORDERED = {
    "Oxford": painted(2, 1, 3),
    "Oxford as RGB": painted(2, 1, 3).convert("RGB"),
    "0/128/255": painted(0, 255, 128),
    "VOC palette": palette(painted(0, 15, 255), VOC),
    "VOC grey": painted(0, 15, 255),
    "VOC RGB": palette(painted(0, 1, 255), VOC).convert("RGB"),
}


@pytest.mark.parametrize("form", [*PLAIN, *BORDERED])
def test_mask_forms_give_the_object(tmp_path, form):
    read = example(tmp_path, {**PLAIN, **BORDERED}[form])
    assert read.mask.dtype == bool
    assert np.array_equal(read.mask, OBJECT)
    if form in BORDERED:
        assert np.array_equal(read.others, BORDER)
    else:
        assert read.others is None or not read.others.any()


@pytest.mark.parametrize(
    ("mask", "expected"),
    [
        (painted(3, 1), OBJECT),
        (painted(2, 3), False),
        (painted(2, 2), False),
        (painted(0, 0), False),
        (painted(1, 1), True),
        (painted(255, 255), True),
        (painted(255, 0), ~OBJECT),
        (painted(0, 1, 2), GROWN),
        (palette(painted(0, 255), VOC), False),
    ],
)
def test_odd_masks_are_decoded_faithfully(tmp_path, mask, expected):
    assert (example(tmp_path, mask).mask == expected).all()


@pytest.mark.parametrize(
    ("suffix", "mask"), [("jpg", painted(0, 255)), ("tif", painted(0, 1, dtype="f"))]
)
def test_jpeg_noise_and_floats(tmp_path, suffix, mask):
    assert np.array_equal(example(tmp_path, mask, suffix).mask, OBJECT)


@pytest.mark.parametrize("resample", [Image.Resampling.NEAREST, Image.Resampling.BILINEAR])
@pytest.mark.parametrize("size", [(20, 15), (80, 60), (133, 100)])
def test_another_resolution_and_soft_edges(tmp_path, size, resample):
    mask = example(tmp_path, painted(0, 255).resize(size, resample)).mask
    assert (mask != OBJECT).sum() <= 4  # the corners may round off


def test_another_aspect_is_unreadable(tmp_path):
    with pytest.raises(UnreadableExample, match="40×28"):
        example(tmp_path, Image.new("L", (40, 28)))


@pytest.mark.parametrize("tagged_mask", [False, True])
@pytest.mark.parametrize("shape", [(30, 40), (30, 30)])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_gives_one_cut_out(tmp_path, orientation, shape, tagged_mask):
    truth = scene(*shape)
    shown = Image.fromarray(truth).convert("L")
    exif = Image.Exif()
    exif[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)  # the inverse turn
    shown.info["exif"] = exif.tobytes()
    stored = Image.fromarray(np.asarray(ImageOps.exif_transpose(shown)))
    exif[0x0112] = orientation
    mask, options = (stored, {"exif": exif}) if tagged_mask else (Image.fromarray(truth), {})
    read = example(tmp_path, mask, image=stored, image_options={"exif": exif}, **options)
    assert np.array_equal(read.mask, truth)
    assert np.array_equal(np.asarray(read.image)[..., 0] > 0, truth)


def test_an_images_own_alpha_is_a_mask_only_on_request(tmp_path):
    (tmp_path / "a").mkdir()
    painted((9, 9, 9, 0), (200, 0, 0, 255)).save(tmp_path / "a/cut.png")
    painted(0, 255).save(tmp_path / "a/opaque.png")
    assert not read_data(tmp_path).has_masks
    data = read_data(tmp_path, masks=tmp_path)
    assert np.array_equal(data[0].mask, OBJECT)
    with pytest.raises(UnreadableExample, match="no transparency"):
        data[1]


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA", "CMYK", "I;16", "F"])
def test_image_modes_keep_a_ramp(tmp_path, mode):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (4, 1))
    deep = {"I;16": ramp.astype(np.uint16) * 257, "F": ramp.astype(np.float32) / 255}
    picture = Image.fromarray(deep[mode]) if mode in deep else Image.fromarray(ramp).convert(mode)
    picture.save(tmp_path / "ramp.tif")
    assert np.array_equal(read_image(tmp_path / "ramp.tif"), np.dstack([ramp] * 3))


def test_unreadable_files_give_a_reason_without_their_path(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PIXELS", 10_000)
    Image.effect_noise((64, 64), 50).save(tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:900])
    Image.new("L", (8, 8)).save(tmp_path / "script.jpg", "EPS")
    Image.new("L", (101, 100)).save(tmp_path / "large.png")
    Image.new("L", (1000, 1)).save(tmp_path / "strip.png")
    reasons = {
        "cut.jpg": "truncated",
        "script.jpg": "not a JPEG",
        "large.png": "megapixels",
        "strip.png": "times the other",
        "absent.png": "missing",
    }
    for name, reason in reasons.items():
        with pytest.raises(UnreadableExample, match=reason) as caught:
            read_image(tmp_path / name)
        assert str(tmp_path) not in str(caught.value)


def test_listing_is_sorted_and_survives_a_link_loop(tmp_path):
    (tmp_path / "a").mkdir()
    for name in "b.JPG", "a/c.png", "a/._c.png", "Thumbs.db":
        (tmp_path / name).touch()
    (tmp_path / "a/up").symlink_to(tmp_path)
    assert list_images(tmp_path) == [tmp_path / "a/c.png", tmp_path / "b.JPG"]


def test_real_trimaps(shared):
    data = read_data(shared / "photos/pets")
    for record in data.records[::20]:
        file = record.name.replace("images", "masks").replace(".jpg", ".png")
        with Image.open(shared / "photos/pets" / file) as trimap:
            assert np.array_equal(data.read(record).mask, np.asarray(trimap) == 1)
