"""Translating a torchvision evaluation pipeline, so that masks can follow the same steps."""

import re
from dataclasses import dataclass
from typing import Any

from figureground.core.errors import InputError
from figureground.data.preprocess import Preprocess
from figureground.models.classifier import Channels

TO_UNIT_RANGE = {"ToTensor", "MaybeToTensor", "ConvertImageDtype"}
TO_TENSOR = TO_UNIT_RANGE | {"ToImage", "PILToTensor"}
HARMLESS = {"ToPureTensor", "ToPILImage", "RGB", "Identity"}
KERNELS = ("nearest", "bilinear", "bicubic", "lanczos", "box")


@dataclass(frozen=True)
class Pipeline:
    """None means that the pipeline leaves that step open."""

    preprocess: Preprocess | None = None
    mean: Channels | None = None
    std: Channels | None = None


def _refusal(reason: str) -> InputError:
    return InputError(
        f"preprocess= cannot be used: {reason}. Give a figureground.Preprocess, or a torchvision "
        "Compose of Resize, CenterCrop, ToTensor and Normalize, in that order."
    )


def _steps(transform: Any) -> list[tuple[str, Any]]:
    kind = type(transform)
    if not re.match(r"(torchvision|timm)\.|torch\.nn\.", kind.__module__):
        raise _refusal(f"what {kind.__name__} does to an image is unknown")
    if kind.__name__ == "Compose":
        return [step for inner in transform.transforms for step in _steps(inner)]
    return [] if kind.__name__ in HARMLESS else [(kind.__name__, transform)]


def _sides(size: Any) -> list[int]:
    sides = [size] if isinstance(size, int) else list(size or ())
    if len(set(sides)) != 1:
        raise _refusal(f"the size {size} is not square")
    return sides


def _framing(resize: Any, crop: Any, interpolation: Any) -> Preprocess:
    sides = _sides(resize)
    if crop is None and len(sides) == 1:
        raise _refusal(f"Resize({sides[0]}) alone gives no square; use Resize({tuple(sides * 2)})")
    size = sides[0] if crop is None else _sides(crop)[0]
    if size > sides[0]:
        raise _refusal("the crop is larger than the resized image")
    kernel = getattr(interpolation, "value", interpolation)
    if kernel not in KERNELS:
        raise _refusal(f"{kernel} interpolation is not supported")
    return Preprocess(size, size / sides[0], "shorter" if len(sides) == 1 else "both", kernel)


def translate(transform: Any) -> Pipeline:
    if transform is None or isinstance(transform, Preprocess):
        return Pipeline(transform)
    steps = _steps(transform)
    if [name for name, _ in steps] == ["ImageClassification"]:  # From weights.transforms().
        preset = steps[0][1]
        framing = _framing(preset.resize_size, preset.crop_size, preset.interpolation)
        return Pipeline(framing, preset.mean, preset.std)

    found: dict[str, Any] = {}
    is_tensor = is_scaled = False
    for name, step in steps:
        if name in TO_TENSOR or name == "ToDtype":
            is_tensor = True
            is_float = getattr(getattr(step, "dtype", None), "is_floating_point", True)
            is_scaled |= is_float and (name in TO_UNIT_RANGE or getattr(step, "scale", False))
        elif name not in ("Resize", "CenterCrop", "Normalize"):
            raise _refusal(f"{name} is not a resize, a centre crop or a normalisation")
        elif name in found or (name == "CenterCrop" and "Resize" not in found):
            raise _refusal(f"{name} comes twice or out of order")
        elif name == "Resize" and (step.max_size or (is_tensor and not step.antialias)):
            raise _refusal("Resize has a max_size, or does not antialias")
        elif name == "Normalize" and not is_scaled:
            raise _refusal("Normalize comes before pixels are scaled to [0, 1]")
        else:
            found[name] = step
    if is_tensor and not is_scaled:
        raise _refusal("it leaves pixels from 0 to 255")

    resize, crop, normalise = (found.get(name) for name in ("Resize", "CenterCrop", "Normalize"))
    preprocess = resize and _framing(resize.size, crop and crop.size, resize.interpolation)
    if normalise is not None:
        return Pipeline(preprocess, normalise.mean, normalise.std)
    # A pipeline that ends in a tensor is complete: its model takes pixels as they are.
    return Pipeline(preprocess, 0.0, 1.0) if is_scaled else Pipeline(preprocess)
