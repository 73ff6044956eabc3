"""`diagvib`: DiagViB-6's studies, in which one factor is predicted and another is tied to it."""

import itertools

from figureground.core.errors import InputError
from figureground.data.batches import Benchmark
from figureground.recipes.rendered import Cell, Design, draw_split, rendered_benchmark
from figureground.recipes.settings import RecipeSettings
from figureground.recipes.silhouettes import Bank, drawn_things
from figureground.recipes.source import source_bank

SIZE = 128
FACTORS = ("shape", "hue", "lightness", "texture", "scale", "position")
STUDIES = ("zso", "zgo", "fgo-5", "fgo-10", "fgo-20", "cgo-1", "cgo-2", "cgo-3", "chgo")
# By draw: three classes of each factor, and the cue class that CGO adds to each predicted class.
_DIGITS = (5, 2, 0), (8, 6, 1), (2, 4, 3), (0, 4, 1), (1, 8, 6)
_ADDED = (1, 2, 1), (1, 0, 1), (2, 2, 1), (1, 2, 0), (1, 0, 1)
_DRAWS = {
    "hue": (
        ("magenta", "green", "yellow"),
        ("magenta", "yellow", "red"),
        ("red", "blue", "magenta"),
        ("cyan", "magenta", "green"),
        ("red", "yellow", "cyan"),
    ),
    "lightness": (
        ("brighter", "darker", "dark"),
        ("darker", "brighter", "dark"),
        ("brighter", "dark", "bright"),
        ("brighter", "bright", "dark"),
        ("bright", "darker", "dark"),
    ),
    "texture": (
        ("tiles", "lava", "bricks"),
        ("wood", "tiles", "carpet"),
        ("wood", "carpet", "lava"),
        ("lava", "wood", "carpet"),
        ("carpet", "tiles", "bricks"),
    ),
    "scale": (
        ("larger", "smaller", "small"),
        ("larger", "large", "normal"),
        ("normal", "large", "small"),
        ("larger", "normal", "small"),
        ("larger", "large", "smaller"),
    ),
    "position": (
        ("centre right", "upper centre", "upper left"),
        ("lower right", "centre left", "upper right"),
        ("upper right", "upper left", "centre left"),
        ("lower centre", "centre left", "upper left"),
        ("lower centre", "upper centre", "centre left"),
    ),
}

Weights = dict[tuple[int, int], float]  # by predicted class and cue class


def study_cells(study: str, draw: int) -> tuple[Weights, dict[str, Weights]]:
    """The cells of training, and those of each test on cells that training lacks or neglects."""
    grid = list(itertools.product(range(3), range(3)))
    diagonal = dict.fromkeys(((u, u) for u in range(3)), 1.0)
    kind, _, level = study.partition("-")
    if kind == "zso":
        return dict.fromkeys(grid, 1.0), {}
    if kind == "chgo":
        training = {(0, 0): 2.0} | dict.fromkeys(itertools.product((1, 2), (1, 2)), 1.0)
        held = {"test_unseen": [(0, 1), (0, 2)], "test_unseen_cue": [(1, 0), (2, 0)]}
        return training, {name: dict.fromkeys(cells, 1.0) for name, cells in held.items()}
    training = dict(diagonal)
    if kind == "cgo":
        training |= {(u, _ADDED[draw][u]): 1.0 for u in range(int(level))}
    scored = {cell: 1.0 for cell in grid if cell not in training}
    if kind == "fgo":
        training |= dict.fromkeys(scored, int(level) / (100 - int(level)) / 2)
    return training, {"test_unseen": scored}


def _digits(settings: RecipeSettings) -> tuple[Bank, list[str]]:
    bank = source_bank(settings.shapes) if settings.shapes else drawn_things()
    if len(bank.classes) < 10:
        raise InputError(
            f"diagvib draws from 10 shape classes, but --shapes {settings.shapes} has "
            f"{len(bank.classes)}. Give MNIST's folder, or a larger bank."
        )
    notes = [] if bank.name == "MNIST" else [f"Shapes of {bank.name} stand in for MNIST's digits."]
    return bank.only(_DIGITS[settings.draw]), [*notes, "The textures are procedural."]


def diagvib_benchmark(name: str, settings: RecipeSettings) -> Benchmark:
    study, predicted, cue = str(settings.correlation), settings.predict, settings.cue
    if study != "zso" and cue == predicted:
        raise InputError(f"--predict and --cue are both {cue}. Give --cue another factor.")
    bank, notes = _digits(settings)
    design = Design(
        bank=bank,
        size=settings.size,
        zoom=settings.size / SIZE,
        label=predicted,
        attribute=None,
        factors=FACTORS,
        **{factor: draws[settings.draw] for factor, draws in _DRAWS.items()},  # type: ignore[arg-type]
    )

    def cells(weights: Weights) -> list[Cell]:
        classes = design.classes
        if study == "zso":
            return [Cell(1, {predicted: [each]}) for each in classes[predicted]]
        return [
            Cell(weight, {predicted: [classes[predicted][u]], cue: [classes[cue][v]]})
            for (u, v), weight in weights.items()
        ]

    training, scored = study_cells(study, settings.draw)
    tests = settings.test_size or 10_000
    off_diagonal = tests // 2 if study[:3] in ("zgo", "fgo") else tests
    plans = {
        "train": (training, settings.train_size or 43_740, "train"),
        "val": (training, settings.val_size or 8748, "val"),
        "test": (training, tests, "test"),
        **{split: (weights, off_diagonal, "test") for split, weights in scored.items()},
    }
    splits = {
        split: draw_split(design, cells(weights), count, settings.data_seed, split, [part])
        for split, (weights, count, part) in plans.items()
    }
    return rendered_benchmark(name, design, splits, notes)
