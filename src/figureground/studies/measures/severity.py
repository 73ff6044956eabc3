"""Object-Disambiguation accuracy at each severity of corruption."""

from figureground.imaging.corruptions import SEVERITIES
from figureground.measure.viewer import default_batch_size
from figureground.recipes.composed import ComposedSplit
from figureground.recipes.pairing import DISAMBIGUATION
from figureground.studies.measures import Measured, Trained
from figureground.training.scoring import predict


def measure(trained: Trained) -> Measured:
    """Nothing for data without graded corruptions."""
    split = trained.benchmark.splits.get(DISAMBIGUATION)
    if not isinstance(split, ComposedSplit) or split.severities is None:
        return {}
    batch_size = default_batch_size(trained.classifier.size, trained.device)
    right = predict(trained.classifier, split.to(trained.device), batch_size) == split.labels
    return {
        f"severity_{level}": float(right[split.severities == level].double().mean())
        for level in SEVERITIES
    }
