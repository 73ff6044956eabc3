"""A fusion model's two shifted accuracies at every setting of its dial, from one pass."""

import torch
from torch import Tensor
from torch.nn import functional as F

from figureground.measure.viewer import default_batch_size
from figureground.methods.calibration import CONTEXTS, Heard, accuracy_curve
from figureground.models.dial import find_dial
from figureground.recipes.pairing import DISAMBIGUATION, INVARIANCE
from figureground.recipes.splits import RecipeSplit
from figureground.studies.measures import Measured, Trained
from figureground.training.scoring import predict


def measure(trained: Trained) -> Measured:
    """Nothing for a model without a dial, or for data without the two tests."""
    classifier, dial = trained.classifier, find_dial(trained.classifier.network)
    measured: Measured = {}
    heads: list[tuple[Tensor, Tensor]] = []
    for name in INVARIANCE, DISAMBIGUATION:
        split = trained.benchmark.splits.get(name)
        if dial is None or not isinstance(split, RecipeSplit):
            return {}
        heads.clear()
        batch_size = default_batch_size(classifier.size, trained.device)
        with dial.register_forward_pre_hook(lambda _, logits: heads.append(logits)):
            predict(classifier, split.to(trained.device), batch_size)
        by_object, by_scene = map(torch.cat, zip(*heads, strict=True))
        right = F.one_hot(split.labels, len(classifier.classes)).bool().to(trained.device)
        curve = accuracy_curve(dial, Heard(by_object, by_scene, right, split.backgrounds))
        measured[f"dial_{name}"] = curve.double().numpy()
    return {"dial_context": CONTEXTS.double().numpy().round(6), **measured}
