"""YOLO: a text file of boxes or polygons for each photograph, and a list of the classes."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from figureground.core.documents import read_lines, read_text, read_yaml
from figureground.core.errors import InputError, some_of
from figureground.core.progress import progress
from figureground.data.example import Skipped, UnreadableExample
from figureground.data.files import clean_path
from figureground.data.names import SPLITS, class_name, subset_name
from figureground.data.pictures import folder_contents, image_names, upright_size
from figureground.data.readers.annotations import (
    ONLY_BOX,
    Annotated,
    Photograph,
    Shape,
    attach,
    malformed,
    name_in,
    number,
)
from figureground.data.readers.locating import in_any_case, parent_of, subfolder
from figureground.data.readers.outlines import Polygons, rectangle

SIGNATURE = re.compile(rb"""(?<![\w-])(names|nc)["']? *:""")
NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
LAST_IMAGES_FOLDER = re.compile(r"(.*/)(images|JPEGImages)(/.*)", re.IGNORECASE | re.DOTALL)
DARKNET_SPLIT = re.compile(r"obj_(.+)_data")
NULLS = ("", "~", "null", "Null", "NULL")
MAX_CLASSES = 100_000
FURTHEST = 2  # in image sizes; a larger coordinate is in pixels
REMEDY = "A line is a class number, then a box or polygon in shares of the width and height."
UNNAMED = "No data.yaml or classes.txt names the classes, so they are called by their numbers."
TILTED = "Every shape has four corners and some are tilted rectangles, so all were taken as boxes."

Images = dict[str, str | None]  # each file's split


def open_yolo(path: Path) -> Annotated:
    """The data that a YAML file describes."""
    settings = _settings(path)
    images: Images = {}
    missing, repeated = [], 0
    for word, split in SPLITS.items():
        given = settings.get(word, [])
        with malformed(f"{path}, under {word!r}", "Give a folder, a text file or a list of them."):
            for entry in given if isinstance(given, list) else [given]:
                place = _place(entry, path.parent, settings.get("path", ""))
                if (place := place or in_any_case(path.parent, clean_path(entry))) is None:
                    missing.append((word, entry))
                    continue
                for file in _listed(place, path.parent):
                    repeated += images.setdefault(file, split) != split
    if not images and missing:
        raise InputError(
            f"No images were found at {some_of(entry for _, entry in missing)}, which {path} "
            "names. Write the paths relative to its folder."
        )
    notes = [f"The {word} images that {path.name} names were not found." for word, _ in missing]
    notes += [f"{repeated:,} images are in two splits, and count in the first."] * bool(repeated)
    images = images or dict(_found_in(path.parent))
    return _annotated(path.parent, images, _names(path, settings), "kpt_shape" in settings, notes)


def open_yolo_folder(root: Path, described_in: Path | None) -> Annotated:
    """Labels with no YAML file beside them. One in the folder above may name their classes."""
    settings = _settings(described_in) if described_in else {}
    names = _names(described_in, settings) if described_in else None
    images = dict(_found_in(root))
    first = next(filter(None, map(label_file, images)), root / "none")
    near = root, subfolder(root, "labels") or root, Path(first).parent, parent_of(root)
    lists = (folder / name for folder in near for name in NAME_LISTS)
    if names is None and (listing := next(filter(os.path.isfile, lists), None)):
        names = dict(enumerate(map(class_name, read_lines(listing))))
        if not names:
            raise InputError(f"{listing} is empty. It should have one class a line, from class 0.")
    return _annotated(root, images, names, "kpt_shape" in settings, [])


def _settings(path: Path) -> dict[str, Any]:
    document = read_yaml(path)
    given = document.items() if isinstance(document, dict) else ()
    settings = {key.lower(): value for key, value in given if value not in NULLS}
    if not settings.keys() & {"names", "nc"}:
        raise InputError(f"{path} has no `names`, so it is not a YOLO data file. List the classes.")
    return settings


def _names(path: Path, settings: dict[str, Any]) -> dict[int, str] | None:
    if (given := settings.get("names")) is None:
        return None
    with malformed(f"{path}, under 'names'", "List the classes, or give each as NUMBER: NAME."):
        if isinstance(given, str):
            raise ValueError(f"{given[:40]!r} is not a list")
        pairs = given.items() if isinstance(given, dict) else enumerate(given)
        return dict(sorted((int(key), class_name(name)) for key, name in pairs))


def _place(entry: str, folder: Path, root: str) -> Path | None:
    """Where an entry leads. Paths that fitted only on another machine are tried from `folder`."""
    entry, root = clean_path(entry), clean_path(root)
    absolute = entry.startswith("/") or entry[1:3] == ":/"
    whole = (entry if absolute else posixpath.join(root, entry)).split("/")
    shortest = 1 if absolute else entry.count("/") + 1
    tails = ["/".join(whole[start:]) for start in range(1, len(whole) - shortest + 1)]
    # Roboflow writes ../train/images for what lies beside the file, and CVAT data/images/train.
    near = re.sub(r"^(\.\./)+", "", entry)
    options = [near] * (root == ".") + ["/".join(whole), entry, near, *tails]
    places = (folder / os.path.expanduser(o) for o in [*options, entry.removeprefix("data/")])  # noqa: PTH111
    return next((place for place in places if os.path.exists(place)), None)  # noqa: PTH110


