"""`ao-clevr`: one rendered solid an image, each shape in colours of its own in training."""

from collections import defaultdict
from pathlib import Path

from figureground.core.errors import InputError, some_of
from figureground.core.seeds import random_stream
from figureground.core.tables import read_table
from figureground.data.batches import Benchmark
from figureground.data.example import Data, Record
from figureground.data.files import Files, clean_path, file_name
from figureground.recipes.drawn_pairs import AO_CLEVR, draw_photos, pair_counts
from figureground.recipes.pairs import photo_benchmark, read_chosen, seen_pairs, shared_out
from figureground.recipes.settings import RecipeSettings

SHAPES = ["sphere", "cube", "cylinder"]
COLOURS = {
    3: ["red", "green", "blue"],
    8: ["red", "purple", "yellow", "blue", "green", "cyan", "gray", "brown"],
}
TABLE = "objects_metadata.csv"
SHARES = 0.6, 0.2, 0.2


def _listed(root: Path, colours: list[str], seed: int) -> Data:
    """Every image of these colours, with each pair's images shared out among the splits."""
    root = next((base for base in (root, root / "ao_clevr") if (base / TABLE).is_file()), root)
    if not (root / TABLE).is_file() or not (root / "images").is_dir():
        raise InputError(f"--objects {root} is not AO-CLEVR, which has images/ and {TABLE}.")
    files = defaultdict(set)
    for row in read_table(root / TABLE, ("image_filename", "color", "shape")):
        pair = row["color"].lower().replace("grey", "gray"), row["shape"].lower()
        files[pair].add(file_name(clean_path(row["image_filename"])))
    wanted = [(colour, shape) for colour in colours for shape in SHAPES]
    if missing := [" ".join(pair) for pair in wanted if not files[pair]]:
        raise InputError(f"{root / TABLE} lists no {some_of(missing)}. Give the whole of AO-CLEVR.")
    records = []
    for colour, shape in wanted:
        names = sorted(files[colour, shape])
        parts = shared_out(len(names), SHARES, random_stream(seed, "ao-clevr", colour, shape))
        records += [
            Record(name, SHAPES.index(shape), name, attribute=colour, split=part)
            for name, part in zip(names, parts, strict=True)
        ]
    images = {record.name: str(root / "images" / record.name) for record in records}
    note = "The paper does not publish its pairs of AO-CLEVR, so these may differ."
    return Data(root.name, SHAPES, records, Files(images, {}), False, notes=[note])


def clevr_benchmark(name: str, settings: RecipeSettings) -> Benchmark:
    if (colours := COLOURS.get(settings.class_count or len(SHAPES))) is None:
        raise InputError(f"{name} has 3 or 8 colours, not --class-count {settings.class_count}.")
    seen = seen_pairs(len(colours), len(SHAPES), settings)
    if settings.objects is None:
        photos = draw_photos(AO_CLEVR, SHAPES, colours, pair_counts(seen, settings), settings)
    else:
        data = _listed(settings.objects.expanduser(), colours, settings.data_seed)
        photos = read_chosen(data, colours, seen, settings)
    return photo_benchmark(name, photos)
