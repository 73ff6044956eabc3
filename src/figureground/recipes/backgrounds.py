"""Backgrounds: plain colours, folders of scene photographs, or drawn scenes."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np

from figureground.core.errors import InputError, some_of
from figureground.core.progress import progress
from figureground.core.seeds import random_stream
from figureground.data.example import Data, Example, Record
from figureground.data.frames import frame_data
from figureground.data.pictures import folder_contents, image_names, list_images, read_image
from figureground.data.pixels import Pixels
from figureground.data.preprocess import Preprocess
from figureground.data.rows import Rows
from figureground.imaging.draw import USUAL_SCENES, draw_scenes
from figureground.imaging.paste import to_bytes
from figureground.recipes.material import Backgrounds, digest_of, parts_in_order
from figureground.recipes.pairing import PARTS
from figureground.recipes.settings import RecipeSettings

COLOURS = {
    "dark_green": (0, 100, 0),
    "rosy_brown": (188, 143, 143),
    "red": (255, 0, 0),
    "gold": (255, 215, 0),
    "lime": (0, 255, 0),
    "royal_blue": (65, 105, 225),
    "cyan": (0, 225, 225),
    "blue": (0, 0, 255),
    "deep_pink": (255, 20, 147),
    "grey": (160, 160, 160),
}
PLACES = (
    "beach",
    "canyon",
    "building_facade",
    "staircase",
    "desert/sand",
    "crevasse",
    "bamboo_forest",
    "forest/broadleaf",
    "ball_pit",
    "kasbah",
)
_SPARE_COLOURS = np.array(list(itertools.product(range(0, 256, 51), repeat=3)))


def load_colours(classes: int) -> Backgrounds:
    """The paper's ten colours; each further class gets the colour farthest from those in use."""
    if classes > len(_SPARE_COLOURS):
        raise InputError(
            f"color-object has {len(_SPARE_COLOURS)} colours, too few for {classes} classes. "
            "Use scene-object, or fewer classes."
        )
    colours = dict(list(COLOURS.items())[:classes])
    while len(colours) < classes:
        gaps = np.linalg.norm(_SPARE_COLOURS[:, None] - np.array(list(colours.values())), axis=2)
        red, green, blue = _SPARE_COLOURS[gaps.min(1).argmax()].tolist()
        colours[f"rgb_{red}_{green}_{blue}"] = red, green, blue
    images = Rows((3, 1, 1))
    images.append(np.array(list(colours.values()), dtype=np.uint8)[..., None, None])
    rows = np.arange(classes)
    return Backgrounds(
        list(colours), Pixels(images), rows, digest_of(colours), rows=dict.fromkeys(PARTS, rows)
    )


def _rows_by_part(labels: np.ndarray) -> dict[str, np.ndarray]:
    parts = parts_in_order(labels)
    return {part: np.flatnonzero(parts == part) for part in PARTS}


def _partners(classes: list[str], scenes: list[str], source: str) -> list[str]:
    """The scene of each class: its namesake if every class has one, and otherwise by order."""
    by_name = {scene.casefold(): scene for scene in scenes}
    if all(name.casefold() in by_name for name in classes):
        return [by_name[name.casefold()] for name in classes]
    if len(scenes) < len(classes):
        raise InputError(
            f"{len(classes)} object classes need as many scene classes, but {source} has "
            f"{len(scenes)}. Give --scenes a folder with one folder of images for each."
        )
    return scenes[: len(classes)]


def _drawn_scenes(classes: list[str], settings: RecipeSettings) -> Backgrounds:
    if set(classes) <= set(USUAL_SCENES):
        names = [USUAL_SCENES[name] for name in classes]
    else:
        names = _partners(classes, list(USUAL_SCENES.values()), "the built-in set")
    images, digests = Rows((3, settings.size, settings.size)), []
    with progress("Drawing scenes", len(names) * settings.per_class) as advance:
        for name in names:
            for drawn in draw_scenes(name, settings.per_class, settings.size, settings.data_seed):
                pixels = to_bytes(drawn)
                images.append(pixels)
                digests.append(digest_of(pixels))
                advance(len(pixels))
    labels = np.repeat(np.arange(len(names)), settings.per_class)
    note = "The scenes are built-in drawings that stand in for Places365."
    return Backgrounds(
        names, Pixels(images), labels, digest_of(*digests), [note], rows=_rows_by_part(labels)
    )


