"""A Hugging Face `Dataset` or `DatasetDict`, read by its features."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from figureground.core.errors import InputError, some_of
from figureground.data.example import Data, Record, Skipped
from figureground.data.files import printable
from figureground.data.names import split_name
from figureground.data.readers.items import unpack
from figureground.data.readers.live import Items, number_labels, read_items

IMAGES = ("image", "img")
MASKS = ("mask", "segmentation", "segmentation_mask", "annotation", "trimap")
LABELS = ("label", "labels", "fine_label", "class")
OPTIONAL = ("group", "background", "attribute", "environment", "split")
UNLABELLED = (None, -1)
UNTRANSFORMED = "The data set's transform is not applied: the model's own preprocessing is."


def is_hugging_face(dataset: object) -> bool:
    """Without importing `datasets`, which whoever made one has."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(dataset).__mro__}
    return bool(kinds & {("datasets", "Dataset"), ("datasets", "DatasetDict")})


def read_hugging_face(dataset: Any) -> Data:
    parts = dict(dataset) if isinstance(dataset, Mapping) else {"": dataset}
    if not any(map(len, parts.values())):
        raise InputError("The data set is empty. Give one that has rows.")
    first = next(iter(parts.values()))
    label = _column(first.features, LABELS, "ClassLabel")
    names = getattr(first.features.get(label), "names", None)
    classes = names and [printable(name) for name in names]
    mask = next((name for name in MASKS if _kind(first.features.get(name)) == "Image"), None)
    pictures = {name: kind for name, kind in first.features.items() if name != mask}
    image = _column(pictures, IMAGES, "Image")
    transformed = first.format["type"] == "custom"
    if len(parts) == 1 and (_kind(pictures.get(image)) != "Image" or transformed):
        try:
            unpack(first[0])
        except InputError:
            pass
        else:  # arrays, or a transform that gives what any torch data set would
            return read_items(first, [f"item {row}" for row in range(len(first))], classes)
    if image is None or label is None:
        raise InputError(
            f"The data set has the columns {some_of(first.features, 20)}. It needs one 'image' and "
            "one 'label', and may have a 'mask': use its rename_column."
        )
    data = _by_columns(parts, image, label, mask, classes)
    return replace(data, notes=[UNTRANSFORMED] * transformed)


def _kind(feature: object) -> str:
    return type(feature).__name__


def _column(features: Mapping[str, Any], names: tuple[str, ...], kind: str) -> Any:
    """The column with a usual name, or else the only one of that kind of feature."""
    alike = [name for name, feature in features.items() if _kind(feature) == kind]
    named = (name for name in names if name in features)
    return next(named, alike[0] if len(alike) == 1 else None)


def _by_columns(
    parts: dict[str, Any], image: str, label: str, mask: str | None, classes: list[str] | None
) -> Data:
    from datasets import Image

    records, labels, skipped, rows = [], [], [], {}
    pictures = {"image": image, **({"mask": mask} if mask else {})}
    for split, part in parts.items():
        if missing := [name for name in (label, *pictures.values()) if name not in part.features]:
            raise InputError(f"The split {split!r} has no column {some_of(missing)}. Leave it out.")
        part = part.with_format(None)
        present = [name for name in OPTIONAL if name in part.features and name != label]
        present = [
            name for name in present if _kind(part.features[name]) in ("Value", "ClassLabel")
        ]
        columns = part.select_columns([label, *present])[:]
        decoded = part.select_columns(list(pictures.values()))
        for name, feature in decoded.features.items():
            if _kind(feature) == "Image" and not feature.decode:
                decoded = decoded.cast_column(name, Image())
        for row, value in enumerate(columns[label]):
            name = f"{split}/item {row}" if split else f"item {row}"
            if value in UNLABELLED:
                skipped.append(Skipped(name, "it has no label"))
                continue
            cells = {key: _text(part.features[key], columns[key][row]) for key in present}
            cells["split"] = split_name(split or cells.get("split") or "") or None
            records.append(Record(name, 0, **cells))
            labels.append(value)
            rows[name] = decoded, row
    if not records:
        raise InputError(f"No row of the data set has a label in its column {label!r}.")
    classes, numbers = number_labels(labels, classes)
    records = [replace(record, label=n) for record, n in zip(records, numbers, strict=True)]
    places = {name: place for place, name in enumerate(rows)}
    read = Items(_Rows(list(rows.values()), pictures), places, white=255)
    name = next(iter(parts.values())).info.dataset_name or "Dataset"
    return Data(printable(name), classes, records, read, mask is not None, skipped, numbered=True)


def _text(feature: Any, value: object) -> str | None:
    if value in UNLABELLED or value == "":
        return None
    return printable(feature.names[value] if _kind(feature) == "ClassLabel" else str(value))


@dataclass(frozen=True)
class _Rows:
    rows: list[tuple[Any, int]]
    pictures: dict[str, str]  # the column of the image and of the mask

    def __getitem__(self, place: int) -> dict[str, Any]:
        part, row = self.rows[place]
        cells = part[row]
        if cells[self.pictures["image"]] is None:
            raise ValueError("it has no image")
        return {"label": 0} | {ours: cells[theirs] for ours, theirs in self.pictures.items()}
