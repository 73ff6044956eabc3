"""Seen and unseen accuracy as a bias favours the unseen pairs. It is tuned on the test split."""

import numpy as np

from figureground.models.features import reader_of
from figureground.studies.measures import Measured, Trained
from figureground.training.frozen import choices_on

NAMES = "seen", "unseen", "harmonic_mean", "area"


def measure(trained: Trained) -> Measured:
    reader, data = reader_of(trained.classifier, trained.record, trained.device), trained.benchmark
    sweep = choices_on(reader, data, "test").sweep() if reader and "test" in data.splits else None
    if sweep is None:
        return {f"calibrated_{name}": None for name in NAMES}
    summary: Measured = {f"calibrated_{name}": value for name, value in sweep.summary().items()}
    return summary | {"bias_curve": np.stack([sweep.biases, sweep.seen, sweep.unseen])}
