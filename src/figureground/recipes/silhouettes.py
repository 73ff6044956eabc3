"""Banks of silhouettes: Caltech's, MNIST, a folder of masks, or built-in families."""

import gzip
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from figureground.core.errors import InputError, cause_of, some_of
from figureground.data.example import Skipped, UnreadableExample
from figureground.data.masks import decode_mask, read_mask
from figureground.data.pictures import folder_contents, image_names
from figureground.imaging.draw import USUAL_SCENES, draw_objects
from figureground.imaging.draw.families import FAMILIES, draw_family
from figureground.imaging.paste import to_bytes
from figureground.recipes.material import parts_in_order
from figureground.recipes.pairing import PARTS

SIDE, LONGER_SIDE = 40, 28  # of a normalised silhouette's frame, and of the shape within it
IN_BOX, IN_MASK = 100, 150  # grey levels above which a pixel counts
DRAWN_PER_CLASS = 100
FIRST_OF_CALTECH = "airplanes"
FORMS = "Give Caltech's silhouettes (.mat or .npz), MNIST's folder, or a folder of masks a class."


@dataclass(frozen=True, eq=False, repr=False)
class Bank:
    name: str
    classes: list[str]
    masks: np.ndarray  # bool N×m×m
    labels: np.ndarray
    parts: np.ndarray  # "train", "val" or "test"
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def is_caltech(self) -> bool:
        return len(self.classes) == 101 and self.classes[0].lower().startswith(FIRST_OF_CALTECH)

    def only(self, labels: Iterable[int], names: Sequence[str] | None = None) -> "Bank":
        """These classes, numbered in this order."""
        members = {label: np.flatnonzero(self.labels == label) for label in labels}
        rows = np.concatenate(list(members.values()))
        return replace(
            self,
            classes=list(names or (self.classes[label] for label in members)),
            masks=self.masks[rows],
            labels=np.repeat(np.arange(len(members)), list(map(len, members.values()))),
            parts=self.parts[rows],
        )


