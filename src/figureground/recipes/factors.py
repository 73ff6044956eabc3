"""The classes of DiagViB's factors, and the range of values that each stands for."""

Span = tuple[float, float]

HUES = (
    *("red", "orange", "yellow", "chartreuse green", "green", "spring green"),
    *("cyan", "azure", "blue", "violet", "magenta", "rose"),
)
TARGET_HUES = tuple(hue for hue in HUES if hue not in ("chartreuse green", "rose"))
HUE_SPANS = {hue: ((30 * place - 15, 30 * place + 15),) for place, hue in enumerate(HUES)}

# Two values for a textured fill, of its white and of its black; one for a flat fill.
LIGHTNESS = {
    name: ((low / 11, (low + 1) / 11), ((low + 4) / 11, (low + 5) / 11))
    for name, low in {"dark": 0, "darker": 2, "brighter": 4, "bright": 6}.items()
}
FLAT_LIGHTNESS = {
    name: ((low / 7, (low + 1) / 7),) for name, low in {"dark": 1, "mid": 3, "bright": 5}.items()
}
SCALES = {
    "small": ((1 / 1.45, 1 / 1.35),),
    "smaller": ((1 / 1.25, 1 / 1.15),),
    "normal": ((1 / 1.05, 1.05),),
    "larger": ((1.15, 1.25),),
    "large": ((1.35, 1.45),),
}
_THIRDS = (1 / 7, 2 / 7), (3 / 7, 4 / 7), (5 / 7, 6 / 7)
POSITIONS = {
    ("centre" if row == column else f"{row} {column}"): (down, across)
    for row, down in zip(("upper", "centre", "lower"), _THIRDS, strict=True)
    for column, across in zip(("left", "centre", "right"), _THIRDS, strict=True)
}
BACKGROUNDS = {"dark": 0, "mid": 127, "bright": 255}
