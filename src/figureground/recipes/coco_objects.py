"""The paper's objects, chosen from a COCO train2017 download."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from figureground.core.errors import InputError, some_of
from figureground.data.example import Data, Example, Record
from figureground.data.readers.annotations import Annotated, Annotation, Photograph
from figureground.data.readers.coco import open_coco
from figureground.recipes.material import kept_classes, parts_in_order
from figureground.recipes.pairing import PARTS
from figureground.recipes.settings import RecipeSettings

CLASSES = "boat", "airplane", "truck", "dog", "zebra", "horse", "bird", "train", "bus", "motorcycle"
ANNOTATIONS = "instances_train2017.json"
SMALLEST_AREA = 10_000


def find_annotations(source: Path) -> Path | None:
    """The train2017 annotations, if `source` is that file or the root of the download."""
    return next(
        (
            path
            for path in (source, source / "annotations" / ANNOTATIONS)
            if path.name == ANNOTATIONS and path.is_file()
        ),
        None,
    )


def qualifying(coco: Annotated) -> dict[str, list[tuple[Photograph, Annotation]]]:
    """By class and in order of id: each photograph's largest annotation, if it is large enough."""
    found = defaultdict(list)
    for photograph in coco.photographs:
        outlined = [each for each in photograph.annotations if not each.only_box]
        for name in {each.category for each in outlined}:
            of_class = (each for each in outlined if each.category == name)
            largest = max(of_class, key=lambda each: each.area)
            if largest.area >= SMALLEST_AREA:
                found[name].append((photograph, largest))
    return found


def paper_objects(annotations: Path, settings: RecipeSettings) -> Data:
    """Whole photographs, each masked by one annotation, in the paper's splits."""
    if settings.masks or settings.group_by:
        raise InputError("COCO brings its own masks and objects. Leave out --masks and --group-by.")
    classes, coco = kept_classes(CLASSES, settings.exclude), open_coco(annotations)
    found = qualifying(coco)
    if scarce := [name for name in classes if len(found[name]) < len(PARTS)]:
        raise InputError(
            f"{annotations} has fewer than 3 photographs in which {some_of(scarce, 10)} covers "
            f"{SMALLEST_AREA:,} pixels. Use the whole of train2017, or --exclude those classes."
        )
    chosen = {
        f"{photograph.name}#{annotation.id}": (photograph, annotation)
        for name in classes
        for photograph, annotation in found[name][: settings.per_class]
    }
    labels = [classes.index(annotation.category) for _, annotation in chosen.values()]
    parts = parts_in_order(np.array(labels)).tolist()
    records = [
        Record(name, label, split=part)
        for name, label, part in zip(chosen, labels, parts, strict=True)
    ]

    def read(record: Record) -> Example:
        photograph, annotation = chosen[record.name]
        return Example(*photograph.cut_out(annotation), record.label)

    notes = []
    if short := [name for name in classes if len(found[name]) < settings.per_class]:
        notes.append(f"COCO has fewer than {settings.per_class} objects of {some_of(short, 10)}.")
    return Data("COCO train2017", classes, records, read, has_masks=True, notes=notes)
