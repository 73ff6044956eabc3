"""Every method with `quick` on a recipe made of ETH-80 objects and Places scenes.

python bench/objectives.py FOLDER [--recipe color-object]
"""

from functools import cache

import seeded

from figureground.methods import METHODS
from figureground.methods.pairs import PairMethod
from figureground.recipes import RecipeSettings, build_recipe
from figureground.workflows.train import train

COLUMNS = {
    "test": "In distribution",
    "background_invariance": "Background-Invariance",
    "object_disambiguation": "Object-Disambiguation",
}
VARIANTS = {
    name: {"method": name} for name, kind in METHODS.items() if not issubclass(kind, PairMethod)
}
VARIANTS["erm, last checkpoint"] = {"method": "erm", "select": "last"}


@cache
def benchmark(recipe, folder):
    scenes = {"scenes": folder / "places"} if recipe == "scene-object" else {}
    material = RecipeSettings(objects=folder / "eth80", object_scale=0.75, graded_p_co=(), **scenes)
    return build_recipe(recipe, material)


def measure(args, variant, seed):
    out = args.out / "-".join([args.recipe, *VARIANTS[variant].values(), str(seed)])
    options = {"seed": seed, "out": out, "steps": args.steps, "device": args.device}
    run = train(benchmark(args.recipe, args.folder), **options, **VARIANTS[variant])
    row = {title: run.results["accuracy"][split] for split, title in COLUMNS.items()}
    return {variant: row | {"Mean of those two": sum(list(row.values())[1:]) / 2}}


if __name__ == "__main__":
    parser = seeded.parser(__doc__, "runs/objectives", list(VARIANTS))
    parser.add_argument(
        "--recipe", choices=["scene-object", "color-object"], default="scene-object"
    )
    seeded.print_table(measure, parser.parse_args())
