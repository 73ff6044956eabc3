"""Garments cropped from the Colorful Fashion Parsing Data, which is a MATLAB HDF5 file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from figureground.core.errors import InputError, cause_of
from figureground.core.extras import import_extra
from figureground.core.progress import progress
from figureground.core.seeds import random_stream
from figureground.data.example import Data, Example, Record, UnreadableExample
from figureground.data.files import clean_path, file_name
from figureground.data.masks import fit_mask
from figureground.data.pictures import list_images, read_image
from figureground.recipes.pairs import shared_out

PARSING_FILE = "fashon_parsing_data.mat"  # spelt so
GARMENTS = ["t-shirt", "skirt", "jeans", "shoe", "dress"]
COLOURS = ["black", "white", "yellow", "green", "blue"]
FIELDS = "img_name", "segmentation", "category_label", "color_label"
SMALLEST_SIDE = 32
SHARES = 0.6, 0.1, 0.3

Outfit = Mapping[str, Any]  # HDF5 data sets by field


def _text(characters: Any) -> str:
    return "".join(map(chr, np.ravel(characters)))


def _names(file: Any, key: str) -> list[str]:
    return [_text(file[reference]).lower() for reference in np.ravel(file[key])]


def _outfits(file: Any) -> list[Outfit]:
    """MATLAB stores a cell array as references to records, and a struct array by field."""
    stored = file["fashion_dataset"]
    if not isinstance(stored, Mapping):
        return [file[reference] for reference in np.ravel(stored)]
    rows = zip(*(np.ravel(stored[field]) for field in FIELDS), strict=True)
    return [dict(zip(FIELDS, map(file.get, row), strict=True)) for row in rows]


def _labels(outfit: Outfit) -> np.ndarray:
    """2×H×W: each pixel's category and colour, from 0."""
    tables = np.stack([np.ravel(outfit[field]) for field in FIELDS[2:]]).astype(np.uint8) - 1
    return tables.take(np.asarray(outfit["segmentation"]).T.astype(np.intp), axis=1)


def _garments(file: Any, seed: int) -> dict[Record, tuple[Outfit, int]]:
    """Each usable garment, with its photograph's labels and its own category."""
    categories, colours = _names(file, "all_category_name"), _names(file, "all_colors_name")
    numbers, outfits, found = list(map(categories.index, GARMENTS)), _outfits(file), {}
    parts = shared_out(len(outfits), SHARES, random_stream(seed, "color-fashion"))
    with progress("Finding garments", len(outfits)) as advance:
        for outfit, part in zip(outfits, parts, strict=True):
            photo = file_name(clean_path(_text(outfit["img_name"])))
            kinds, paints = _labels(outfit)
            for label, number in enumerate(numbers):
                left, top, right, bottom = Image.fromarray(kinds == number).getbbox() or (0,) * 4
                if min(right - left, bottom - top) < SMALLEST_SIDE:
                    continue
                colour = colours[np.bincount(paints[kinds == number]).argmax()]
                if colour in COLOURS:
                    record = Record(f"{photo}#{label}", label, photo, attribute=colour, split=part)
                    found[record] = outfit, number
            advance(1)
    return found


@contextmanager
def garment_crops(root: Path, seed: int) -> Iterator[Data]:
    """Crops of five types in five colours, split by photograph. Readable while this is open."""
    h5py, path = import_extra("h5py", "hdf5"), root / PARSING_FILE
    photos = {file.name: file for file in list_images(root)}

    def read(record: Record) -> Example:
        if record.group not in photos:
            raise UnreadableExample("the file is missing")
        image, (outfit, number) = read_image(photos[str(record.group)]), garments[record]
        mask = Image.fromarray(fit_mask(_labels(outfit)[0] == number, image.size))
        box = mask.getbbox()
        return Example(image.crop(box), np.asarray(mask.crop(box)), record.label)

    try:
        file = h5py.File(path, "r")
        garments = _garments(file, seed)
    except (OSError, LookupError, ValueError, TypeError) as error:
        raise InputError(
            f"{path} is damaged, or is not the Colorful Fashion Parsing Data ({cause_of(error)}). "
            "Download it again."
        ) from error
    with file:
        yield Data(root.name, GARMENTS, list(garments), read, has_masks=True)
