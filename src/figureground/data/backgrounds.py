"""Folders of pictures with no labels, such as scenes to move objects onto."""

from pathlib import Path

from figureground.core.errors import InputError
from figureground.core.seeds import random_stream
from figureground.data.example import Data, Example, Record
from figureground.data.pictures import list_images, read_image

MOST_BACKGROUNDS = 5000


def read_backgrounds(folder: Path, seed: int) -> Data:
    return read_unlabelled(folder, "--backgrounds", seed)


def read_unlabelled(folder: Path, option: str, seed: int) -> Data:
    """Each subfolder is a class of background. Of a very large folder, a sample is taken."""
    folder = folder.expanduser()
    if not folder.is_dir():
        raise InputError(f"{option} {folder} is not a folder. Give a folder of images.")
    files = [path.relative_to(folder) for path in list_images(folder)]
    if not files:
        raise InputError(f"{option} {folder} holds no images. Give a folder that does.")
    name = folder.resolve().name
    sample = sorted(random_stream(seed, "backgrounds").permutation(len(files))[:MOST_BACKGROUNDS])
    paths = {f"{name}/{files[index].as_posix()}": files[index] for index in sample}
    records = [
        Record(shown, 0, background=path.parent.as_posix() if path.parent.name else name)
        for shown, path in paths.items()
    ]

    def read(record: Record) -> Example:
        return Example(read_image(folder / paths[record.name]), None, 0)

    return Data(name, [name], records, read, has_masks=False)
