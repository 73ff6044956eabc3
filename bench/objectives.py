"""The seven objectives with `quick` on scene-object. Run it again to go on after a stop.

python bench/objectives.py FOLDER   # FOLDER holds eth80/ (with its masks/) and places/
"""

import argparse
import statistics
from pathlib import Path

from figureground.recipes import RecipeSettings, build_recipe
from figureground.workflows.train import train

OBJECTIVES = "erm", "irm", "vrex", "groupdro", "fish", "mldg", "augment"
COLUMNS = {
    "test": "In distribution",
    "background_invariance": "Background-Invariance",
    "object_disambiguation": "Object-Disambiguation",
}


def mean_and_spread(runs, split):
    """The standard deviation has divisor n, as in the paper."""
    scores = [100 * run.results["accuracy"][split] for run in runs]
    spread = f" ± {statistics.pstdev(scores):.1f}" if len(scores) > 1 else ""
    return f"{statistics.mean(scores):.1f}{spread}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default="runs/objectives")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--device")
    args = parser.parse_args()
    objects = args.folder / "eth80"
    material = RecipeSettings(
        objects=objects, masks=objects / "masks", scenes=args.folder / "places"
    )
    benchmark = build_recipe("scene-object", material)

    lines = ["| Method | " + " | ".join(COLUMNS.values()) + " |", "|---|---|---|---|"]
    for method in OBJECTIVES:
        options = {"method": method, "steps": args.steps, "device": args.device}
        runs = [
            train(benchmark, seed=seed, out=args.out / f"{method}-{seed}", **options)
            for seed in range(args.seeds)
        ]
        cells = (mean_and_spread(runs, split) for split in COLUMNS)
        lines.append(f"| `{method}` | {' | '.join(cells)} |")
    print("\n".join(lines))


if __name__ == "__main__":
    main()
