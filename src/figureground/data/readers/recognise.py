"""Telling from a file or folder which annotation format it is in."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from figureground.core.documents import read_xml
from figureground.core.errors import InputError, some_of
from figureground.data.names import SPLITS, split_name, subset_name
from figureground.data.pictures import folder_contents, image_names
from figureground.data.readers import labelme, roboflow, voc, yolo
from figureground.data.readers.annotations import Annotated, merged
from figureground.data.readers.coco import open_coco
from figureground.data.readers.cvat import open_cvat
from figureground.data.readers.locating import PhotographsNotFound, files_in, parent_of, subfolder

SUFFIXES = (".json", ".xml", ".yaml", ".yml")
GLANCE = 2**16
COCO = re.compile(rb'"(images|annotations|categories)"\s*:\s*\[\s*[{\]]')
CVAT, VOC = re.compile(rb"<(\w+:)?annotations[\s>]"), re.compile(rb"<(\w+:)?annotation[\s>]")
ANNOTATION_FOLDERS = ("annotations", "labels", "ann")


class Found(NamedTuple):
    format: str
    open: Callable[[], Annotated]


def open_file(path: Path) -> Annotated:
    """A file with one of SUFFIXES, or one of Roboflow's tables of boxes or mask values."""
    suffix = path.suffix.lower()
    if suffix == ".json":
        is_labelme = _shows(path, labelme.SIGNATURE) and not _shows(path, COCO)
        return labelme.open_labelme([path], path.parent) if is_labelme else open_coco(path)
    if suffix == ".csv":
        return (roboflow.open_boxes if path.name == roboflow.BOXES else roboflow.open_masks)(path)
    if suffix != ".xml":
        return yolo.open_yolo(path)
    document = read_xml(path)
    if document.tag == "annotations":
        return open_cvat(path, document)
    if document.tag == "annotation":
        return voc.open_voc(_voc_root(path.parent), [path], alone=True)
    raise InputError(f"{path} is neither CVAT's nor PASCAL VOC's XML. Export it in one of those.")


def find_annotations(root: Path) -> Found | None:
    """Looks only at names, and at the two ends of a few files."""
    if found := _in_folder(root):
        return found
    folders, images = folder_contents(root)
    splits = [name for name in folders if name.lower() in SPLITS]
    if parts := [(split_name(n), found) for n in splits if (found := _in_folder(root / n))]:
        return Found(parts[0][1].format, lambda: merged(root, [(s, f.open()) for s, f in parts]))
    if len(folders) == 1 and not images and not (root / folders[0]).is_symlink():
        inner = root / folders[0]  # as VOCdevkit, or an unpacked archive; not one class's folder
        return None if folder_contents(inner)[1] else find_annotations(inner)
    return None


def _in_folder(root: Path) -> Found | None:
    if descriptions := _descriptions(root):
        return Found("YOLO", lambda: yolo.open_yolo(_only(root, descriptions)))
    for name in roboflow.BOXES, roboflow.CLASSES:
        if os.path.isfile(table := root / name):  # noqa: PTH113 (Path.is_file may raise)
            return Found("Roboflow", lambda: open_file(table))
    inner = subfolder(root, *ANNOTATION_FOLDERS)
    if subfolder(root, "SegmentationClass"):
        documents = files_in(inner, ".xml") if inner else []
        return Found("PASCAL VOC", lambda: voc.open_voc(root, documents))
    for folder in filter(None, (root, inner)):
        if found := _in_files(root, folder):
            return found
    if _has_yolo_labels(root):
        above = next(iter(_descriptions(parent_of(root))), None)
        return Found("YOLO", lambda: yolo.open_yolo_folder(root, above))
    return None


def _in_files(root: Path, folder: Path) -> Found | None:
    jsons, xmls = files_in(folder, ".json"), files_in(folder, ".xml")
    if drawn := [file for file in jsons if _shows(file, labelme.SIGNATURE)]:
        return Found("labelme", lambda: labelme.open_labelme(drawn, root))
    if listings := [file for file in jsons if _shows(file, COCO)]:
        return Found("COCO", lambda: _open_cocos(root, listings))
    if documents := [file for file in xmls if _shows(file, VOC)]:
        return Found("PASCAL VOC", lambda: voc.open_voc(_voc_root(folder), documents))
    if exports := [file for file in xmls if _shows(file, CVAT)]:
        return Found("CVAT", lambda: open_file(_only(root, exports)))
    return None


def _voc_root(folder: Path) -> Path:
    return parent_of(folder) if folder.absolute().name.lower() in ANNOTATION_FOLDERS else folder


def _open_cocos(root: Path, files: list[Path]) -> Annotated:
    """Several files are read together if each is named after a split."""
    instances = [file for file in files if file.name.startswith("instances_")]
    words = {file: re.split(r"[-_. ]", file.stem) for file in instances or files}
    splits = {
        file: next((s for s in map(subset_name, parts) if s in SPLITS.values()), None)
        for file, parts in words.items()
    }
    if len(splits) == 1 or None in splits.values() or len({*splits.values()}) < len(splits):
        return open_coco(_only(root, list(splits)))
    parts, absent = [], []
    for file, split in splits.items():
        try:
            parts.append((split, open_coco(file)))
        except PhotographsNotFound:
            absent.append(file.name)
            if len(absent) == len(splits):
                raise
    whole = merged(root, parts)
    notes = [f"The photographs of {some_of(absent)} were not found."] * bool(absent)
    return replace(whole, notes=notes)


def _descriptions(folder: Path) -> list[Path]:
    try:
        files = [file for file in files_in(folder, ".yaml", ".yml") if _shows(file, yolo.SIGNATURE)]
    except InputError:
        return []
    return [file for file in files if file.stem.lower() == "data"] or files


def _has_yolo_labels(root: Path) -> bool:
    folders, images = folder_contents(root)
    if any(map(yolo.DARKNET_SPLIT.fullmatch, folders)):
        return True
    if (folder := subfolder(root, "images")) and subfolder(root, "labels"):
        return any(yolo.label_file(f"{folder.absolute()}/{name}") for name in image_names(folder))
    return any(yolo.label_file(f"{root.absolute()}/{name}") for name in images)


def _only(root: Path, files: list[Path]) -> Path:
    if len(files) > 1:
        names = some_of(file.relative_to(root) for file in files)
        raise InputError(f"{root} holds several sets of annotations: {names}. Give one as DATA.")
    return files[0]


def _shows(path: Path, signature: re.Pattern[bytes]) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113 (and a pipe would block)
        return False
    try:
        with path.open("rb") as file:
            ends = file.read(GLANCE)
            file.seek(max(file.tell(), file.seek(0, os.SEEK_END) - GLANCE))
            ends += file.read(GLANCE)
    except OSError:
        return False
    # An empty file is a failed export, which its reader should name. Zeros are UTF-16's.
    return not ends or signature.search(ends.replace(b"\0", b"")) is not None
