"""Any DATA path or live object, as `Data`."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from figureground.core.errors import InputError, some_of
from figureground.core.files import AnyPath
from figureground.core.folders import refuse_incomplete
from figureground.core.tables import MissingColumns
from figureground.data.example import Data
from figureground.data.files import display_name, file_name
from figureground.data.mask_layout import with_mask_folder
from figureground.data.names import SPLITS
from figureground.data.readers import recognise, roboflow
from figureground.data.readers.compositional import find_pair_lists, read_compositional
from figureground.data.readers.folders import read_folders, survey
from figureground.data.readers.instances import instances_of
from figureground.data.readers.table import read_csv

FORMS = (
    "Give a folder with a subfolder a class, a CSV file, or the unpacked folder or file of COCO, "
    "PASCAL VOC, YOLO, labelme, CVAT or Roboflow annotations."
)
NOT_A_CLASS = re.compile(
    r"jpegimages|segmentationclass|ann(otations)?|labels|default|obj_.+_data|(train|val|test)\d{4}",
    re.IGNORECASE,
)


def read_data(
    source: object,
    *,
    masks: AnyPath | None = None,
    group_by: str | None = None,
    exclude: Iterable[str] | None = (),
    as_prompts: bool = False,
) -> Data:
    """Open a folder or file in any known format, a torch or Hugging Face data set, or `Data`.

    `masks` is a folder that mirrors the images. `group_by` is a regular expression that reads
    each example's group from its file name. Classes named in `exclude` lose their examples but
    stay in `.classes`, so that labels keep their numbers. `as_prompts` says that masks will be
    made afterwards, so objects that have only a box are examples too.
    """
    remasked = as_prompts or masks is not None
    if isinstance(source, Data):
        data = source
    elif isinstance(source, str | os.PathLike):
        data = _read_path(Path(source).expanduser(), find_masks=masks is None, with_boxes=remasked)
    else:
        data = _read_object(source, wants_files=remasked)
    if masks is not None:
        data = with_mask_folder(data, Path(masks).expanduser())
    if exclude:
        data = _without(data, [exclude] if isinstance(exclude, str) else list(map(str, exclude)))
    return data if group_by is None else _grouped(data, group_by)


def _read_object(source: object, wants_files: bool) -> Data:
    from figureground.data.readers.hugging_face import is_hugging_face, read_hugging_face
    from figureground.data.readers.live import read_dataset

    if is_hugging_face(source):
        return read_hugging_face(source)
    return read_dataset(source, wants_files)


def _read_path(path: Path, find_masks: bool, with_boxes: bool) -> Data:
    try:
        path.stat()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {FORMS}") from error
    refuse_incomplete(path)
    if tables := roboflow.class_tables(path):
        return roboflow.read_classes(path, tables)
    if path.is_dir():
        return _read_folder(path, find_masks, with_boxes)
    if path.suffix.lower() in recognise.SUFFIXES or path.name in (roboflow.BOXES, roboflow.CLASSES):
        return instances_of(recognise.open_file(path), path, with_boxes)
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return read_csv(path, find_masks)
    raise InputError(f"{path} is not a kind of data that can be read. {FORMS}")


def _read_folder(folder: Path, find_masks: bool, with_boxes: bool) -> Data:
    if lists := find_pair_lists(folder):
        return read_compositional(lists)
    listing = folder / "metadata.csv"
    if not os.path.isfile(listing):  # noqa: PTH113 (Path.is_file raises without permission)
        return _read_layout(folder, find_masks, with_boxes)
    try:
        data = read_csv(listing, find_masks)
    except MissingColumns as complaint:
        try:
            data = _read_layout(folder, find_masks, with_boxes)
        except InputError:
            raise complaint from None
        note = "metadata.csv has no path and label columns, so the folders give the classes."
        return replace(data, notes=[*data.notes, note])
    if find_masks and not data.has_masks and (folder / "masks").is_dir():
        data = with_mask_folder(data, folder / "masks")
    return replace(data, name=display_name(folder))


def _read_layout(folder: Path, find_masks: bool, with_boxes: bool) -> Data:
    if (found := recognise.find_annotations(folder)) is None:
        return read_folders(folder, find_masks)
    if not _has_class_folders(folder):
        return instances_of(found.open(), folder, with_boxes)
    data = read_folders(folder, find_masks)
    note = f"The folders give the classes. To use the {found.format} annotations, give their file."
    return replace(data, notes=[*data.notes, note])


def _has_class_folders(folder: Path) -> bool:
    """Whether its subfolders are classes, and not the parts of an annotation format."""
    names, loose_images = survey(folder)
    several_splits = len({name.lower() for name in names} & SPLITS.keys()) > 1
    structural = several_splits or any(map(NOT_A_CLASS.fullmatch, names))
    return len(names) > max(1, loose_images) and not structural


def _without(data: Data, names: list[str]) -> Data:
    if unknown := [name for name in names if name not in data.classes]:
        raise InputError(
            f"--exclude names {some_of(unknown)}, which {data.name} has no class of. "
            f"Its classes are {some_of(data.classes, 20)}."
        )
    labels = {label for label, name in enumerate(data.classes) if name in names}
    kept = data.keeping(record for record in data.records if record.label not in labels)
    if not kept:
        raise InputError(f"--exclude leaves no example of {data.name}. Exclude fewer classes.")
    return replace(kept, notes=[*data.notes, f"Excluded classes: {some_of(names, 20)}."])


def _grouped(data: Data, expression: str) -> Data:
    """Equal text is one group even across classes: a patient may have images in several."""
    try:
        pattern = re.compile(expression)
    except re.error as error:
        raise InputError(
            f"--group-by '{expression}' is not a regular expression: {error}."
        ) from error
    records = []
    for record in data.records:
        file = file_name(record.name)
        match = pattern.search(file)
        group = match and match[1 if pattern.groups else 0]
        if not group:
            raise InputError(
                f"--group-by '{expression}' finds no group in the file name {file!r}. It must "
                "match every name: '^([^_]+)_' takes the text before the first underscore."
            )
        records.append(replace(record, group=group))
    return data.keeping(records)
