"""Rendered sets: weighted cells of factor classes, drawn once into a table of layouts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from figureground.core.errors import InputError, some_of
from figureground.core.seeds import random_stream
from figureground.data.batches import Benchmark
from figureground.imaging.diagvib import Layout, Renderer, hsl_bytes
from figureground.imaging.diagvib_textures import SIDE, TEXTURES, texture_bank
from figureground.imaging.paste import to_float
from figureground.recipes.factors import (
    BACKGROUNDS,
    FLAT_LIGHTNESS,
    HUE_SPANS,
    LIGHTNESS,
    POSITIONS,
    SCALES,
    Span,
)
from figureground.recipes.material import Backgrounds, digest_of
from figureground.recipes.silhouettes import Bank
from figureground.recipes.splits import RecipeSplit, labelled_digest


@dataclass(frozen=True)
class Cell:
    """A share of the images, in which each named factor keeps to some of its classes."""

    weight: float = 1
    allowed: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Design:
    """The classes that each factor takes. Shapes are those of the bank."""

    bank: Bank
    hue: Sequence[str]
    lightness: Sequence[str] = ("mid",)  # with "mid" among them, they are a flat fill's classes
    texture: Sequence[str] = ()  # none: a flat fill
    background: Sequence[str] = ("mid",)
    scale: Sequence[str] = ("normal",)
    position: Sequence[str] = ("centre",)
    scenes: Backgrounds | None = None  # whose classes replace the plain backgrounds
    size: int = 64
    zoom: float = 1  # multiplies every scale
    texture_side: int = SIDE
    label: str = "shape"
    attribute: str | None = "hue"
    factors: Sequence[str] = ("shape", "hue")  # those whose classes are recorded

    def __post_init__(self) -> None:
        known = self.spans | {"texture": TEXTURES, "background": BACKGROUNDS}
        for factor, names in known.items():
            _numbers(getattr(self, factor), list(names), factor)

    @property
    def spans(self) -> dict[str, Mapping[str, Sequence[Span]]]:
        lightness = FLAT_LIGHTNESS if "mid" in self.lightness else LIGHTNESS
        return {"hue": HUE_SPANS, "lightness": lightness, "scale": SCALES, "position": POSITIONS}

    @property
    def classes(self) -> dict[str, list[str]]:
        names = "hue", "lightness", "texture", "background", "scale", "position"
        classes = {"shape": self.bank.classes} | {name: list(getattr(self, name)) for name in names}
        if self.scenes:
            classes["background"] = self.scenes.classes
        return {factor: names for factor, names in classes.items() if names}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RenderedSplit(RecipeSplit):
    name: str
    factors: dict[str, Tensor]
    layout: Layout
    renderer: Renderer
    origins: Tensor  # the rows in the bank of its silhouettes
    scenes: Backgrounds | None
    scene_rows: Tensor | None
    digest: str

    def to(self, device: torch.device) -> Self:
        return replace(super().to(device), renderer=self.renderer.to(device))

    def _compose(self, rows: Tensor, with_masks: bool) -> tuple[Tensor, Tensor | None]:
        if not with_masks and not self.scenes:
            return self.renderer(self.layout.take(rows)), None
        images, masks = self.renderer(self.layout.take(rows), with_masks=True).split(3, 1)
        if self.scenes:  # the ground was black
            images = images.addcmul(1 - masks, self.bare_backgrounds(rows)).clamp_(max=1)
        return images.contiguous(), masks.contiguous()

    def bare_backgrounds(self, rows: Tensor) -> Tensor:
        if self.scenes and self.scene_rows is not None:
            return to_float(self.scenes.images.take(self.scene_rows[rows], self.device))
        grounds = self.layout.grounds[rows].to(self.device) / 255
        return grounds.view(-1, 1, 1, 1).expand(-1, 3, self.renderer.size, self.renderer.size)

    def groups(self) -> list[str]:
        # Named by part, as diagvib-animal validates on its training silhouettes by design.
        part = self.name.partition("_")[0]
        return [f"{part}-silhouette-{row}" for row in self.origins[self.layout.shapes].tolist()]


def _numbers(names: Sequence[str], known: Sequence[str], kind: str) -> np.ndarray:
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"There is no {kind} {some_of(unknown)}. Choose from {some_of(known, 12)}."
        )
    return np.array([known.index(name) for name in names], dtype=np.int64)


def _draw_classes(
    design: Design, cells: Sequence[Cell], count: int, seed: int, name: str
) -> dict[str, np.ndarray]:
    total, classes = sum(cell.weight for cell in cells), design.classes
    counts = [math.floor(cell.weight / total * count + 1e-6) for cell in cells]
    if not all(counts):
        least = math.ceil(total / min(cell.weight for cell in cells) - 1e-6)
        raise InputError(
            f"{count} images are too few for the '{name}' split to show each of its "
            f"{len(cells)} combinations. Ask for at least {least}."
        )
    _numbers([factor for cell in cells for factor in cell.allowed], list(classes), "factor")
    order = random_stream(seed, name, "order").permutation(sum(counts))
    drawn = {}
    for factor, known in classes.items():
        random = random_stream(seed, name, factor)
        choices = (_numbers(cell.allowed.get(factor, known), known, factor) for cell in cells)
        drawn[factor] = np.concatenate(list(map(random.choice, choices, counts)))[order]
    return drawn


def _members(
    labels: np.ndarray, pool: np.ndarray, wanted: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """For each wanted class, a random one of the pool's rows with that label."""
    pool = pool[np.argsort(labels[pool], kind="stable")]
    first, last = (np.searchsorted(labels[pool], wanted + step) for step in (0, 1))
    return pool[random.integers(first, last)]


