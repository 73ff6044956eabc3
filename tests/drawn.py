"""One small photograph whose objects are known, and its annotations in each format."""

import base64
import io
import json

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 60, 40
BLOCK = np.zeros((HEIGHT, WIDTH), bool)
BLOCK[8:28, 10:22] = True
CORNERS = [(10, 8), (22, 8), (22, 28), (10, 28)]
RING = np.zeros_like(BLOCK)
RING[10:30, 34:50] = True
RING[15:25, 38:46] = False
PIXELS = np.dstack([BLOCK, RING, np.zeros_like(RING)]).astype(np.uint8) * 255
YOLO_BLOCK = " ".join(f"{x / WIDTH} {y / HEIGHT}" for x, y in CORNERS)


def put(root, files):
    """Text, JSON, pictures and arrays by path. None stands for the photograph."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = PIXELS if content is None else content
        content = Image.fromarray(content) if isinstance(content, np.ndarray) else content
        if isinstance(content, Image.Image):
            content.save(path, "PNG")
        else:
            text = json.dumps(content) if isinstance(content, dict) else content
            path.write_bytes(text.encode() if isinstance(text, str) else text)
    return root


def encoded(array):
    file = io.BytesIO()
    Image.fromarray(array).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def found(data):
    """Each example's class, and which object its mask is exactly, or else its area."""

    def what(example):
        for channel, (name, truth) in enumerate([("block", BLOCK), ("ring", RING)]):
            shown = np.asarray(example.image)[..., channel] == 255
            if example.mask.sum() == truth.sum() and np.array_equal(example.mask, shown):
                return name
        return int(example.mask.sum())

    return [(data.classes[each.label], what(each)) for each in data]


def coco(file="a.png", **sections):
    return {
        "images": [{"id": 1, "file_name": file, "width": WIDTH, "height": HEIGHT}],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [
            {"id": 1, "image_id": 1, "category_id": 1, "segmentation": [[*sum(CORNERS, ())]]}
        ],
    } | sections


def voc(*objects, size=(WIDTH, HEIGHT)):
    """Objects are a name and VOC's xmin, ymin, xmax and ymax."""
    template = (
        "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax>"
        "<ymax>{}</ymax></bndbox><part><name>head</name></part></object>"
    )
    return (
        "<annotation><filename>stale.jpg</filename>"
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"{''.join(template.format(*each) for each in objects)}</annotation>"
    )


def labelme(*shapes, **fields):
    keys = "label", "shape_type", "points", "group_id", "mask"
    return {
        "shapes": [dict(zip(keys, shape, strict=False)) for shape in shapes],
        "imagePath": "a.png",
        "imageWidth": WIDTH,
        "imageHeight": HEIGHT,
    } | fields


def cvat(shapes, subset="default"):
    return (
        "<annotations><meta><task><labels><label><name>dog</name></label><label><name>cat</name>"
        f'</label></labels></task></meta><image id="0" name="a.png" subset="{subset}" '
        f'width="{WIDTH}" height="{HEIGHT}">{shapes}</image></annotations>'
    )


CVAT_BLOCK = '<polygon label="cat" points="10,8;22,8;22,28;10,28"/>'
RING_RUNS = f"0, 84, {'8, 8, ' * 9}8, 84"
CVAT_RING = f'<mask label="dog" rle="{RING_RUNS}" left="34" top="10" width="16" height="20"/>'
