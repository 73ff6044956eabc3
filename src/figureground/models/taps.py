"""Features of chosen layers, from the same forward pass as the logits."""

import math
from collections.abc import Sequence

from torch import Tensor, nn

from figureground.core.errors import InputError
from figureground.models.borrowing import borrowed
from figureground.models.classifier import Classifier
from figureground.models.hooks import INPUT, watching

TRIAL_IMAGES = 2
MOST_PREFIX_TOKENS = 8  # Class, distillation and register tokens.


def batch_axis(shape: Sequence[int], count: int) -> int | None:
    """Which axis runs over `count` images: the first, or the second of a token sequence."""
    if len(shape) > 1 and shape[0] == count:
        return 0
    return 1 if len(shape) == 3 and shape[1] == count else None


class Taps:
    """`logits, features = Taps(classifier, layers)(images)`.

    Each feature is float32, N×C×H×W or N×D. Tokens become their patch grid, without the class
    token, or N×C×T×1 if they form none. A module that runs twice gives its last call.
    Making one costs a pass over two trial images, so make it once and call it for every batch.
    """

    def __init__(self, classifier: Classifier, layers: Sequence[str]) -> None:
        self.classifier = classifier
        self.layers = list(layers)
        self._overwritten: set[str] = set()
        self._batch_axes: dict[str, int] = {}
        if not self.layers:
            return
        seen: dict[str, tuple[Tensor, int]] = {}

        def see(layer: str, tensor: Tensor) -> None:
            seen[layer] = tensor, -1 if tensor.is_inference() else tensor._version

        with borrowed(self.classifier), watching(self.classifier.network, self.layers, see):
            self.classifier.run_network(self.classifier.trial_images(TRIAL_IMAGES))
        for layer in self.layers:
            axis = batch_axis(seen[layer][0].shape, TRIAL_IMAGES) if layer in seen else None
            if axis is None:
                fault = "does not give one feature set an image" if layer in seen else "never runs"
                raise InputError(
                    f"Layer {layer!r} of {self.classifier.name} {fault}. "
                    "Give --layers a block that every image passes through."
                )
            self._batch_axes[layer] = axis
            tensor, version = seen[layer]
            if tensor.is_inference() or tensor._version != version:
                self._overwritten.add(layer)

    def __call__(self, images: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        raw: dict[str, Tensor] = {}

        def keep(layer: str, tensor: Tensor) -> None:
            raw[layer] = tensor.clone() if layer in self._overwritten else tensor

        with watching(self.classifier.network, self.layers, keep):
            logits = self.classifier(images)
        return logits, {layer: self._arranged(layer, raw[layer]) for layer in self.layers}

    def _arranged(self, layer: str, features: Tensor) -> Tensor:
        features = features.movedim(self._batch_axes[layer], 0).float()
        if features.ndim > 4 or sum(side > 1 for side in features.shape[1:]) <= 1:
            return features.flatten(1)
        if features.ndim == 3:
            return self._token_grid(features)
        return features.permute(0, 3, 1, 2) if self._channels_trail(layer, features) else features

    def _token_grid(self, tokens: Tensor) -> Tensor:
        count = tokens.shape[1]
        declared = getattr(self.classifier.network, "num_prefix_tokens", None)
        side = math.isqrt(max(count - (declared or 0), 0))
        if side * side + (declared or 0) != count:  # Some networks add their class token late.
            side = math.isqrt(count)
        prefix = count - side * side
        tiles = side > 1 and prefix <= MOST_PREFIX_TOKENS and self.classifier.size % side == 0
        if prefix not in (0, declared) and not tiles:
            return tokens.transpose(1, 2).unsqueeze(3)
        return tokens[:, prefix:].unflatten(1, (side, side)).permute(0, 3, 1, 2)

    def _channels_trail(self, layer: str, maps: Tensor) -> bool:
        # The frame is square, so the two equal sides are the spatial ones.
        _, first, second, third = maps.shape
        if first != second or second != third:
            return first == second
        path = layer.removesuffix(INPUT).split(".")
        network = self.classifier.network
        lineage = [network.get_submodule(".".join(path[:end])) for end in range(len(path) + 1)]
        if isinstance(lineage[-1], nn.Conv2d):
            return False
        return type(lineage[-1]) in (nn.Linear, nn.LayerNorm) or any(
            getattr(module, "output_fmt", None) == "NHWC" or "Swin" in type(module).__name__
            for module in lineage
        )