def _draw_layout(
    design: Design, classes: dict[str, np.ndarray], shapes: np.ndarray, seed: int, name: str
) -> Layout:
    values = {}
    for factor, spans in design.spans.items():
        bounds = np.array([spans[each] for each in getattr(design, factor)])[classes[factor]]
        values[factor] = random_stream(seed, name, factor, "value").uniform(*bounds.T).T
    count, side, lightness = len(shapes), design.bank.masks.shape[-1], values["lightness"]
    windows = np.zeros((count, 3), np.int64)
    if design.texture:
        windows[:, 0] = _numbers(design.texture, TEXTURES, "texture")[classes["texture"]]
        room = design.texture_side - side
        windows[:, 1:] = random_stream(seed, name, "window").integers(0, room, (count, 2))
    else:
        lightness = lightness.mean(1, keepdims=True)
    colours = hsl_bytes(torch.tensor(values["hue"]), torch.tensor(lightness).expand(-1, 2))
    sides = np.rint(values["scale"] * design.zoom * side).clip(1).astype(np.int64)
    corners = ((design.size - 1) * values["position"] - (sides - 1) / 2).astype(np.int64)
    grounds = np.zeros(count, np.int64)
    if not design.scenes:
        grounds = np.array([BACKGROUNDS[each] for each in design.background])[classes["background"]]
    columns = shapes, colours, windows, sides[:, 0], corners, grounds
    return Layout(*(torch.as_tensor(column).contiguous() for column in columns))


def draw_split(
    design: Design, cells: Sequence[Cell], count: int, seed: int, name: str, parts: Sequence[str]
) -> RenderedSplit:
    """About `count` images, from the silhouettes in these parts of the bank."""
    bank, classes = design.bank, _draw_classes(design, cells, count, seed, name)
    pool = np.flatnonzero(np.isin(bank.parts, parts))
    if absent := np.setdiff1d(classes["shape"], bank.labels[pool]).tolist():
        raise InputError(
            f"{bank.name} has too few silhouettes of {some_of(bank.classes[c] for c in absent)} "
            f"to give the '{name}' split its own. Each class needs at least 3."
        )
    shapes = _members(bank.labels, pool, classes["shape"], random_stream(seed, name, "instance"))
    origins, shapes = np.unique(shapes, return_inverse=True)
    layout = _draw_layout(design, classes, shapes, seed, name)
    silhouettes = torch.from_numpy(bank.masks[origins])
    textures = texture_bank(design.texture_side) if design.texture else None
    scenes, scene_rows = design.scenes, None
    if scenes:
        random = random_stream(seed, name, "scene")
        chosen = _members(scenes.labels, scenes.rows[parts[0]], classes["background"], random)
        scene_rows = torch.from_numpy(chosen)
    labels = torch.from_numpy(classes[design.label])
    material = silhouettes, textures, scenes and scenes.digest, scene_rows
    return RenderedSplit(
        name=name,
        labels=labels,
        backgrounds=labels,
        environments=torch.zeros_like(labels),
        attributes=torch.from_numpy(classes[design.attribute]) if design.attribute else None,
        factors={factor: torch.from_numpy(classes[factor]) for factor in design.factors},
        layout=layout,
        renderer=Renderer.of(silhouettes, textures, design.size, layout.sides),
        origins=torch.from_numpy(origins),
        scenes=scenes,
        scene_rows=scene_rows,
        digest=digest_of("diagvib", design.size, *material, *layout),
    )


def rendered_benchmark(
    name: str,
    design: Design,
    splits: Mapping[str, RenderedSplit],
    notes: Sequence[str] = (),
    renamed: Mapping[str, list[str]] | None = None,
) -> Benchmark:
    """`renamed` has the classes of any factor that the splits label in another way."""
    classes = design.classes | dict(renamed or {})
    factors = {factor: classes[factor] for factor in design.factors}
    tables = (table for split in splits.values() for table in split.factors.values())
    labels, attributes = classes[design.label], classes.get(design.attribute or "", [])
    return Benchmark(
        name=name,
        classes=labels,
        size=design.size,
        splits=dict(splits),
        has_masks=True,
        digest=digest_of(labelled_digest(splits, labels, attributes), factors, *tables),
        notes=list(notes),
        skipped=design.bank.skipped + (design.scenes.skipped if design.scenes else []),
        attributes=attributes,
        factors=factors,
    )
