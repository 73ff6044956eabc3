"""Finding an early, a middle and the last representation of any network."""

import difflib
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from torch import Tensor, nn

from figureground.core.errors import InputError, some_of
from figureground.models.borrowing import borrowed
from figureground.models.classifier import Classifier
from figureground.models.hooks import INPUT, hookable_modules, watching
from figureground.models.taps import TRIAL_IMAGES, Taps, batch_axis

DEPTHS = (1 / 3, 2 / 3)


@dataclass
class _Call:
    """One run of a module. Depth counts the weight matrices and kernels applied so far."""

    name: str
    module: nn.Module
    depth_before: int = 0
    depth: int = 0
    input_shape: Sequence[int] = ()
    shape: Sequence[int] = ()
    inner: list["_Call"] = field(default_factory=list)

    @property
    def span(self) -> int:
        return self.depth - self.depth_before

    def descendants(self) -> Iterator["_Call"]:
        for call in self.inner:
            yield from call.descendants()
            yield call


def find_layers(classifier: Classifier, names: Sequence[str] | None = None) -> list[str]:
    """Up to three layers, early to last, or the checked `names`.

    A layer is a submodule's name, for its output, or `NAME:input`. The last is the head's input.
    """
    modules = hookable_modules(classifier.network)
    if names is not None:
        names = [names] if isinstance(names, str) else names
        return _checked(list(dict.fromkeys(names)), classifier, modules)
    if classifier.default_layers is not None:
        return list(classifier.default_layers)
    if not modules:
        return []

    root = trace_calls(classifier, modules)
    runs = Counter(call.name for call in root.descendants())
    head = _head(root, classifier)
    depth = head.depth_before if head else root.depth
    stops = [
        call
        for call in main_path(root, depth)
        if 0 < call.depth <= depth and runs[call.name] == 1 and values_per_image(call.shape)
    ]
    if head:
        last, width = head.name + INPUT, values_per_image(head.input_shape)
        if width == 3 * classifier.size**2 and not depth:  # A linear model of the pixels.
            return []
    else:
        stops = [call for call in stops if values_per_image(call.shape) != classifier.reading.width]
        if not stops:
            return []
        last, width, depth = stops[-1].name, values_per_image(stops[-1].shape), stops[-1].depth

    # At each depth, the map as it is passed on: after its norm and activation.
    ends: dict[int, _Call] = {}
    for call in stops:
        is_last = call.depth == depth and values_per_image(call.shape) <= width
        pooled = call.depth in ends and _is_vector(call.shape) > _is_vector(ends[call.depth].shape)
        if not is_last and not pooled:
            ends[call.depth] = call
    chosen: set[int] = set()
    for share in DEPTHS[: len(ends)]:
        chosen.add(min(ends.keys() - chosen, key=lambda at: (abs(at - share * depth), at)))
    return [*(ends[at].name for at in sorted(chosen)), last]


def values_per_image(shape: Sequence[int]) -> int:
    """Numbers for each image, or 0 if the tensor is not laid out by image."""
    return 0 if batch_axis(shape, TRIAL_IMAGES) is None else math.prod(shape) // TRIAL_IMAGES


def _is_vector(shape: Sequence[int]) -> bool:
    return values_per_image(shape) in shape[1:]


def _has_weights(module: nn.Module) -> bool:
    own = (weight.ndim > 1 for weight in module.parameters(recurse=False))
    return isinstance(module, nn.Linear | nn.Conv2d | nn.MultiheadAttention) or (
        any(own) and not any(module.children())
    )


def trace_calls(classifier: Classifier, modules: dict[str, nn.Module]) -> _Call:
    root = _Call("", classifier.network)
    running = [root]

    def see(layer: str, tensor: Tensor) -> None:
        name = layer.removesuffix(INPUT)
        if layer != name:
            running.append(_Call(name, modules[name], root.depth, input_shape=tensor.shape))
        elif any(call.name == name for call in running):
            # Modules that returned no tensor are still open.
            while (call := running.pop()).name != name:
                running[-1].inner += call.inner
            root.depth += _has_weights(call.module)
            call.depth, call.shape = root.depth, tensor.shape
            running[-1].inner.append(call)

    layers = [*modules, *(name + INPUT for name in modules)]
    with borrowed(classifier), watching(classifier.network, layers, see):
        classifier.run_network(classifier.trial_images(TRIAL_IMAGES))
    root.inner += [call for unclosed in running[1:] for call in unclosed.inner]
    return root


def _head(root: _Call, classifier: Classifier) -> _Call | None:
    """The last weighted module that gives a score for each class."""
    heads = [
        call
        for call in root.descendants()
        if _has_weights(call.module)
        and values_per_image(call.input_shape)
        and call.shape[-1 if isinstance(call.module, nn.Linear) else 1] == classifier.reading.width
        and (_is_vector(call.shape) or call.depth == root.depth)
    ]
    return heads[-1] if heads else None


def _holds_blocks(call: _Call) -> bool:
    """Whether it runs several deep modules of one kind, as a stage does and a block does not."""
    return any(
        count > 1
        for parent in (call, *call.descendants())
        for count in Counter(type(part.module) for part in parent.inner if part.span > 1).values()
    )


def main_path(parent: _Call, depth: int) -> Iterator[_Call]:
    """The stages and blocks that everything flows through, but not the branches within blocks."""
    for call, following in zip_longest(parent.inner, parent.inner[1:]):
        is_block = following and call.span > 1 and type(following.module) is type(call.module)
        if is_block and values_per_image(following.input_shape) > values_per_image(call.shape):
            continue  # As in a dense block, whose layers each add a few channels to the rest.
        is_chain = type(call.module).forward is nn.Sequential.forward
        if call.span > depth / 3 and (is_chain or _holds_blocks(call) or call.span >= depth):
            yield from main_path(call, depth)
        yield call


def _checked(names: list[str], classifier: Classifier, modules: dict[str, nn.Module]) -> list[str]:
    if names and not modules:
        raise InputError(
            f"{classifier.name} has no layers that can be read (ONNX and TorchScript hide them). "
            "Leave out --layers."
        )
    for name in names:
        if name.removesuffix(INPUT) not in modules:
            close = difflib.get_close_matches(name, modules, n=3)
            shallow = sorted(modules, key=lambda other: other.count("."))
            raise InputError(
                f"{classifier.name} has no layer {name!r}. "
                + (f"Did you mean {some_of(close)}? " if close else "")
                + f"Its layers include {some_of(shallow, 15)}."
            )
    return Taps(classifier, names).layers  # Refuses one that never runs, before any long work.
