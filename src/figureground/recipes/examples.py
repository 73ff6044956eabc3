"""A recipe's benchmark as ordinary data, for audits and for writing to disk."""

import torch
from PIL import Image
from torch import Tensor

from figureground.data.batches import Benchmark
from figureground.data.example import Data, Example, Record
from figureground.imaging.paste import to_bytes
from figureground.recipes.splits import CPU, RecipeSplit

EVERY_PAIR = (
    "The test split shows each object in every colour, so reliance on colour shows only in an "
    "audit with --split val."
)


def recipe_splits(benchmark: Benchmark) -> dict[str, RecipeSplit]:
    splits = {
        name: split for name, split in benchmark.splits.items() if isinstance(split, RecipeSplit)
    }
    if len(splits) < len(benchmark.splits):
        raise TypeError(f"{benchmark.name} was not built by a recipe")
    return splits


def split_records(benchmark: Benchmark, name: str) -> list[Record]:
    """One record a row, named `<split>/<row>`."""
    split = recipe_splits(benchmark)[name]
    scenes = [benchmark.usual_backgrounds.get(label) for label in benchmark.classes]
    attributes: list[str | None] = [None] * len(split)
    if split.attributes is not None:
        attributes = [benchmark.attributes[number] for number in split.attributes.tolist()]
    numbers = torch.stack([split.labels, split.backgrounds, split.environments], 1).tolist()
    return [
        Record(f"{name}/{row:06d}", label, group, scenes[scene], attribute, str(environment), name)
        for row, (group, attribute, (label, scene, environment)) in enumerate(
            zip(split.groups(), attributes, numbers, strict=True)
        )
    ]


def to_pictures(images: Tensor) -> list[Image.Image]:
    pixels = to_bytes(images).permute(0, 2, 3, 1).contiguous().cpu().numpy()
    return [Image.fromarray(picture) for picture in pixels]


def split_examples(split: RecipeSplit, rows: Tensor) -> list[Example]:
    batch = split.batch(rows, with_masks=True)
    unknown, bare = [None] * len(rows), split.bare_backgrounds(rows)
    masks = unknown if batch.masks is None else (batch.masks[:, 0] >= 0.5).cpu().numpy()
    images, scenes = to_pictures(batch.images), unknown if bare is None else to_pictures(bare)
    return [
        Example(image, mask, label, scene=scene)
        for image, mask, label, scene in zip(
            images, masks, batch.labels.tolist(), scenes, strict=True
        )
    ]


def as_data(benchmark: Benchmark) -> Data:
    """Every row of every split. Each image is composed when it is read."""
    splits = {name: split.to(CPU) for name, split in recipe_splits(benchmark).items()}

    def read(record: Record) -> Example:
        name, row = record.name.split("/")
        return split_examples(splits[name], torch.tensor([int(row)]))[0]

    return Data(
        name=benchmark.name,
        classes=benchmark.classes,
        records=[record for name in splits for record in split_records(benchmark, name)],
        read=read,
        has_masks=benchmark.has_masks,
        skipped=benchmark.skipped,
        notes=benchmark.notes + ([EVERY_PAIR] if benchmark.attributes else []),
    )