def _listed(place: Path, root: Path) -> Iterator[str]:
    """The images in a folder, or in a text file that has one a line."""
    if place.is_dir():
        folder = os.path.abspath(place)  # noqa: PTH100
        yield from (f"{folder}/{name}" for name in sorted(image_names(place)))
        return
    for line in read_lines(place):
        found = _place(line, place.parent, "") or _place(line, root, "")
        yield os.path.abspath(found or root / clean_path(line))  # noqa: PTH100


def _found_in(root: Path) -> Iterator[tuple[str, str | None]]:
    """Without a description, the names of the folders give the splits."""
    darknet = [name for name in folder_contents(root)[0] if DARKNET_SPLIT.fullmatch(name)]
    for folder in [root / name for name in darknet] or [subfolder(root, "images") or root]:
        for file in _listed(folder, root):
            folders = (
                DARKNET_SPLIT.sub(r"\1", part) for part in name_in(root, file).split("/")[:-1]
            )
            splits = (split for split in map(subset_name, folders) if split in SPLITS.values())
            yield file, next(splits, None)


def label_file(image: str) -> str | None:
    """In `labels` in place of the last `images`, or else beside the image."""
    stems = [stem := posixpath.splitext(image)[0]]
    if match := LAST_IMAGES_FOLDER.fullmatch(stem):
        stems[:0] = [f"{match[1]}{word}{match[3]}" for word in ("labels", "Labels")]
    files = (stem + suffix for suffix in (".txt", ".TXT") for stem in stems)
    return next(filter(os.path.isfile, files), None)


def _annotated(
    root: Path, images: Images, names: dict[int, str] | None, pose: bool, notes: list[str]
) -> Annotated:
    labelled = {image: file for image in images if (file := label_file(image))}
    if not labelled:
        raise InputError(
            f"No image of {root} has a label file. For images/a.jpg, YOLO's is labels/a.txt."
        )
    if not all(image.startswith(f"{os.path.abspath(root)}/") for image in labelled):  # noqa: PTH100
        root = Path(os.path.commonpath([posixpath.dirname(image) for image in labelled]))
    photographs, skipped = [], list[Skipped]()
    with progress("Reading annotations", len(labelled)) as advance:
        for image, file in labelled.items():
            advance(1)
            name = name_in(root, image)
            try:
                photograph = Photograph(name, name, *upright_size(image), image, images[image])
            except UnreadableExample as error:
                skipped.append(Skipped(name, str(error)))
                continue
            attach(photograph, list(_shapes(Path(file), photograph, names, pose)))
            photographs.append(photograph)
    annotations = [each for photograph in photographs for each in photograph.annotations]
    corners = [each.outline.parts[0] for each in annotations if isinstance(each.outline, Polygons)]
    if all(len(each) == 8 for each in corners) and any(map(_is_tilted_rectangle, corners)):
        notes = [*notes, TILTED]
        for annotation in annotations:
            annotation.only_box = ONLY_BOX
    if names:
        return Annotated(list(dict.fromkeys(names.values())), photographs, skipped, notes)
    count = max((int(each.category) for each in annotations), default=0) + 1
    return Annotated([*map(str, range(count))], photographs, skipped, [*notes, UNNAMED], True)


def _shapes(
    file: Path, photograph: Photograph, names: dict[int, str] | None, pose: bool
) -> Iterator[Shape]:
    size, seen = np.array([photograph.width, photograph.height]), set[tuple[str, ...]]([()])
    for line, text in enumerate(read_text(file).splitlines(), 1):
        with malformed(f"{file}, line {line}", REMEDY):
            if (words := tuple(text.split())) in seen:
                continue
            seen.add(words)
            kind, *values = map(number, words)
            if not (kind.is_integer() and (kind in names if names else 0 <= kind < MAX_CLASSES)):
                raise ValueError(f"{words[0][:20]} is not the number of a class")
            if len(values) < 4:
                raise ValueError(f"it has only {len(values)} coordinates")
            # An odd last value is a prediction's confidence, and a pose follows its box.
            shares = np.reshape(values[: 4 if pose else len(values) // 2 * 2], (-1, 2))
            if not np.abs(shares).max() <= FURTHEST:
                raise ValueError(f"it has the coordinate {np.abs(shares).max():g}")
        label, points = names[int(kind)] if names else str(int(kind)), shares * size
        if len(points) == 2:
            centre, half = points[0], points[1] / 2
            yield Shape(label, rectangle(*(centre - half), *(centre + half)), is_box=True)
        else:
            yield Shape(label, Polygons([points.ravel()]))


def _is_tilted_rectangle(values: Any) -> bool:
    """Oriented boxes are written just as polygons are."""
    a, b, c, d = map(complex, values[0::2], values[1::2])
    slack = 0.002 * abs(c - a)
    square = abs(a + c - b - d) < slack and abs(abs(c - a) - abs(d - b)) < slack
    return square and min(abs((b - a).real), abs((b - a).imag)) > 5 * slack
