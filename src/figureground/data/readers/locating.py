"""Finding the photographs that annotation files speak of."""

import os
import posixpath
from pathlib import Path

from figureground.core.errors import InputError
from figureground.data.example import Skipped
from figureground.data.files import clean_path, printable
from figureground.data.pictures import folder_contents
from figureground.data.readers.annotations import Photograph

IMAGE_FOLDERS = ("JPEGImages", "images", "img")
PROBED_FILES = 1000


class PhotographsNotFound(InputError):
    """None of an annotation file's photographs is near it."""


def locate(path: Path, photographs: list[Photograph], split: str) -> None:
    """Set each one's path, in whichever usual folder near the file has most of them."""
    if not photographs:
        raise PhotographsNotFound(f"{path} lists no images. Export it again.")
    folder = _images_folder(path, photographs, split)
    for photograph in photographs:
        photograph.path = f"{folder}/{photograph.name}"
        if "/" in photograph.name and not os.path.lexists(photograph.path):
            photograph.path = f"{folder}/{posixpath.basename(photograph.name)}"


def _images_folder(path: Path, photographs: list[Photograph], split: str) -> Path:
    here, above = path.parent, parent_of(path.parent)
    near = [f"images/{split}", split, "images", ".", "data", "JPEGImages"]
    candidates = [base / name for base in (here, above) for name in near]
    names = [photo.name for photo in photographs[:: len(photographs) // PROBED_FILES + 1]]
    folders = [folder for folder in candidates if os.path.isdir(folder)]  # noqa: PTH112
    for spelling in names, [posixpath.basename(name) for name in names]:
        found = [
            sum(os.path.lexists(f"{folder}/{name}") for name in spelling) for folder in folders
        ]
        if any(found):
            return folders[found.index(max(found))]
    raise PhotographsNotFound(
        f"The photographs of {path}, such as {names[0]}, were not found. "
        f"Put them in {here / 'images'}, or make that a link to their folder."
    )


def parent_of(folder: Path) -> Path:
    """Also of `.` and `..`."""
    return Path(os.path.normpath(folder / ".."))


class ImageFinder:
    """Finds the photograph of an annotation file that describes just one."""

    def __init__(self, annotations: Path) -> None:
        beside = [subfolder(base, *IMAGE_FOLDERS) for base in (annotations, parent_of(annotations))]
        self._folders = [annotations, *filter(None, beside)]
        self._by_stem: dict[str, list[str]] = {}
        for folder in self._folders:
            for name in folder_contents(folder)[1]:
                self._by_stem.setdefault(posixpath.splitext(name)[0], []).append(f"{folder}/{name}")

    def find(self, stem: str, named: str = "") -> str | None:
        """The file's own stem comes first: the name inside it goes stale when both are renamed."""
        named = clean_path(named.strip())
        file = posixpath.basename(named)
        if options := self._by_stem.get(stem):
            return next((path for path in options if path.endswith(f"/{file}")), options[0])
        places = [folder / name for name in (named, file) for folder in self._folders]
        images = (path for path in places if path.suffix.lower() not in (".json", ".xml"))
        return next((str(path) for path in images if os.path.isfile(path)), None)  # noqa: PTH113


def subfolder(parent: Path, *names: str) -> Path | None:
    """The first of these folders that exists, in any letter case."""
    try:
        folders, _ = folder_contents(parent)
    except InputError:
        return None
    found = {folder.lower(): parent / folder for folder in folders}
    return next((found[name.lower()] for name in names if name.lower() in found), None)


def in_any_case(root: Path, path: str) -> Path | None:
    """The folder that a relative path written on Windows means."""
    found: Path | None = root
    for name in path.split("/"):
        found = found and subfolder(found, name)
    return found


def files_in(folder: Path, *suffixes: str) -> list[Path]:
    """Sorted, and without hidden files such as macOS's `._a.xml`."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 (a Path an entry is slow)
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}. Check the path.") from error
    return [folder / n for n in sorted(names) if n[0] != "." and n.lower().endswith(suffixes)]


def no_photograph(file: Path) -> Skipped:
    return Skipped(printable(file.name), "its photograph was not found")
