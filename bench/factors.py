"""Time FactorSRC-IL at the quick scale: a first run, and a target fit once all else is cached.

    python bench/factors.py [--data FOLDER] [--device cuda]

Both are whole `train` calls on diagvib-animal, from reading the bank to writing the run folder.
"""

from row import Row, apart, clock, main

import figureground

FIRST_RUN_LIMIT, FIT_LIMIT = 600, 20  # seconds


def timed_run(shapes, device, out):
    train = figureground.train  # imports PyTorch
    start = clock()
    run = train("diagvib-animal", method="factorsrc-il", shapes=shapes, device=device, out=out)
    return clock() - start, run.record.weights_sha256


def rows(options):
    bank = options.data / "caltech101-silhouettes"
    shapes, name = (bank, "Caltech") if bank.is_dir() else (None, "built-in")
    (first, weights), first_peak = apart(timed_run, shapes, options.device, options.scratch / "a")
    (again, repeated), peak = apart(timed_run, shapes, options.device, options.scratch / "b")
    note = f"against the limit; {name} shapes; empty cache"
    yield Row("FactorSRC-IL, first quick run", first, FIRST_RUN_LIMIT, "s", 1, first_peak, note)
    note = "against the limit; features and encoders cached"
    yield Row("FactorSRC-IL, target fit", again, FIT_LIMIT, "s", 1, peak, note, weights == repeated)


if __name__ == "__main__":
    main(rows)
