"""As many different photographs as a benchmark needs, cut from a few real ones.

Copies would not do, since the cache knows a picture by its content.
"""

import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

MODEL = "resnet18.a1_in1k"
CLASS_MAP = Path(__file__).parents[1] / "examples" / "caltech-animals.csv"


def write_photographs(data, folder, count, size, classes=None):
    """Random crops of the animals in `data`, with masks. `classes` deals them out to as many."""
    originals = []
    for file in sorted((data / "photos" / "images").glob("*/*"), key=lambda file: file.name):
        mask = data / "photos" / "masks" / file.parent.name / f"{file.stem}.png"
        originals.append((file.parent.name, Image.open(file).copy(), Image.open(mask).convert("1")))

    def write(number):
        name, image, mask = originals[number % len(originals)]
        name = f"{number % classes:04}" if classes else name
        draw = random.Random(number)
        shares = [draw.uniform(*span) for span in [(0, 0.1)] * 2 + [(0.9, 1)] * 2]
        box = [share * side for share, side in zip(shares, image.size * 2, strict=True)]
        for kind in "images", "masks":
            (folder / kind / name).mkdir(parents=True, exist_ok=True)
        image = image.resize(size, Image.Resampling.BILINEAR, box)
        image.save(folder / "images" / name / f"{number}.jpg", quality=90)
        mask = mask.resize(size, box=box).convert("L")
        mask.save(folder / "masks" / name / f"{number}.png", compress_level=1)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, range(count)))
    return folder
