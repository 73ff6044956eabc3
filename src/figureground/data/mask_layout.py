"""Where each example's mask lies in a folder, so that `--masks` finds it again."""

import hashlib
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from figureground.core.errors import InputError
from figureground.data.example import Data, Example, Record
from figureground.data.files import Files, file_name, match_masks, stem_of
from figureground.data.fingerprints import Sources, sources_of
from figureground.data.masks import decode_mask, fit_mask, read_mask

LONGEST_NAME = 255  # bytes, on most file systems


def _tagged(text: str, unique: str) -> str:
    tag = hashlib.sha256(ascii(unique).encode()).hexdigest()[:10]
    return re.sub(r"[^\w-]+", "_", text)[:48] + f"-{tag}"


def _safe(part: str) -> str:
    """One name that stays in its folder, and is not hidden."""
    plain = part[:1] not in ("", ".") and "\0" not in part and Path(part).name == part
    return part if plain and len(part.encode()) <= LONGEST_NAME else _tagged(part, part)


def _mirrored(data: Data, images: Files) -> dict[str, str]:
    stems = Counter(stem_of(record.name) for record in data.records)
    paths = {}
    for record in data.records:
        stem = stem_of(record.name)
        *folders, last = stem.split("/")
        # Beside a.png, the reader knows the mask of a.jpg only by that very name.
        file = file_name(record.name) if stems[stem] > 1 else f"{last}.png"
        safe = _safe(file)
        paths[record.name] = posixpath.join(*map(_safe, folders), safe + ".png" * (safe != file))
    return _told_apart(paths, images.images.__getitem__)


def _by_class(data: Data) -> dict[str, str]:
    paths = {}
    for record in data.records:
        file = file_name(record.name)
        instance = posixpath.basename(record.name).removeprefix(file).replace("#", "-")
        stem = _safe(posixpath.splitext(file)[0] + instance + ".png").removesuffix(".png")
        paths[record.name] = f"{_safe(data.classes[record.label])}/{stem}.png"
    return _told_apart(paths, str)


def _told_apart(paths: dict[str, str], source: Callable[[str], str]) -> dict[str, str]:
    sources = defaultdict(set)
    for name, path in paths.items():
        sources[path].add(source(name))
    for name, path in paths.items():
        if len(sources[path]) > 1:
            folder, file = posixpath.split(path)
            paths[name] = posixpath.join(
                folder, _tagged(posixpath.splitext(file)[0], name) + ".png"
            )
    return paths


def mask_paths(data: Data) -> dict[str, str]:
    """By record name: a mirror of the image files, or `<class>/<name>.png` where there are none."""
    return _mirrored(data, data.read) if isinstance(data.read, Files) else _by_class(data)


@dataclass(frozen=True)
class _Listed:
    source: Callable[[Record], Example]
    files: dict[str, Path]

    def sources(self, record: Record) -> Sources | None:
        inner = sources_of(self.source, record)
        return None if inner is None else [*inner, b"listed", self.files.get(record.name, b"")]

    def __call__(self, record: Record) -> Example:
        example = self.source(record)
        if record.name not in self.files:
            return replace(example, mask=None)
        mask, _ = decode_mask(read_mask(self.files[record.name]))
        return replace(example, mask=fit_mask(mask, example.image.size))


def with_mask_folder(data: Data, folder: Path) -> Data:
    """The data with its masks from a folder that mirrors its images, or that `masks` wrote."""
    if isinstance(data.read, Files):
        masks = match_masks([record.name for record in data.records], folder)
        return replace(data, read=Files(data.read.images, masks), has_masks=True)
    paths = {name: folder / path for name, path in mask_paths(data).items()}
    files = {name: path for name, path in paths.items() if path.is_file()}
    if not files:
        raise InputError(
            f"No mask in {folder} matches {data.name}; the first would be "
            f"{next(iter(paths.values()))}. Its examples are not one image file each, so give "
            "--masks a folder that `figureground masks` wrote for it, or leave --masks out."
        )
    return replace(data, read=_Listed(data.read, files), has_masks=True)
