"""A private, frozen copy of somebody's classifier that also shows its inner features."""

import copy
from collections import Counter
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.export import Dim

from figureground.core.errors import InputError, cause_of
from figureground.core.shortages import out_of_memory
from figureground.models.classifier import Classifier, evaluating
from figureground.models.hooks import hookable_modules
from figureground.models.layers import find_layers, main_path, trace_calls, values_per_image
from figureground.models.repaired_graph import Graph, graph_of
from figureground.models.taps import Taps
from figureground.models.tracing import quietly

# Earlier maps add a little on clear objects, and lose much more on degraded ones.
DEPTHS = (1 / 2, 3 / 4)
WIDEST = 8192  # channels
TOLERANCE = 1e-3  # share of an output's largest value


class Tapped(nn.Module):
    """Maps images to the logits, then each layer's features. It never leaves eval mode."""

    def __init__(self, classifier: Classifier, layers: Sequence[str]) -> None:
        super().__init__()
        self.training = False
        self.classifier = classifier
        self.taps = Taps(classifier, layers)

    def train(self, mode: bool = True) -> Self:
        return self

    def forward(self, images: Tensor) -> list[Tensor]:
        logits, features = self.taps(images)
        return [logits, *features.values()]


def layers_to_read(classifier: Classifier, names: Sequence[str] | None = None) -> list[str]:
    """Two maps from the network's second half, and what enters its head."""
    found = find_layers(classifier, names)
    if found and names is None and classifier.default_layers is None:
        root = trace_calls(classifier, hookable_modules(classifier.network))
        runs = Counter(call.name for call in root.descendants())
        maps = {
            call.depth: call.name
            for call in main_path(root, root.depth)
            if runs[call.name] == 1 and values_per_image(call.shape) not in (0, *call.shape[1:])
        }
        depths = {min(maps, key=lambda at: abs(at - x * root.depth)) for x in DEPTHS if maps}
        found = list(dict.fromkeys([*(maps[depth] for depth in sorted(depths)), found[-1]]))
    with evaluating(classifier):
        _, features = Taps(classifier, found)(classifier.trial_images(2))
    return [layer for layer in found if features[layer].shape[1] <= WIDEST]


def _as_graph(tapped: Tapped) -> Graph:
    images = tapped.classifier.trial_images
    with quietly():
        exported = torch.export.export(tapped, (images(2),), dynamic_shapes=({0: Dim.AUTO},))
    graph = graph_of(exported, lambda name: name.removeprefix("classifier."))
    for trial in images(1), images(5).flip(3):
        for ours, theirs in zip(graph(trial), tapped(trial), strict=True):
            allowed = TOLERANCE * theirs.abs().max()
            if ours.shape != theirs.shape or not (ours - theirs).abs().max() <= allowed:
                raise ValueError("its traced copy gives other results")
    return graph


def private_copy(classifier: Classifier, layers: Sequence[str]) -> Tapped:
    """The classifier's own code, with weights of its own, on the CPU."""
    try:
        with torch.no_grad():  # TorchScript's copies would otherwise stay tied to their source.
            own = copy.deepcopy(classifier)
    except Exception as error:
        raise InputError(
            f"{classifier.name} can be neither traced nor copied ({cause_of(error)}), and fix "
            "never works on the original. Make it a module that copy.deepcopy accepts."
        ) from error
    own = own.altered(own.preprocess).cpu()
    own.live = True  # so that it runs in eval mode, even if it cannot be told to stay there
    for weight in own.parameters():
        weight.requires_grad_(False)
    return Tapped(own, layers)


def freeze(classifier: Classifier, layers: Sequence[str]) -> tuple[Graph | Tapped, str | None]:
    """A backbone on the CPU; and, if it still needs the model's code, the reason."""
    try:
        with evaluating(classifier, torch.device("cpu")):
            return _as_graph(Tapped(classifier, layers)), None
    except Exception as error:  # Tracing runs the user's code, and fails in any way.
        if out_of_memory(error) or (error.__cause__ and out_of_memory(error.__cause__)):
            raise
        return private_copy(classifier, layers), type(error).__name__
