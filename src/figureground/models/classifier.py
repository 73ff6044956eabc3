"""The one face that every model shows: float RGB in, logits out."""

import copy
import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, Self

import torch
from torch import Tensor, nn

from figureground.core.devices import choose_device
from figureground.core.errors import InputError
from figureground.core.memory import reusing_memory
from figureground.core.shortages import out_of_memory
from figureground.data.preprocess import Preprocess
from figureground.models.borrowing import borrowed, device_of, eval_mode, precision_of
from figureground.models.dial import find_dial
from figureground.models.networks.frozen import FrozenNetwork
from figureground.models.outputs import Reading, find_reading, linear_outputs

Channels = float | Sequence[float]


class Classifier(nn.Module):
    """Maps float RGB in [0, 1], N × 3 × `size` × `size`, to float32 logits, N × `len(classes)`.

    It only normalises: `preprocess` says how photographs are resized and cropped beforehand.
    How to read the network's output is decided here, once, from a pass over trial images.
    `bgr` reverses the channels after normalising.
    `live` marks a network that its owner is still using, whose mode and device are theirs.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        network: nn.Module,
        *,
        name: str,
        preprocess: Preprocess,
        classes: Sequence[str] | None = None,
        mean: Channels | None = None,
        std: Channels | None = None,
        notes: Sequence[str] = (),
        usual_backgrounds: dict[str, str] | None = None,
        default_layers: Sequence[str] | None = None,
        bgr: bool = False,
        live: bool = False,
    ) -> None:
        super().__init__()
        self.training = network.training if hasattr(network, "training") and not live else False
        self.network = network
        self.name = name
        self.preprocess = preprocess
        self.usual_backgrounds = dict(usual_backgrounds or {})
        self.default_layers = None if default_layers is None else list(default_layers)
        self.bgr = bgr
        self.live = live
        self._set_normalisation(0.0 if mean is None else mean, 1.0 if std is None else std)
        # A transformer's lone patch convolution gains nothing from the layout.
        self.channels_last = sum(isinstance(part, nn.Conv2d) for part in network.modules()) > 1
        self.reading = self._find_reading(None if classes is None else len(classes))
        self._set_classes(classes)
        self.notes = [*notes, *self.reading.notes()]

    @property
    def size(self) -> int:
        return self.preprocess.size

    @property
    def context(self) -> float | None:
        """The setting of a fusion model's dial. Other models have none."""
        dial = find_dial(self.network)
        return None if dial is None else round(float(dial.context), 6)

    @property
    def attributes(self) -> list[str]:
        """In the order of `attribute_logits`. Empty for a model trained without attributes."""
        network = self.network
        return list(network.architecture.attributes) if isinstance(network, FrozenNetwork) else []

    def attribute_logits(self, images: Tensor) -> Tensor:
        if not isinstance(self.network, FrozenNetwork):
            raise InputError(f"{self.name} was trained without attributes, so it names none.")
        with eval_mode(self.network) if not self.training else nullcontext():
            return self.network.attribute_logits(self._normalised(images)).float()

    def _normalised(self, images: Tensor) -> Tensor:
        # Always a fresh tensor, so a network that works in place cannot spoil the caller's images.
        return (images - self.mean.to(images.device)).div_(self.std.to(images.device))

    def forward(self, images: Tensor) -> Tensor:
        with eval_mode(self.network) if self.live and not self.training else nullcontext():
            output = self.run_network(images)
        scores = self.reading.scores(output, images.shape[0], self.name)
        logits = self.reading.logits(scores)
        # The check waits for the device, which neither training nor a traced graph can afford.
        if not (self.training or torch.compiler.is_compiling() or logits.isfinite().all()):
            if scores.isfinite().all():
                raise InputError(
                    f"{self.name} gave probabilities on trial images, but now gives values "
                    "outside 0 to 1. Make it return one logit for each class."
                )
            raise InputError(
                f"{self.name} returned NaN or infinite scores. Check its weights, its precision, "
                "and that --mean and --std are those it was trained with."
            )
        return logits

    def run_network(self, images: Tensor) -> Any:
        """The network's own output for `images`, unread and unchecked."""
        normalised = self._normalised(images)
        if self.bgr:
            normalised = normalised.flip(1)
        layout = torch.channels_last if self.channels_last else torch.contiguous_format
        inputs = normalised.to(precision_of(self.network)).contiguous(memory_format=layout)
        try:
            return self.network(inputs)
        except InputError:
            raise
        except Exception as error:
            if out_of_memory(error):
                raise InputError(
                    f"{self.name} ran out of memory on {len(images)} images. Lower --batch-size."
                ) from error
            if not self.channels_last:
                cause = str(error).strip().splitlines() or [""]
                raise InputError(
                    f"{self.name} failed on images of shape {tuple(images.shape)} "
                    f"({type(error).__name__}: {cause[-1][:300]}). It must take float RGB, "
                    "N×3×H×W. If it was made for another size, give --size."
                ) from error
        # Code that calls .view() needs the ordinary layout.
        self.channels_last = False
        return self.run_network(images)

    def digest(self) -> str:
        """The SHA-256 of the network's weights, the same on any device."""
        digest = hashlib.sha256()
        state = self.network.state_dict()
        if not state and isinstance(self.network, torch.jit.ScriptModule):
            # Freezing moves the weights into the graph.
            state = dict(self.network.code_with_constants[1].const_mapping)
        for key, value in state.items():
            digest.update(key.encode())
            for part in value if isinstance(value, tuple) else (value,):
                if isinstance(part, Tensor):
                    flat = (part.dequantize() if part.is_quantized else part).cpu().reshape(-1)
                    digest.update(f"{part.dtype}{tuple(part.shape)}".encode())
                    digest.update(flat.contiguous().view(torch.uint8).numpy().data)
                else:
                    digest.update(repr(part).encode())
        return digest.hexdigest()

    def altered(
        self,
        preprocess: Preprocess,
        classes: Sequence[str] | None = None,
        mean: Channels | None = None,
        std: Channels | None = None,
    ) -> Self:
        """A copy in eval mode with other settings. It shares the network, and leaves it alone."""
        twin = copy.copy(self)
        for key, value in vars(self).items():
            if isinstance(value, dict | list | set):
                vars(twin)[key] = copy.copy(value)
        twin.live = self.live or any(getattr(part, "training", False) for part in self.modules())
        twin.training = False
        twin.preprocess = preprocess
        twin._set_normalisation(
            self.mean.flatten().tolist() if mean is None else mean,
            self.std.flatten().tolist() if std is None else std,
        )
        if classes is not None:
            twin._set_classes(classes)
        return twin

    def trial_images(self, count: int) -> Tensor:
        """Fixed images that differ in colour and texture, on the network's device."""
        generator = torch.Generator().manual_seed(0)
        colours = torch.rand(count, 3, 1, 1, generator=generator)
        noise = torch.rand(count, 3, self.size, self.size, generator=generator)
        contrast = torch.linspace(0.05, 1, count).view(-1, 1, 1, 1)
        return colours.lerp(noise, contrast).to(device_of(self.network))

    def _set_normalisation(self, mean: Channels, std: Channels) -> None:
        for option, given in (("mean", mean), ("std", std)):
            values = torch.as_tensor(given, dtype=torch.float32).flatten().tolist()
            lowest = 0 if option == "std" else -math.inf
            if len(values) not in (1, 3) or not all(lowest < x < math.inf for x in values):
                raise InputError(
                    f"--{option} takes one or three {'positive ' * (option == 'std')}numbers, "
                    f"for pixels from 0 to 1, not {given}."
                )
            with torch.inference_mode(False):
                channels = torch.tensor(values, device=device_of(self.network)).view(-1, 1, 1)
            self.register_buffer(option, channels, persistent=False)

    def _set_classes(self, classes: Sequence[str] | None) -> None:
        count = self.reading.class_count
        if classes is not None and len(classes) != count:
            raise InputError(
                f"{self.name} scores {count} classes, but {len(classes)} class names were given. "
                "Give --classes one name a line, in the order of the outputs."
            )
        self.named = classes is not None
        self.classes = [str(name) for name in (range(count) if classes is None else classes)]

    def _find_reading(self, class_count: int | None) -> Reading:
        images = self.trial_images(4)
        with borrowed(self.network), linear_outputs(self.network) as linear:
            output = self.run_network(images)
            reading = find_reading(output, len(images), linear, class_count, self.name)
            if reading.width == 1 and reading.scale == "probabilities":
                # A lone logit may lie within 0 to 1 by chance, but not on images this harsh.
                harsh = torch.cat([images.round(), 1 - images.round(), images**4, images**0.25])
                reading = find_reading(
                    self.run_network(harsh), len(harsh), linear, class_count, self.name
                )
        return reading


@contextmanager
def evaluating(
    classifier: Classifier, device: str | torch.device | None = None
) -> Iterator[torch.device]:
    """Yields the device on which `classifier` now runs, in eval mode and without gradients.

    By default that is where a live module already is, and otherwise the best device at hand.
    Afterwards, also after an exception, modes, buffers and devices are as they were.
    """
    home = device_of(classifier.network)
    stays = device is None and (classifier.live or home.type != "cpu")
    target = home if stays else choose_device(device)
    with borrowed(classifier), reusing_memory():
        if not stays:
            classifier.to(target)
        yield target
