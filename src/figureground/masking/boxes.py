"""COCO instances that have only a box, which the reader of outlines leaves out."""

from pathlib import Path

from figureground.data.coco import open_coco
from figureground.data.example import Data, Record
from figureground.data.files import display_name
from figureground.data.instances import TINY_PIXELS, TINY_SHARE, _Instances

NOTE = "Each annotated box or outline is one example, cropped with its surroundings."


def read_coco_boxes(path: Path) -> Data | None:
    """Every instance, with its filled box where it has no outline; None if there is no such box.

    The boxes are guides and not masks, so the result's `has_masks` is false.
    """
    coco = open_coco(path)
    label_of = {name: label for label, name in enumerate(coco.categories)}
    records: list[Record] = []
    instances = {}
    for photograph in coco.photographs:
        smallest = min(TINY_PIXELS, TINY_SHARE * photograph.width * photograph.height)
        for annotation in photograph.annotations:
            if not annotation.crowd and annotation.area >= smallest:
                name = f"{photograph.name}#{annotation.id}"
                name += f"-{len(records)}" if name in instances else ""
                instances[name] = photograph, annotation
                records.append(Record(name, label_of[annotation.category], group=photograph.name))
    if not any(annotation.only_box for _, annotation in instances.values()):
        return None
    skipped = [each for each in coco.skipped if each.file not in instances]
    notes = [f"{NOTE} Crowds and tiny objects are left out."]
    read = _Instances(coco, instances)
    return Data(display_name(path), coco.categories, records, read, False, skipped, notes)
