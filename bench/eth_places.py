"""ETH-80 objects in Places scenes: biased training images, and tests on unseen objects and scenes.

Objects are 48 px in a 64 px frame. Test objects are corrupted by `imagecorruptions-imaug`, so the
test shares no code with figureground. Some of that library's draws escape the seed, which moves
Object-Disambiguation by a few tenths of a point between builds.

`development=True` gives the set on which designs are chosen. It touches no test object, scene or
corruption: it trains on four of each class's six training objects, and scores the other two under
the four corruptions that ImageNet-C sets aside for validation.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps

SIZE, OBJECT_SIZE = 64, 48
TRAINING_IMAGES, TEST_IMAGES, P_CO = 4000, 3000, 0.9


@dataclass
class Pictures:
    images: np.ndarray  # uint8 N×64×64×3
    masks: np.ndarray
    labels: np.ndarray
    scenes: np.ndarray  # each picture's scene class
    corruptions: np.ndarray | None = None

    def tensor(self, device):
        return torch.from_numpy(self.images).to(device).permute(0, 3, 1, 2) / 255


@dataclass
class EthPlaces:
    classes: list[str]
    training: Pictures
    background_invariance: Pictures
    object_disambiguation: Pictures

    def write_training_folders(self, folder):
        """Plain class folders: no groups, and no background labels."""
        training = self.training
        for number, label in enumerate(training.labels):
            for kind, pixels in ("images", training.images), ("masks", training.masks):
                path = Path(folder, kind, self.classes[label], f"{number}.png")
                path.parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(pixels[number]).save(path, compress_level=1)
        return Path(folder)


def read_objects(data, split, classes, numbers):
    images, masks, labels, margin = [], [], [], (SIZE - OBJECT_SIZE) // 2
    for label, name in enumerate(classes):
        files = sorted((data / "eth80" / split / name).glob("*.jpg"))
        kept = sorted({file.name.split("-")[0] for file in files})[numbers]
        for file in (file for file in files if file.name.split("-")[0] in kept):
            image = np.asarray(Image.open(file).resize((OBJECT_SIZE,) * 2, Image.BILINEAR))
            images.append(np.pad(image, [(margin, margin)] * 2 + [(0, 0)], "edge"))
            mask = Image.open(data / "eth80/masks" / split / name / f"{file.stem}.png").convert("L")
            mask = ImageOps.expand(mask.resize((OBJECT_SIZE,) * 2, Image.BILINEAR), margin)
            masks.append(np.asarray(mask) >= 128)
            labels.append(label)
    return np.stack(images), np.stack(masks), np.array(labels)


def read_scenes(data, count, numbers):
    def read(file):
        return np.asarray(Image.open(file).convert("RGB").resize((SIZE, SIZE), Image.BILINEAR))

    folders = sorted(path for path in (data / "places").iterdir() if path.is_dir())[:count]
    return np.array(
        [[read(f) for f in sorted(folder.glob("*.jpg"))[numbers]] for folder in folders]
    )


def compose(objects, scenes, count, p_co, rng, corruptions=()):
    rows = rng.permutation(np.resize(rng.permutation(len(objects[0])), count))
    images, masks, labels = (column[rows] for column in objects)
    kinds = None
    if corruptions:
        from imagecorruptions import corrupt

        np.random.seed(rng.integers(2**32))  # noqa: NPY002 (the library draws from this)
        cells = list(product(corruptions, range(1, 6)))
        cells = [cells[row % len(cells)] for row in range(count)]
        pairs = zip(images, cells, strict=True)
        images = np.stack([corrupt(image, severity, kind) for image, (kind, severity) in pairs])
        kinds = np.array([kind for kind, _ in cells])
    classes = np.where(rng.random(count) < p_co, labels, rng.integers(len(scenes), size=count))
    backgrounds = scenes[classes, rng.integers(scenes.shape[1], size=count)]
    return Pictures(np.where(masks[..., None], images, backgrounds), masks, labels, classes, kinds)


def build(data, development=False):
    from imagecorruptions import get_corruption_names

    data, rng = Path(data), np.random.default_rng(0)
    classes = sorted(path.name for path in (data / "eth80/train").iterdir())
    if development:
        seen = read_objects(data, "train", classes, slice(4)), read_scenes(data, 8, slice(180))
        unseen = (
            read_objects(data, "train", classes, slice(4, 6)),
            read_scenes(data, 8, slice(180, 240)),
        )
    else:
        seen = read_objects(data, "train", classes, slice(6)), read_scenes(data, 8, slice(240))
        unseen = (
            read_objects(data, "test", classes, slice(2)),
            read_scenes(data, 8, slice(240, 300)),
        )
    corruptions = get_corruption_names("validation" if development else "common")
    return EthPlaces(
        classes,
        compose(*seen, TRAINING_IMAGES, P_CO, rng),
        compose(*unseen, TEST_IMAGES, 0, rng),
        compose(*unseen, TEST_IMAGES, 1, rng, corruptions),
    )
