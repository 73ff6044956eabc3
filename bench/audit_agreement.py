"""Does the default audit rank models as `--exact` does?

    python bench/audit_agreement.py RUN [RUN ...] --keep FOLDER

The runs must be trained on ETH-80's classes. They are audited on `scene-object` images of held-out
objects. Exact audits are slow, so they are kept in FOLDER by model and data.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from row import DATA
from scipy.stats import spearmanr

import figureground
from figureground.core.cache import key_of
from figureground.measure.layer_metrics import in_turns
from figureground.measure.result import Audit

TARGETS = {
    "probe": 0.9,
    "rsa": 0.9,
    "geometric": 0.9,
    "geometric, first layer": "none",
}  # and for all else:
TARGET = 0.95


def held_out(folder, count):
    """Validation objects join the test's two a class, since the probe needs three."""
    data = figureground.load_data(
        "scene-object", objects=folder / "eth80", scenes=folder / "places", object_scale=0.5
    )
    unseen = [record for record in data.records if record.split in ("val", "test")]
    chosen = in_turns(np.array([record.label for record in unseen]), np.random.default_rng(0))
    training = [record for record in data.records if record.split == "train"]
    return data.keeping(training + [replace(unseen[row], split="test") for row in chosen[:count]])


def figures(audit):
    last = list(audit.factorization)[-1]
    accuracies = {name: found.value for name, found in audit.accuracy.items()}
    early = {"geometric, first layer": next(iter(audit.factorization.values())).geometric}
    return accuracies | {"fbps": audit.weighting[last]} | dict(audit.factorization[last]) | early


def compared(run, data, options):
    """The exact audit's figures, then the default's at each seed."""

    def audit(**settings):
        return figureground.audit(run, data, images=False, device=options.device, **settings)

    defaults = [audit(seed=seed) for seed in range(options.seeds)]
    subject = (defaults[0].settings[name] for name in ("model_sha256", "data_sha256"))
    kept = options.keep / f"{key_of(*subject)}.json"
    if not kept.exists():
        kept.write_text(audit(exact=True).model_dump_json())
    return [figures(each) for each in (Audit.model_validate_json(kept.read_text()), *defaults)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--data", type=Path, default=DATA, help="holds eth80/ and places/")
    parser.add_argument("--images", type=int, default=320)
    parser.add_argument("--seeds", type=int, default=3, help="of the default; --exact has seed 0")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)
    data = held_out(options.data, options.images)
    by_model = [compared(run, data, options) for run in options.runs]

    seeds = " | ".join(f"Seed {seed}" for seed in range(options.seeds))
    print(f"| Figure | Range under --exact | Default | Target | {seeds} |")
    print("|---" * (4 + options.seeds) + "|")
    for name in by_model[0][0]:
        exact, *defaults = np.array([[each[name] for each in model] for model in by_model]).T
        ranks = " | ".join(f"{spearmanr(exact, default).statistic:.3f}" for default in defaults)
        span = " | ".join(f"{each.min():.3f} to {each.max():.3f}" for each in (exact, defaults[0]))
        print(f"| {name} | {span} | {TARGETS.get(name, TARGET)} | {ranks} |")


if __name__ == "__main__":
    main()
