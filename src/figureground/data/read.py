"""Any DATA path or live object, as `Data`."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from figureground.core.errors import InputError, some_of
from figureground.core.tables import MissingColumns
from figureground.data.example import Data
from figureground.data.files import display_name, file_name, with_mask_folder
from figureground.data.folders import read_folders
from figureground.data.table import read_csv

FORMS = "Give a folder with a subfolder a class, a .csv file or a COCO .json file."


def read_data(
    source: object,
    *,
    masks: str | os.PathLike[str] | None = None,
    group_by: str | None = None,
    exclude: Iterable[str] | None = (),
) -> Data:
    """Open class folders, a CSV file, COCO JSON, a torch `Dataset` or existing `Data`.

    `masks` is a folder that mirrors the images. `group_by` is a regular expression that reads
    each example's group from its file name. Classes named in `exclude` lose their examples but
    stay in `.classes`, so that labels keep their numbers.
    """
    if isinstance(source, Data):
        data = source
    elif isinstance(source, str | os.PathLike):
        data = _read_path(Path(source).expanduser(), find_masks=masks is None)
    else:
        from figureground.data.live import read_dataset

        data = read_dataset(source, wants_files=masks is not None)
    if masks is not None:
        data = with_mask_folder(data, Path(masks).expanduser())
    if exclude:
        data = _without(data, [exclude] if isinstance(exclude, str) else list(map(str, exclude)))
    return data if group_by is None else _grouped(data, group_by)


def _read_path(path: Path, find_masks: bool) -> Data:
    try:
        path.stat()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {FORMS}") from error
    if path.is_dir():
        return _read_folder(path, find_masks)
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return read_csv(path, find_masks)
    if path.suffix.lower() == ".json":
        from figureground.data.instances import read_coco

        return read_coco(path)
    raise InputError(f"{path} is not a kind of data that can be read. {FORMS}")


def _read_folder(folder: Path, find_masks: bool) -> Data:
    listing = folder / "metadata.csv"
    if not os.path.isfile(listing):  # noqa: PTH113 (Path.is_file raises without permission)
        return read_folders(folder, find_masks)
    try:
        data = read_csv(listing, find_masks)
    except MissingColumns as complaint:
        try:
            data = read_folders(folder, find_masks)
        except InputError:
            raise complaint from None
        note = "metadata.csv has no path and label columns, so the folders give the classes."
        return replace(data, notes=[*data.notes, note])
    if find_masks and not data.has_masks and (folder / "masks").is_dir():
        data = with_mask_folder(data, folder / "masks")
    return replace(data, name=display_name(folder))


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
