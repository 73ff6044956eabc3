"""FactorSRC's source: rendered shapes whose labelled factors vary independently."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from figureground.core.errors import InputError, some_of
from figureground.core.seeds import derive_seed
from figureground.data.batches import Benchmark
from figureground.imaging.diagvib_textures import TEXTURES
from figureground.recipes.animals import ANIMALS, SIZE, animal_bank, animal_design, pair_cells
from figureground.recipes.backgrounds import all_scenes
from figureground.recipes.factors import BACKGROUNDS, HUES, LIGHTNESS, TARGET_HUES
from figureground.recipes.rendered import Cell, Design, draw_split, rendered_benchmark
from figureground.recipes.settings import MOST_IMAGES, DataSettings, flag
from figureground.recipes.silhouettes import Bank, drawn_families, read_bank

SOURCE_FACTORS = ("shape", "hue", "lightness", "texture", "background")
CALTECH_CLASSES = (
    *(0, 1, 4, 5, 6, 8, 9, 11, 12, 13, 15, 17, 18, 19, 20, 21, 22, 23, 24, 32, 35, 38, 39, 40, 45),
    *(46, 48, 50, 52, 55, 56, 57, 61, 63, 64, 65, 69, 72, 74, 75, 79, 80, 84, 85, 88, 93, 94, 96),
    *(99, 100),
)
TEXTURE_SIDE = 64


class SourceSettings(DataSettings):
    shapes: Path | None = None
    source_bank: Path | None = None  # in place of `shapes`, which is then the target's alone
    source_shapes: int | None = Field(default=None, ge=2)
    source_hues: int = Field(default=len(HUES), ge=2, le=len(HUES))
    source_factors: tuple[str, ...] = SOURCE_FACTORS
    source_pairing: Literal["independent", "tied", "target"] = "independent"
    source_animals: Path | None = None  # for the "target" pairing
    source_images: int = Field(
        default=30_000, ge=5, le=MOST_IMAGES
    )  # validation has a fifth as many
    source_merged_lightness: bool = False
    source_scenes: Path | None = None
    source_seed: int = 0

    @field_validator("source_factors", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("source_factors")
    @classmethod
    def _in_order(cls, factors: tuple[str, ...]) -> tuple[str, ...]:
        if not {"shape", "hue"} <= set(factors) <= set(SOURCE_FACTORS):
            raise ValueError(f"give shape, hue and any of {some_of(SOURCE_FACTORS[2:])}")
        return tuple(factor for factor in SOURCE_FACTORS if factor in factors)


def source_bank(shapes: Path) -> Bank:
    """The paper's fifty classes of Caltech's silhouettes, and all the classes of any other bank."""
    bank = read_bank(shapes)
    return bank.only(CALTECH_CLASSES) if bank.is_caltech else bank


def _spread_hues(count: int) -> list[str]:
    if count == len(TARGET_HUES):
        return list(TARGET_HUES)
    return [HUES[place * len(HUES) // count] for place in range(count)]


def _refuse_unused(settings: SourceSettings) -> None:
    pairing, factors = settings.source_pairing, settings.source_factors
    needs = {
        "source_animals": (pairing == "target", "--source-pairing target"),
        "source_merged_lightness": ("lightness" in factors, "the factor lightness"),
        "source_scenes": ("background" in factors, "the factor background"),
    }
    if pairing == "target":
        others = "source_bank", "source_merged_lightness", "source_scenes"
        needs |= dict.fromkeys(others, (False, "another --source-pairing"))
    for name, (met, need) in needs.items():
        if name in settings.changed() and not met:
            raise InputError(f"{flag(name)} has no use without {need}. Leave it out.")


def _design(settings: SourceSettings) -> tuple[Design, list[str]]:
    count, factors = settings.source_shapes, settings.source_factors
    if settings.source_pairing == "target":
        count = min(count or len(ANIMALS), len(ANIMALS))
        bank, notes = animal_bank(settings.source_animals, settings.shapes, count)
        return animal_design(bank), notes
    shapes = settings.source_bank or settings.shapes
    bank = source_bank(shapes) if shapes else drawn_families()
    if count and count > len(bank.classes):
        raise InputError(
            f"--source-shapes {count} is more than the {len(bank.classes)} classes that a source "
            f"can take from {bank.name}."
        )
    notes = ["The source's textures are procedural."] if "texture" in factors else []
    if shapes is None:
        notes.append("The source's shapes are built-in families that stand in for Caltech's.")
    # A factor that is left out does not vary. A texture needs two colours even so.
    unvaried = ["darker" if "texture" in factors else "mid"]
    scenes = settings.source_scenes
    design = Design(
        bank=bank.only(range(count or len(bank.classes))),
        hue=_spread_hues(settings.source_hues),
        lightness=list(LIGHTNESS) if "lightness" in factors else unvaried,
        texture=TEXTURES if "texture" in factors else (),
        background=list(BACKGROUNDS) if "background" in factors else ["mid"],
        scenes=all_scenes(scenes, "--source-scenes", SIZE, settings.source_seed)
        if scenes
        else None,
        texture_side=TEXTURE_SIDE,
        factors=factors,
    )
    return design, notes


def build_source(settings: SourceSettings | None = None) -> Benchmark:
    """The splits "train" and "val", with shapes as labels and hues as attributes."""
    settings = settings or SourceSettings()
    _refuse_unused(settings)
    design, notes = _design(settings)
    shapes, hues, cells = len(design.bank.classes), len(design.hue), [Cell()]
    if settings.source_pairing != "independent":
        if shapes != hues:
            raise InputError(
                f"--source-pairing tied gives each shape a hue, but there are {shapes} shapes and "
                f"{hues} hues. Make --source-shapes and --source-hues equal."
            )
        cells = pair_cells(design, np.eye(shapes))
    seed, images = derive_seed(settings.source_seed, "source"), settings.source_images
    # The bank's held-out silhouettes are the target's test, if the two share a bank.
    held_out = "train" if settings.source_pairing == "target" else "val"
    splits = {
        "train": draw_split(design, cells, images, seed, "train", ["train"]),
        "val": draw_split(design, cells, images // 5, seed, "val", [held_out]),
    }
    renamed = {}
    if settings.source_merged_lightness:
        renamed["lightness"] = ["not bright", "bright"]
        for split in splits.values():
            split.factors["lightness"] = (split.factors["lightness"] == len(LIGHTNESS) - 1).long()
    benchmark = rendered_benchmark("source", design, splits, notes, renamed)
    return replace(benchmark, settings=settings.recorded())
