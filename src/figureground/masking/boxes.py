"""COCO instances that have only a box, which the reader of outlines leaves out."""

from pathlib import Path

from figureground.data.coco import open_coco
from figureground.data.example import Data, Record, Skipped
from figureground.data.files import display_name
from figureground.data.instances import TINY_PIXELS, TINY_SHARE, _Instances

NOTE = (
    "Each annotated box or outline is one example, cropped with its surroundings; crowds are not."
)


def read_coco_boxes(path: Path) -> Data | None:
    """Every instance, with its filled box where it has no outline; None if there is no such box.

    The boxes are guides and not masks, so the result's `has_masks` is false.
    """
    coco = open_coco(path)
    label_of = {name: label for label, name in enumerate(coco.categories)}
    records: list[Record] = []
    instances, skipped = {}, {each.file: each for each in coco.skipped}
    for photograph in coco.photographs:
        smallest = min(TINY_PIXELS, TINY_SHARE * photograph.width * photograph.height)
        for annotation in photograph.annotations:
            name = f"{photograph.name}#{annotation.id}"
            skipped.pop(name, None)  # for having no outline
            if annotation.crowd:
                continue
            if annotation.area < smallest:
                skipped[name] = Skipped(name, f"it is tiny: under {smallest:.0f} pixels")
                continue
            name += f"-{len(records)}" if name in instances else ""  # merged files repeat ids
            instances[name] = photograph, annotation
            records.append(Record(name, label_of[annotation.category], group=photograph.name))
    if not any(annotation.only_box for _, annotation in instances.values()):
        return None
    read, left_out = _Instances(coco, instances), list(skipped.values())
    return Data(display_name(path), coco.categories, records, read, False, left_out, [NOTE])
