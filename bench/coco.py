"""Time opening a COCO file of 100,000 annotations against `supervision`.

    python bench/coco.py [--data FOLDER]

The annotations are those of FOLDER/coco/instances.json, repeated. Their photographs are declared
at a quarter of their sides, since supervision keeps every mask: 30 GB at the real size. Figures are
seconds of processor time, each in a fresh process and without its imports.
"""

import itertools
import json
import time
import warnings
from collections import Counter

from row import Row, apart, main

COUNT, SHRINK = 100_000, 4


def write_files(source, folder):
    document = json.loads(source.read_text())
    sizes = {each["id"]: (each["width"], each["height"]) for each in document["images"]}
    drawn = [each for each in document["annotations"] if not each["iscrowd"]]
    images, annotations = {}, []
    for number, each in zip(range(COUNT), itertools.cycle(drawn)):
        image = images.setdefault((number // len(drawn), each["image_id"]), {"id": len(images)})
        width, height = (side // SHRINK for side in sizes[each["image_id"]])
        image |= {"file_name": f"{image['id']:012}.jpg", "width": width, "height": height}
        parts = [[round(x / SHRINK, 2) for x in part] for part in each["segmentation"]]
        box = [round(x / SHRINK, 2) for x in each["bbox"]]
        shrunk = {"segmentation": parts, "bbox": box, "area": each["area"] / SHRINK**2}
        annotations.append(each | shrunk | {"id": number, "image_id": image["id"]})
    (folder / "images").mkdir()
    for image in images.values():
        (folder / "images" / image["file_name"]).touch()  # neither side opens one
    boxes = [each | {"segmentation": []} for each in annotations]
    for kind, listed in ("polygons", annotations), ("boxes", boxes):
        contents = document | {"images": list(images.values()), "annotations": listed}
        (folder / f"{kind}.json").write_text(json.dumps(contents))


def ours(path):
    import torch  # noqa: F401 (as in any real use; its objects slow the garbage collector)

    from figureground.data.read import read_data

    start = time.process_time()
    data = read_data(path)
    seconds = time.process_time() - start
    labels = {int(r.name.partition("#")[2]): data.classes[r.label] for r in data.records}
    return seconds, labels, len(data.skipped)


def theirs(path):
    from supervision import DetectionDataset

    warnings.simplefilter("ignore")
    start = time.process_time()
    data = DetectionDataset.from_coco(str(path.parent / "images"), str(path))
    seconds = time.process_time() - start
    numbers = (number for found in data.annotations.values() for number in found.class_id)
    return seconds, Counter(data.classes[number] for number in numbers)


def agree(path, labels, skipped, counts):
    """Both sides must find the file's own classes; ours lists tiny objects as skipped."""
    document = json.loads(path.read_text())
    names = {each["id"]: each["name"] for each in document["categories"]}
    truth = [names[each["category_id"]] for each in document["annotations"]]
    right = all(truth[number] == label for number, label in labels.items())
    return right and len(labels) + skipped == COUNT and counts == Counter(truth)


def rows(options):
    write_files(options.data / "coco/instances.json", options.scratch)
    remarks = {
        "polygons": "draws every mask at once; ours draws one when it is read",
        "boxes": "draws no masks here",
    }
    for kind, remark in remarks.items():
        path = options.scratch / f"{kind}.json"
        (seconds, labels, skipped), peak = apart(ours, path)
        (baseline, counts), their_peak = apart(theirs, path)
        note = f"supervision ({their_peak:.2f} GiB), which {remark}; quarter-size photographs"
        equal = agree(path, labels, skipped, counts)
        yield Row(f"Open COCO, {COUNT:,} {kind}", seconds, baseline, "s", 2, peak, note, equal)


if __name__ == "__main__":
    main(rows)
