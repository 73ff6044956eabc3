"""Pictures whose values are classes or instances, as annotations."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from figureground.data.example import UnreadableExample
from figureground.data.masks import VOC_BORDER_COLOUR, VOID, read_mask, same_shape
from figureground.data.names import is_background
from figureground.data.readers.annotations import Annotation, Photograph
from figureground.data.readers.outlines import RunLengths

WHOLE_CLASS = "The masks give only classes, so all of one class in a photograph is one example."
INSIDE = 0.9  # the share of a region that a box must hold to own all of it
Colour = tuple[int, int, int]


def _voc_colours() -> dict[Colour, int]:
    """VOC's palette deals the bits of an index to red, green and blue, from the highest down."""

    def level(index: int, channel: int) -> int:
        return sum((index >> (3 * bit + channel) & 1) << (7 - bit) for bit in range(3))

    return {(level(i, 0), level(i, 1), level(i, 2)): i for i in range(256)}


VOC_COLOURS = _voc_colours()


def read_values(
    path: Path, size: tuple[int, int] | None, colours: Mapping[Colour, int]
) -> np.ndarray:
    """A palette or grey picture's own values, or those that its colours stand for."""
    picture = read_mask(path)
    if size is not None and picture.size != size:
        if not same_shape(picture.size, size):
            raise UnreadableExample(f"its mask is {picture.width}×{picture.height}, another shape")
        picture = picture.resize(size, Image.Resampling.NEAREST)
    if len(picture.getbands()) < 3:
        values = np.asarray(picture.getchannel(0) if picture.mode in ("LA", "PA") else picture)
        return values.astype(np.int32)
    picture = picture.convert("RGB")
    found = [colour for _, colour in picture.getcolors(256) or ()]
    known = {(0, 0, 0): 0, VOC_BORDER_COLOUR: VOID, **colours}
    if found and all(colour in known for colour in found):
        pixels, values = (
            np.asarray(picture) @ np.array([65536, 256, 1]),
            np.zeros(picture.size[::-1]),
        )
        for red, green, blue in found:  # type: ignore[misc]
            values[pixels == red * 65536 + green * 256 + blue] = known[red, green, blue]
        return values.astype(np.int32)
    if found and all(len(set(colour)) == 1 for colour in found):  # type: ignore[arg-type]
        return np.asarray(picture.getchannel(0)).astype(np.int32)
    raise UnreadableExample(f"mask {path.name} has colours that stand for no class")


def values_in(values: np.ndarray) -> list[int]:
    return np.flatnonzero(np.bincount(np.clip(values, 0, 65535).ravel())).tolist()


def painted(
    identity: int | str, category: str, mask: np.ndarray, crowd: bool = False
) -> Annotation:
    return Annotation(identity, category, crowd, float(mask.sum()), RunLengths.of(mask))


def annotate(
    photograph: Photograph,
    classes: np.ndarray,
    names: Mapping[int, str],
    instances: np.ndarray | None = None,
) -> bool:
    """Replace the photograph's boxes with outlines. Returns whether instances were told apart.

    Raises KeyError for a value that `names` lacks, but for 0 (background) and 255 (undecided).
    """
    boxes, apart = photograph.annotations, True
    photograph.annotations = outlined = []
    for value in values_in(classes):
        region = classes == value
        if value == VOID and value not in names:
            outlined.append(painted("border", "", region, crowd=True))
        elif (value == 0 and value not in names) or is_background(name := names[value]):
            continue
        elif instances is not None:
            for each in values_in(instances[region]):
                outlined.append(painted(f"{value}-{each}", name, region & (instances == each)))
        elif own := [box for box in boxes if box.category == name]:
            outlined += [painted(box.id, name, mask) for box, mask in _shared(region, own)]
        else:
            outlined.append(painted(f"{value}", name, region))
            apart = False
    taken = {(each.id, each.category) for each in outlined}
    if instances is None:  # with instances, the boxes add nothing
        outlined += [box for box in boxes if (box.id, box.category) not in taken]
    return apart


def _shared(region: np.ndarray, boxes: list[Annotation]) -> Iterator[tuple[Annotation, np.ndarray]]:
    """One class's pixels, among its boxes.

    A connected part goes to the smallest box that holds it. One that no box holds is several
    objects that touch, and each of its pixels goes to the smallest box around it, or the nearest.
    """
    from scipy import ndimage

    parts, count = ndimage.label(region)
    sizes = np.bincount(parts.ravel())
    part_owners, owners = np.zeros(count + 1, np.int32), np.zeros(region.shape, np.int32)
    boxes = sorted(boxes, key=lambda box: -box.area)
    for number, box in enumerate(boxes, 1):
        inside = box.outline.mask(*region.shape[::-1])
        part_owners[np.bincount(parts[inside], minlength=count + 1) >= INSIDE * sizes] = number
        owners[inside] = number
    whole = part_owners[parts]
    if (region & (whole == 0) & (owners == 0)).any():
        nearest = ndimage.distance_transform_edt(owners == 0, None, False, True)
        owners = owners[tuple(nearest)]
    owners = np.where(whole > 0, whole, owners) * region
    for number, box in enumerate(boxes, 1):
        if (mask := owners == number).any():
            yield box, mask