def _places_folders(root: Path) -> dict[str, Path] | None:
    """The paper's ten folders, in either layout that Places365 is distributed in."""
    bases = ".", "data_256", "data_large", "train", "places365_standard/train"
    layouts = (
        [f"{scene[0]}/{scene}" for scene in PLACES],
        [scene.replace("/", "-") for scene in PLACES],
    )
    for base, layout in itertools.product(bases, layouts):
        folders = [root / base / folder for folder in layout]
        if all(folder.is_dir() for folder in folders):
            return dict(zip((scene.replace("/", "_") for scene in PLACES), folders, strict=True))
    return None


def _scene_folders(root: Path) -> dict[str, Path]:
    folders = [root / name for name in folder_contents(root)[0]]
    # Taking Places365's letters for scene classes would give a benchmark that looks fine.
    for folder in folders:
        if len(folder.name) == 1 and any(map(Path.is_dir, folder.glob(f"{folder.name}*"))):
            raise InputError(
                f"{root} looks like Places365, but lacks some of {some_of(PLACES, 10)}. "
                "Finish unpacking it, or give --scenes one folder of images for each class."
            )
    return {folder.name: folder for folder in folders if any(image_names(folder))}


def _photographed_scenes(root: Path, classes: list[str], settings: RecipeSettings) -> Backgrounds:
    if not root.is_dir():
        raise InputError(f"--scenes {root} is not a folder. It needs one folder a scene class.")
    places = _places_folders(root)
    folders = places or _scene_folders(root)
    chosen = {name: folders[name] for name in _partners(classes, list(folders), str(root))}
    scenes = _read_scenes(root, chosen, settings)
    note = f"The scenes of {root.resolve().name} stand in for the paper's Places365 ones."
    return scenes if places else replace(scenes, notes=[note])


def all_scenes(root: Path, option: str, size: int, seed: int) -> Backgrounds:
    """Every class of a folder of scenes. A folder without subfolders is one class."""
    root = root.expanduser()
    if not root.is_dir() or not any(image_names(root)):
        raise InputError(
            f"{option} {root} is not a folder of images. Give one folder a scene class."
        )
    folders = _places_folders(root) or _scene_folders(root) or {"scene": root}
    return _read_scenes(root, folders, RecipeSettings(size=size, data_seed=seed))


def _read_scenes(root: Path, folders: dict[str, Path], settings: RecipeSettings) -> Backgrounds:
    names, records = list(folders), []
    for label, name in enumerate(names):
        files = list_images(folders[name])
        order = random_stream(settings.data_seed, "scenes", name).permutation(len(files))
        chosen = (files[index] for index in order[: settings.per_class])
        records += [Record(file.relative_to(root).as_posix(), label) for file in chosen]

    def read(record: Record) -> Example:
        return Example(read_image(root / record.name), None, record.label)

    data = Data(root.resolve().name, names, records, read, has_masks=False)
    frames = frame_data(data, Preprocess(settings.size), "Reading scenes")
    labels = np.array([record.label for record in frames.records])
    if scarce := [name for label, name in enumerate(names) if sum(labels == label) < len(PARTS)]:
        raise InputError(
            f"{root} has fewer than 3 readable images of {some_of(scarce)}. Training, validation "
            "and test each need scenes of their own, so add more."
        )
    rows = _rows_by_part(labels)
    images = Pixels(frames.images)
    return Backgrounds(names, images, labels, frames.digest, [], frames.skipped, rows=rows)


def load_scenes(classes: list[str], settings: RecipeSettings) -> Backgrounds:
    if settings.scenes is None:
        return _drawn_scenes(classes, settings)
    return _photographed_scenes(settings.scenes.expanduser(), classes, settings)
