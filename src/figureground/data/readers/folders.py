"""Class folders, alone or inside `images/` and split folders."""

from dataclasses import dataclass, field
from pathlib import Path

from figureground.core.errors import InputError, some_of
from figureground.data.example import Data, Record, Skipped
from figureground.data.files import Files, display_name, match_masks, printable
from figureground.data.names import SPLITS, split_name
from figureground.data.pictures import folder_contents, image_names


@dataclass
class _Layout:
    """What a folder holds. Paths are relative to it, and those of folders end in a slash."""

    class_folders: list[tuple[str, str, str | None]] = field(default_factory=list)  # path, split
    mask_folders: dict[str, str] = field(default_factory=dict)  # by the folder that holds it
    loose_images: list[str] = field(default_factory=list)
    unread_folders: list[str] = field(default_factory=list)


def read_folders(root: Path, find_masks: bool = True) -> Data:
    layout = _Layout()
    _survey(root, "", None, layout)
    classes = sorted({name for _, name, _ in layout.class_folders})
    label_of = {name: label for label, name in enumerate(classes)}
    records, images = [], {}
    for folder, class_name, split in layout.class_folders:
        for file in sorted(image_names(root / folder)):
            name = printable(folder + file)
            records.append(Record(name, label_of[class_name], split=split))
            images[name] = f"{root}/{folder}{file}"
    if not records:
        raise InputError(_nothing_found(root, layout))
    masks = {}
    for parent, folder in layout.mask_folders.items() if find_masks else ():
        prefix = printable(parent)
        names = [name.removeprefix(prefix) for name in images if name.startswith(prefix)]
        if any(image_names(root / folder)):
            matched = match_masks(names, root / folder)
            masks.update({prefix + name: mask for name, mask in matched.items()})
    unread = layout.unread_folders
    return Data(
        name=display_name(root),
        classes=[printable(name) for name in classes],
        records=records,
        read=Files(images, masks),
        has_masks=bool(masks),
        skipped=[Skipped(printable(f), "it is in no class folder") for f in layout.loose_images],
        notes=[f"Not read, being outside the class folders: {some_of(unread)}."] if unread else [],
    )


def survey(root: Path) -> tuple[set[str], int]:
    """The classes that `read_folders` would find, and how many images lie outside them."""
    layout = _Layout()
    _survey(root, "", None, layout)
    return {name for _, name, _ in layout.class_folders}, len(layout.loose_images)


def _survey(root: Path, here: str, split: str | None, layout: _Layout) -> None:
    folders, images = folder_contents(root / here)
    by_role = {name.lower(): name for name in folders}
    splits = [] if split else _split_folders(root / here, folders)
    inner: dict[str, str | None]
    if splits:
        inner = {name: split_name(name) for name in splits}
    elif "images" in by_role:
        inner = {by_role["images"]: split}
    else:
        layout.class_folders += [(f"{here}{name}/", name, split) for name in folders]
        layout.loose_images += [here + name for name in images]
        return
    for name in folders:
        if name in inner:
            _survey(root, f"{here}{name}/", inner[name], layout)
        elif name.lower() == "masks":
            layout.mask_folders[here] = f"{here}{name}/"
        else:
            layout.unread_folders.append(f"{here}{name}/")


def _split_folders(parent: Path, folders: list[str]) -> list[str]:
    """The folders that are splits. A `train` beside `bus` and `car` is a class."""
    named = [name for name in folders if name.lower() in SPLITS]
    alone = all(name.lower() in (*SPLITS, "masks") for name in folders)
    if (alone or len(named) > 1) and any(folder_contents(parent / name)[0] for name in named):
        return named
    return named if alone and len(named) > 1 else []


def _nothing_found(root: Path, layout: _Layout) -> str:
    patterns = ("*.json", "*.csv", "*.xml", "*.yaml", "annotations/*.json")
    listings = [path for pattern in patterns for path in sorted(root.glob(pattern))]
    found = "images, but none in a class folder" if layout.loose_images else "no images"
    hint = f", such as {listings[0]}" if listings else ""
    return (
        f"{root} holds {found}. Put each class's images in a folder named after it "
        f"({root / 'CLASS' / 'photo.jpg'}), or give a CSV or annotation file{hint}."
    )
