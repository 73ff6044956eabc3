"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

from typer import Option

Out = Annotated[Path | None, Option(help="Folder to write. Other contents are never overwritten.")]
Seed = Annotated[int, Option(help="Seed of every random choice.")]
Device = Annotated[str | None, Option(help="cpu, cuda or cuda:N.", show_default="a GPU if any")]
Masks = Annotated[
    str | None,
    Option(metavar="DIR|auto", help="Folder of masks that mirrors the images; auto makes them."),
]
GroupBy = Annotated[
    str | None,
    Option(metavar="REGEX", help="Reads the group (video, patient, object) from file names."),
]
Exclude = Annotated[
    list[str] | None, Option(metavar="CLASS", help="Leave out this class. Repeatable.")
]
Objects = Annotated[
    Path | None, Option(help="A recipe's objects: any DATA with masks, or the set it is named for.")
]
Scenes = Annotated[Path | None, Option(help="A recipe's scenes: one folder a scene class.")]
Shapes = Annotated[
    Path | None, Option(help="Silhouettes: Caltech's .mat or .npz, MNIST, or a folder a class.")
]
