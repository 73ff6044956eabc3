"""Reading the options that describe a model."""

from collections.abc import Sequence
from typing import Any

from typer import Option

from figureground.core.errors import InputError

HELP = {
    "weights": ("FILE", "Checkpoint to load into MODEL."),
    "classes": ("FILE", "Class names, one a line, in output order."),
    "class_map": ("FILE", "CSV of label,output rows."),
    "size": ("N", "Side of the model's input, in pixels."),
    "crop": ("X", "Share kept by the centre crop; 1 is none."),
    "mean": ("R,G,B", "Subtracted from pixels in 0..1."),
    "std": ("R,G,B", "Divides them afterwards."),
    "context": ("P", "A fusion model's dial, 0 to 1, or a folder of images to estimate it from."),
    "layers": ("NAME,...", "Modules to look inside."),
}


def model_option(name: str, panel: str = "The model") -> Any:
    metavar, text = HELP[name]
    return Option(help=text, metavar=metavar, rich_help_panel=panel)


def is_number(word: str) -> bool:
    try:
        float(word.removesuffix(","))
    except ValueError:
        return False
    return True


def join_channels(words: Sequence[str]) -> list[str]:
    """Makes one word of the three in `--mean 0.485 0.456 0.406`."""
    joined = list(words)
    for place, word in enumerate(joined):
        three = joined[place + 1 : place + 4]
        if word in ("--mean", "--std") and len(three) == 3 and all(map(is_number, three)):
            joined[place + 1 : place + 4] = [" ".join(three)]
    return joined


def read_value(name: str, text: str | None) -> Any:
    """The value of one of `HELP`'s options. A dash stands for none."""
    if text is None or text == "-":
        return None
    try:
        if name in ("mean", "std"):
            return [float(part) for part in text.replace(",", " ").split()]
        return {"size": int, "crop": float}.get(name, str)(text)
    except ValueError:
        wanted = {"size": "a whole number", "crop": "a number"}
        kind = wanted.get(name, "numbers such as 0.5,0.5,0.5")
        raise InputError(f"--{name} takes {kind}, not {text!r}.") from None
