"""Image files: finding them, and decoding them to upright RGB."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from figureground.core.errors import InputError
from figureground.core.files import AnyPath
from figureground.data.example import UnreadableExample

MAX_PIXELS = 120_000_000
MAX_FILE_BYTES = 2**30  # that many pixels in four channels of 16 bits, uncompressed
TOO_LARGE = f"it is over the limit of {MAX_PIXELS // 10**6} megapixels"
MAX_ASPECT = 200  # resizing a thinner strip by its shorter side takes gigabytes
# Named, because Pillow would hand PostScript under any file name to an interpreter.
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")
# HEIC cannot be decoded, but is found, so that a report lists those photographs as skipped.
HEIC = ".heic", ".heif"
SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"),
    *(".ppm", ".pgm", ".pbm", ".jp2", ".avif", *HEIC),
)
JUNK_FOLDERS = {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "lost+found"}
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
QUARTER_TURNS = (5, 6, 7, 8)

Opened = tuple[Image.Image, Image.Transpose | None]


def folder_contents(folder: Path) -> tuple[list[str], list[str]]:
    """Sorted names of the folders and of the images directly inside, without junk."""
    try:
        with os.scandir(folder) as listing:
            entries = [(entry.name, entry.is_dir()) for entry in listing if entry.name[0] != "."]
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}. Check the path.") from error
    return (
        sorted(name for name, is_dir in entries if is_dir and name not in JUNK_FOLDERS),
        sorted(name for name, is_dir in entries if not is_dir and name.lower().endswith(SUFFIXES)),
    )


def image_names(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[str]:
    """Paths of all images below a folder, relative to it, with forward slashes."""
    real = folder.resolve()
    if real in above:  # a link back to an enclosing folder
        return
    folders, images = folder_contents(folder)
    yield from images
    for name in folders:
        yield from (f"{name}/{rest}" for rest in image_names(folder / name, above | {real}))


def list_images(folder: AnyPath) -> list[Path]:
    """Every image below a folder, in sorted order."""
    root = Path(folder).expanduser()
    return [root / name for name in sorted(image_names(root))]


@contextmanager
def _undecoded(source: AnyPath | bytes) -> Iterator[Image.Image]:
    if not isinstance(source, bytes):
        if not os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises on an over-long name)
            raise UnreadableExample("the file is missing")
        if Path(source).stat().st_size > MAX_FILE_BYTES:
            raise UnreadableExample("the file is over the limit of 1 GiB")
    Image.init()
    try:
        with BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            picture = Image.open(file, formats=[name for name in FORMATS if name in Image.OPEN])
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield picture
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnreadableExample(TOO_LARGE) from error
    except Image.UnidentifiedImageError as error:
        if not isinstance(source, bytes) and os.fspath(source).lower().endswith(HEIC):
            raise UnreadableExample("HEIC is not read; export the photographs as JPEG") from error
        raise UnreadableExample("it is not a JPEG, PNG or other supported image") from error
    except MemoryError:  # the machine's fault: skipping the picture would change the results
        raise
    except Exception as error:  # Pillow's decoders raise many kinds on damaged files
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise UnreadableExample(f"it cannot be decoded ({cause})") from error


def open_picture(source: AnyPath | bytes) -> Opened:
    """The pixels as stored, and the turn that sets them upright."""
    with _undecoded(source) as picture:
        picture.load()
        return picture, TURNS.get(picture.getexif().get(ExifTags.Base.Orientation, 1))


def upright_size(source: AnyPath | bytes) -> tuple[int, int]:
    """Width and height, from the header alone."""
    with _undecoded(source) as picture:
        if picture.format == "TIFF":  # which Pillow turns by itself, in some versions on loading
            return upright(*open_picture(source)).size
        # The base method, because a PNG's own decodes it in search of a tag.
        turned = Image.Image.getexif(picture).get(ExifTags.Base.Orientation) in QUARTER_TURNS
        return (picture.height, picture.width) if turned else picture.size


def upright(picture: Image.Image, turn: Image.Transpose | None) -> Image.Image:
    return picture if turn is None else picture.transpose(turn)


def as_rgb(picture: Image.Image) -> Image.Image:
    """8-bit RGB. Alpha is dropped, as the loaders that models are trained with drop it."""
    if picture.width * picture.height > MAX_PIXELS:
        raise UnreadableExample(TOO_LARGE)
    if max(picture.size) > MAX_ASPECT * min(picture.size):
        raise UnreadableExample(f"one side is over {MAX_ASPECT} times the other")
    if picture.mode == "F" or picture.mode.startswith("I"):
        # Pillow's own conversion clips at 255, which turns a 16-bit image white.
        values = np.nan_to_num(np.asarray(picture, np.float32))
        whites = (1, 255, 65535) if picture.mode == "F" else (65535,)
        white = next((white for white in whites if values.max() <= white), None)
        if white is None or values.min() < 0:
            raise UnreadableExample("its values are outside 0 to 65535; save it as 8 or 16 bits")
        picture = Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
    elif picture.mode == "P":
        picture = picture.convert("RGBA")  # going straight to RGB warns of transparency
    # Without metadata, so that nothing later applies the orientation again.
    rgb = picture if picture.mode == "RGB" and picture.format == "JPEG" else picture.convert("RGB")
    rgb.info = {}
    rgb.getexif().clear()
    return rgb


def read_image(path: AnyPath) -> Image.Image:
    """An upright RGB image. Raises UnreadableExample."""
    return as_rgb(upright(*open_picture(path)))
