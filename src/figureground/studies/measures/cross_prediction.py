"""What each factor's code says of the other factors, in the source and in the target."""

import numpy as np
import torch

from figureground.core.seeds import random_stream
from figureground.measure.cross_prediction import cross_prediction
from figureground.models.features import reader_of
from figureground.models.networks.pair_heads import FactorHeads
from figureground.studies.measures import Measured, Trained


@torch.no_grad()
def measure(trained: Trained) -> Measured:
    measured: Measured = {"direct_prediction": None, "leaked_prediction": None}
    reader, data = reader_of(trained.classifier, trained.record, trained.device), trained.benchmark
    if reader is None or not isinstance(heads := reader.network.heads, FactorHeads):
        return measured

    def encode(features: torch.Tensor) -> torch.Tensor:
        return heads.encoders.codes(reader.network.standardised(features))

    if data.source is not None:
        splits = (reader.source(data.source, name).through(encode) for name in ("train", "val"))
        matrix = cross_prediction(*((split.features, split.attributes) for split in splits))
        others = matrix[~np.eye(len(matrix), dtype=bool)]
        measured["cross_prediction"] = matrix
        measured["direct_prediction"] = float(matrix.diagonal().mean())
        measured["leaked_prediction"] = float(others.mean()) if len(others) else None
    if "test" in data.splits and len(data.splits["test"]) > 1:
        test = reader.target(data, "test").through(encode)
        codes = heads.readout.mixtures(test.features).transpose(0, 1)
        labels = torch.stack([test.attributes, test.labels], 1)
        halves = torch.from_numpy(random_stream(0, "halves").permutation(len(test))).chunk(2)
        measured["target_cross_prediction"] = cross_prediction(
            *((codes[rows], labels[rows]) for rows in halves)
        )
    return measured
