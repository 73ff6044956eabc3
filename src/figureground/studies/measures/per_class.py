"""Mean per-class accuracy on each test split, over the classes that the split holds."""

from figureground.measure.viewer import default_batch_size
from figureground.studies.measures import Measured, Trained
from figureground.training.scoring import predict


def measure(trained: Trained) -> Measured:
    batch_size = default_batch_size(trained.classifier.size, trained.device)
    measured: Measured = {}
    for name, split in trained.benchmark.splits.items():
        if name.startswith("test"):
            labels = split.labels
            right = predict(trained.classifier, split.to(trained.device), batch_size) == labels
            shares = [float(right[labels == each].double().mean()) for each in labels.unique()]
            measured[f"per_class_{name}"] = sum(shares) / len(shares)
    return measured