def normalised(grey: np.ndarray) -> np.ndarray:
    """The mask of a grey silhouette, cropped, resized to 28 pixels and centred in 40."""
    frame = Image.new("L", (SIDE, SIDE))
    if box := Image.fromarray(grey > IN_BOX).getbbox():
        shape = Image.fromarray(grey).crop(box)
        width, height = (max(1, round(side * LONGER_SIDE / max(shape.size))) for side in shape.size)
        shape = shape.resize((width, height), Image.Resampling.BICUBIC)
        frame.paste(shape, ((SIDE - width) // 2, (SIDE - height) // 2))
    return np.asarray(frame) > IN_MASK


def _all_normalised(greys: Iterable[np.ndarray]) -> np.ndarray:
    return np.stack([normalised(grey) for grey in greys])


def _drawn(name: str, classes: Iterable[str], masks: Iterable[Any]) -> Bank:
    classes = list(classes)
    labels = np.repeat(np.arange(len(classes)), DRAWN_PER_CLASS)
    greys = (grey for batch in masks for grey in to_bytes(batch[:, 0]).numpy())
    return Bank(name, classes, _all_normalised(greys), labels, parts_in_order(labels))


@cache
def drawn_families() -> Bank:
    """Fifty abstract classes, for a source."""
    masks = (draw_family(name, DRAWN_PER_CLASS, SIDE) for name in FAMILIES)
    return _drawn("built-in families", FAMILIES, masks)


@cache
def drawn_things() -> Bank:
    """Ten classes that are none of those, for a target."""
    masks = (
        mask for name in USUAL_SCENES for _, mask in draw_objects(name, DRAWN_PER_CLASS, 56, 0)
    )
    return _drawn("built-in drawings", USUAL_SCENES, masks)


def _read_npz(path: Path) -> Bank:
    with np.load(path, allow_pickle=False) as arrays:
        masks, labels = arrays["masks"], arrays["labels"].ravel()
        values, labels = np.unique(labels, return_inverse=True)
        names = arrays["names"][values] if "names" in arrays else values
    if masks.ndim != 3 or len(masks) != len(labels):
        raise ValueError(f"'masks' is {masks.shape}, not N×H×W for {len(labels)} labels")
    greys = np.rint(masks.clip(0, 255) * (255.0 if masks.max() <= 1 else 1)).astype(np.uint8)
    as_it_is = masks.shape[1:] == (LONGER_SIDE, LONGER_SIDE)
    masks = greys > IN_MASK if as_it_is else _all_normalised(greys)
    return Bank(path.name, list(map(str, names)), masks, labels, parts_in_order(labels))


def _read_mat(path: Path) -> Bank:
    from scipy.io import loadmat

    arrays = loadmat(path, squeeze_me=True)
    if "X" in arrays:  # the unsplit file
        pixels, labels = arrays["X"], arrays["Y"]
        parts = parts_in_order(labels)
    else:
        pixels, labels = (
            np.concatenate([arrays[f"{part}_{kind}"] for part in PARTS])
            for kind in ("data", "labels")
        )
        parts = np.repeat(PARTS, [len(arrays[f"{part}_labels"]) for part in PARTS])
    # Zero marks the object, and MATLAB stores columns first.
    masks = (pixels == 0).reshape(len(labels), LONGER_SIDE, LONGER_SIDE).transpose(0, 2, 1)
    names = [str(name).strip() for name in arrays["classnames"]]
    return Bank(path.name, names, masks, labels.astype(np.int64) - 1, parts)


def _mnist_files(folder: Path) -> dict[tuple[str, str], Path]:
    """By set and kind, in the folder itself or where torchvision downloads them."""
    pattern = re.compile(r"(train|t10k)-(images|labels)[-.]idx\d-ubyte(\.gz)?")
    files = (file for base in ("", "raw", "MNIST/raw") for file in (folder / base).glob("t*ubyte*"))
    found = ((pattern.fullmatch(file.name), file) for file in sorted(files) if file.is_file())
    return {(match[1], match[2]): file for match, file in found if match}


def _read_idx(file: Path) -> np.ndarray:
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    shape = np.frombuffer(content, ">u4", content[3], 4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * len(shape)).reshape(shape)


@lru_cache(maxsize=1)  # a study builds hundreds of data sets from one bank
def _normalised_digits(pixels: bytes, shape: tuple[int, ...]) -> np.ndarray:
    return _all_normalised(np.frombuffer(pixels, np.uint8).reshape(shape))


def _read_mnist(files: dict[tuple[str, str], Path]) -> Bank:
    sets = [name for name in ("train", "t10k") if (name, "images") in files]
    images, labels = (
        [_read_idx(files[name, kind]) for name in sets] for kind in ("images", "labels")
    )
    parts = [parts_in_order(labels[0])]
    if len(sets) == 2:
        parts = [np.where(parts[0] == "train", "train", "val"), np.full(len(labels[1]), "test")]
    digits, numbers = np.unique(np.concatenate(labels), return_inverse=True)
    greys = np.concatenate(images)
    masks = _normalised_digits(greys.tobytes(), greys.shape)
    return Bank("MNIST", list(map(str, digits)), masks, numbers, np.concatenate(parts))


def _class_folders(root: Path) -> dict[str, Path]:
    """The Animal shapes come in two archives, which unpack to a folder of classes each."""
    folders: dict[str, Path] = {}
    for name in folder_contents(root)[0]:
        is_archive = name.lower().startswith("non_rigid_shape")
        folders |= _class_folders(root / name) if is_archive else {name: root / name}
    return folders


def _read_folder(root: Path) -> Bank:
    classes, masks, labels, skipped = list[str](), [], [], []
    for name, folder in _class_folders(root).items():
        for file in sorted(image_names(folder)):
            try:
                mask = normalised(decode_mask(read_mask(folder / file))[0] * np.uint8(255))
                if not mask.any():
                    raise UnreadableExample("its mask is empty")
            except UnreadableExample as error:
                skipped.append(Skipped(f"{name}/{file}", str(error)))
                continue
            if name not in classes[-1:]:
                classes.append(name)
            masks.append(mask)
            labels.append(len(classes) - 1)
    if not masks:
        raise ValueError("it has no subfolder with a readable mask")
    numbers = np.array(labels)
    name = root.resolve().name
    return Bank(name, classes, np.stack(masks), numbers, parts_in_order(numbers), skipped)


def read_bank(path: Path, option: str = "--shapes") -> Bank:
    """Banks without splits of their own give 80% of each class to training, in order."""
    path = path.expanduser()
    try:
        path.stat()
        if path.is_dir():
            banks = [file for file in sorted(path.iterdir()) if file.suffix in (".npz", ".mat")]
            if len(banks) == 1 and not any(image_names(path)):
                return read_bank(banks[0], option)
            files = _mnist_files(path)
            bank = _read_mnist(files) if files else _read_folder(path)
        elif path.suffix.lower() in (".npz", ".mat"):
            bank = (_read_npz if path.suffix.lower() == ".npz" else _read_mat)(path)
        else:
            raise ValueError("it is no kind of bank")
    except InputError:
        raise
    except Exception as error:  # NumPy, SciPy and gzip raise many kinds on damaged files
        raise InputError(f"Cannot read {option} {path} ({cause_of(error)}). {FORMS}") from error
    if len(bank.classes) < 2:
        raise InputError(f"{option} {path} has only the class {some_of(bank.classes)}. {FORMS}")
    return bank
