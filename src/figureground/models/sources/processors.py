"""What a Hugging Face image processor does, found by running it.

Each architecture's processor reads the same config keys in its own way (`crop_pct`, `include_top`,
`do_flip_channel_order`), so its behaviour is a surer guide than its settings.
"""

from typing import Any

import numpy as np
from PIL import Image

from figureground.data.preprocess import Preprocess

# Of 255. Resampling libraries differ by rounding; a frame that is one pixel off differs by tens.
MOST_MEAN_DIFFERENCE = 2.0
RESIZE_BEFORE_CROP = 256 / 224  # Built into some processors.


def _process(processor: Any, image: Image.Image) -> np.ndarray:
    pixels = processor(images=image, return_tensors="pt")["pixel_values"][0]
    return pixels.double().permute(1, 2, 0).numpy()


def measure_normalisation(processor: Any) -> tuple[list[float], list[float], bool]:
    """The mean and std for RGB in [0, 1], and whether the channels are then reversed."""
    outputs = (
        _process(processor, Image.new("RGB", (256, 256), c)) for c in ("#000", "#fff", "red")
    )
    black, white, red = (output[len(output) // 2, len(output) // 2] for output in outputs)
    flips = bool(red[2] != black[2])
    if flips:
        black, white = black[::-1], white[::-1]
    std = 1 / (white - black)
    mean, std = ([float(f"{x + 0.0:.6g}") for x in values] for values in (-black * std, std))
    return mean, std, flips


def measure_framing(processor: Any, mean: Any, std: Any, flips: bool) -> Preprocess:
    """The resize and crop that give the processor's pixels. Raises ValueError if none does."""
    size = len(_process(processor, Image.new("RGB", (256, 256))))
    candidates = _candidates(processor, size)
    # Rounding and flooring centre a crop differently only if the margin is 3 more than a multiple
    # of 4, so each candidate gets an image that it leaves with such a margin.
    sides = sorted({candidate.resized(1, 1)[0] for candidate in candidates})
    shapes = [(83, 120), *((side, side + 8 + (size + 3 - side) % 4) for side in sides)]
    random = np.random.default_rng(0)
    images = [Image.fromarray(random.integers(0, 256, (*shape, 3), np.uint8)) for shape in shapes]
    outputs = [_process(processor, image)[..., :: -1 if flips else 1] for image in images]
    if any(output.shape != (size, size, 3) for output in outputs):
        raise ValueError("it does not give square images of one size")
    targets = [(output * std + mean) * 255 for output in outputs]

    def difference(preprocess: Preprocess) -> float:
        pairs = zip(images, targets, strict=True)
        return max(np.abs(np.asarray(preprocess.image(x)) - y).mean() for x, y in pairs)

    best = min(candidates, key=difference)
    if difference(best) > MOST_MEAN_DIFFERENCE:
        raise ValueError("it does more than resize and crop")
    return best


def _candidates(processor: Any, size: int) -> list[Preprocess]:
    timm_config = getattr(processor, "data_config", None) or {}
    stated = dict(getattr(processor, "size", None) or {})
    side = stated.get("shortest_edge") or stated.get("height") or size
    share = getattr(processor, "crop_pct", None) or timm_config.get("crop_pct") or 1
    sides = dict.fromkeys((side, int(side / share), int(side * RESIZE_BEFORE_CROP), size))
    resample = getattr(processor, "resample", None)
    kernel: Any = timm_config.get("interpolation") or (
        Image.Resampling(resample).name.lower() if isinstance(resample, int) else "bilinear"
    )
    return [
        Preprocess(size, size / resized, fit, kernel, centring)
        for resized in sides
        if resized >= size
        for fit in ("both", "shorter")
        for centring in (("round", "floor") if timm_config else ("floor", "round"))
    ]
