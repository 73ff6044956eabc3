"""PASCAL VOC: an XML file of boxes for each photograph, pictures of its classes, or both."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from figureground.core.documents import read_lines, read_xml
from figureground.core.errors import InputError, some_of
from figureground.core.progress import progress
from figureground.data.example import Skipped, UnreadableExample
from figureground.data.files import clean_path
from figureground.data.names import SPLITS, class_name, is_background
from figureground.data.readers import label_maps
from figureground.data.readers.annotations import (
    Annotated,
    Photograph,
    Shape,
    attach,
    categories_in,
    malformed,
    name_in,
    number,
    stated_size,
)
from figureground.data.readers.locating import ImageFinder, files_in, no_photograph, subfolder
from figureground.data.readers.outlines import Polygons, rectangle

CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair"),
    *("cow", "diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    *("train", "tvmonitor"),
)
COLOURED_LINE = re.compile(r"(.+?): *(\d{1,3}), *(\d{1,3}), *(\d{1,3}) *(:.*)?")
REMEDY = "Export it again in PASCAL VOC format."
NAME_THEM = "Add a labelmap.txt that has the class of each value from 0, one a line."
ASSUMED = "There is no labelmap.txt, so the masks' values were taken as PASCAL VOC's 20 classes."


def open_voc(root: Path, files: Sequence[Path], alone: bool = False) -> Annotated:
    """`files` are the XML files, if any. `alone` leaves out the photographs that have none."""
    class_maps = _pictures(root, "SegmentationClassPNG", "SegmentationClass")
    instance_maps = _pictures(root, "SegmentationObjectPNG", "SegmentationObject")
    documents = {file.stem: file for file in files}
    finder = ImageFinder(files[0].parent if files else root)
    listed, colours = _label_map(root) if class_maps else ([], {})
    names, splits = dict(enumerate(listed or CLASSES)), _splits(root)
    photographs, skipped, apart = [], list[Skipped](), True
    stems = sorted(documents if alone else {*documents, *class_maps})
    with progress("Reading annotations", len(stems)) as advance:
        for stem in stems:
            advance(1)
            file, class_map = documents.get(stem), class_maps.get(stem)
            document = Element("annotation") if file is None else read_xml(file)
            if (found := finder.find(stem, document.findtext("filename", ""))) is None:
                skipped.append(no_photograph(file or class_maps[stem]))
                continue
            name = name_in(root, found)
            try:
                with malformed(file, REMEDY):
                    width, height = map(document.findtext, ("size/width", "size/height"))
                    photograph = Photograph(stem, name, *stated_size(width, height, found), found)
                    skipped += attach(photograph, _shapes(document))
                if class_map is not None:
                    instance_map = instance_maps.get(stem)
                    apart &= _outline(photograph, class_map, instance_map, names, colours, listed)
            except UnreadableExample as error:
                skipped.append(Skipped(name, str(error)))
                continue
            photograph.split = splits.get(stem)
            photographs.append(photograph)
    things = [name for name in listed if not is_background(name)]
    notes = [ASSUMED] * bool(class_maps and not listed and not documents)
    notes += [label_maps.WHOLE_CLASS] * (not apart)
    return Annotated(categories_in(photographs, things), photographs, skipped, notes)


def _shapes(document: Element) -> list[Shape]:
    """VOC counts pixels from 1, and a box includes its last row and column."""
    shapes = []
    for place, element in enumerate(document.iterfind("object"), 1):
        label = class_name(element.findtext("name"))
        parts = [[number(x.text) - 0.5 for x in part] for part in element.iterfind("polygon")]
        if parts := [part for part in parts if len(part) >= 6]:  # as Roboflow writes outlines
            shapes.append(Shape(label, Polygons(parts)))
            continue
        corners = [element.findtext(f"bndbox/{name}") for name in ("xmin", "ymin", "xmax", "ymax")]
        if None in corners:
            raise ValueError(f"object {place} has no bndbox with xmin, ymin, xmax and ymax")
        (left, right), (top, bottom) = (sorted(map(number, corners[i::2])) for i in (0, 1))
        shapes.append(Shape(label, rectangle(left - 1, top - 1, right, bottom), is_box=True))
    return shapes


def _outline(
    photograph: Photograph,
    class_map: Path,
    instance_map: Path | None,
    names: dict[int, str],
    colours: dict[label_maps.Colour, int],
    listed: list[str],
) -> bool:
    size = photograph.checked_size()
    classes = label_maps.read_values(class_map, size, colours or label_maps.VOC_COLOURS)
    instances = None
    if instance_map is not None:
        instances = label_maps.read_values(instance_map, size, label_maps.VOC_COLOURS)
    boxed = {each.category for each in photograph.annotations}
    try:
        apart = label_maps.annotate(photograph, classes, names, instances)
    except KeyError as error:
        raise InputError(f"{class_map} has the value {error}, of no class. {NAME_THEM}") from error
    shown = {each.category for each in photograph.annotations if not (each.crowd or each.only_box)}
    if boxed and shown and not listed and not boxed & shown:
        raise InputError(
            f"By PASCAL VOC's numbering {class_map} shows {some_of(sorted(shown))}, but its XML "
            f"file has {some_of(sorted(boxed))}. {NAME_THEM}"
        )
    return apart


def _pictures(root: Path, *folders: str) -> dict[str, Path]:
    folder = subfolder(root, *folders)
    return {file.stem: file for file in files_in(folder, ".png")} if folder else {}


def _label_map(root: Path) -> tuple[list[str], dict[label_maps.Colour, int]]:
    """The class of each value, and each colour's value: CVAT's `name:R,G,B::`, or bare names."""
    files = {file.name.lower(): file for file in files_in(root, ".txt")}
    path = files.get("labelmap.txt") or files.get("class_names.txt")
    lines = (
        [] if path is None else [x for x in read_lines(path) if not x.startswith(("#", "__ignore"))]
    )
    names, colours = [], {}
    coloured = any(map(COLOURED_LINE.fullmatch, lines))
    for value, line in enumerate(lines):
        with malformed(f"{path}, at {line[:60]!r}", "Every line is NAME:R,G,B::, or just NAME."):
            if (match := COLOURED_LINE.fullmatch(line)) is None and coloured:
                raise ValueError("it has no colour")
            names.append(class_name(match[1] if match else line.partition(":")[0]))
            if match:
                colours[int(match[2]), int(match[3]), int(match[4])] = value
    if names and not colours and not is_background(names[0]):
        names.insert(0, "background")
    return names, colours


def _splits(root: Path) -> dict[str, str]:
    """Segmentation's lists come first, since they divide the outlined photographs otherwise."""
    splits: dict[str, str] = {}
    sets = subfolder(root, "ImageSets")
    folders = [subfolder(sets, task) for task in ("Segmentation", "Main")] if sets else []
    for folder in filter(None, folders):
        lists = {file.stem.lower(): file for file in files_in(folder, ".txt")}
        for word, split in [*SPLITS.items(), ("trainval", "train")]:
            for line in read_lines(lists[word]) if word in lists else ():
                splits.setdefault(posixpath.basename(clean_path(line)), split)
    return splits
