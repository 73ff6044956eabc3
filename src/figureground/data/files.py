"""Examples that are one image file each, and the mask folders that mirror them."""

import os
import posixpath
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from figureground.core.errors import InputError
from figureground.core.folders import refuse_incomplete
from figureground.data.example import Example, Record, UnreadableExample
from figureground.data.masks import alpha_mask, read_mask, with_mask
from figureground.data.pictures import as_rgb, image_names, open_picture, upright


@dataclass(frozen=True)
class Files:
    """Reads a record from the image and mask files listed under its name."""

    images: Mapping[str, str]
    masks: Mapping[str, str]

    def __call__(self, record: Record) -> Example:
        image, mask = self.images[record.name], self.masks.get(record.name)
        picture = upright(*open_picture(image))
        example = Example(as_rgb(picture), None, record.label)
        if mask is None or not os.path.lexists(mask):
            return example
        if os.path.realpath(mask) != os.path.realpath(image):
            return with_mask(example, read_mask(Path(mask)))
        if (opaque := alpha_mask(picture)) is None:
            raise UnreadableExample("it is given as its own mask, but has no transparency")
        return replace(example, mask=opaque)

    def sources(self, record: Record) -> list[Path | bytes]:
        image, mask = self.images[record.name], self.masks.get(record.name)
        if mask is None:
            return [Path(image)]
        own = os.path.lexists(mask) and os.path.realpath(mask) == os.path.realpath(image)
        return [Path(image), Path(mask), b"own alpha" if own else b"file"]


def match_masks(names: Sequence[str], folder: Path) -> dict[str, str]:
    """The mask file of each named image that has one.

    The folder may leave out leading parts of the names, as long as the rest tells them apart.
    """
    if not folder.is_dir():
        raise InputError(f"The mask folder {folder} does not exist. Check --masks.")
    refuse_incomplete(folder)
    available: dict[str, list[str]] = {}
    for mask in image_names(folder):
        available.setdefault(stem_of(printable(mask)), []).append(mask)
    stems = {name: stem_of(name) for name in names}
    sharing, parts = Counter(stems.values()), {stem: stem.split("/") for stem in stems.values()}
    best: dict[str, list[str]] = {}
    for dropped in range(max(map(len, parts.values()), default=0)):
        keys = {"/".join(path[dropped:] or path[-1:]): stem for stem, path in parts.items()}
        if len(keys) < len(parts) or len(best) == len(parts):
            break
        found = {stem: available[key] for key, stem in keys.items() if key in available}
        best = max(best, found, key=len)
    masks = {}
    for name, stem in stems.items():
        options = best.get(stem, [])
        if sharing[stem] > 1:  # a.jpg and a.png are two images, and a mask cannot serve both
            options = [mask for mask in options if mask.endswith(file_name(name))]
        if options:
            masks[name] = f"{folder}/{min(options, key=lambda mask: mask[-4:].lower() != '.png')}"
    if names and not masks:
        held = f"It holds {next(iter(available.values()))[0]}" if available else "It is empty"
        raise InputError(
            f"No mask in {folder} matches an image. For {names[0]} it should hold "
            f"{folder / stems[names[0]]}.png. {held}. Give --masks the folder that mirrors the "
            "images' folders and names."
        )
    return masks


def stem_of(name: str) -> str:
    """A relative path without its extension, or the folders that only say what kind it is."""
    *folders, stem = posixpath.splitext(name)[0].split("/")
    return "/".join([*(part for part in folders if part.lower() not in ("images", "..")), stem])


def file_name(name: str) -> str:
    """The file in a record's name, without its folders or the `#number` of an instance."""
    file, _, instance = posixpath.basename(name).rpartition("#")
    return file if file and "." not in instance else posixpath.basename(name)


def printable(name: str) -> str:
    """A file name that can be written as UTF-8, whatever bytes the file system holds."""
    return name.encode(errors="backslashreplace").decode()


def display_name(path: Path) -> str:
    return printable("/".join(Path(os.path.abspath(path)).parts[1:][-2:]))  # noqa: PTH100


def clean_path(file: str) -> str:
    return posixpath.normpath(file.replace("\\", "/"))


def shown_path(file: str, folder: Path) -> str:
    """A path written in a file in `folder`, as a report may show it: never absolute."""
    file = printable(clean_path(file))
    if not file.startswith("/") and file[1:3] != ":/":
        return file
    inside = f"{folder.absolute().as_posix()}/"
    if file.startswith(inside):
        return file.removeprefix(inside)
    return "/".join(PureWindowsPath(file).parts[1:][-2:])
