"""What a head may be shown in place of the image itself."""

from collections.abc import Callable

import torch
from torch import Tensor

from figureground.imaging.colour import TONE_DRAWS, one_hue, retone
from figureground.imaging.figure import closer_look, departure, figure_colour

# A view takes images in [0, 1]. Without a generator it is fixed, and part of the saved model. With
# a generator, which is on the CPU, it makes one random draw for training. It may stack several
# versions on a new first axis, whose features are joined end to end. A view that returns a vector
# for each image bypasses the backbone: those are its features.
View = Callable[[Tensor, torch.Generator | None], Tensor]

GREYISH = 0.05  # below about this chroma, a hue means nothing


def original(images: Tensor, generator: torch.Generator | None) -> Tensor:
    return images


def colour(images: Tensor, generator: torch.Generator | None) -> Tensor:
    """Eight numbers that describe one colour, and so neither shape nor texture."""
    mean = figure_colour(images)
    brightest, darkest = mean.amax(1, keepdim=True), mean.amin(1, keepdim=True)
    hue = (mean - darkest) / (brightest - darkest + GREYISH)
    return torch.cat([mean, brightest, darkest, hue], 1)


def tones(images: Tensor, generator: torch.Generator | None) -> Tensor:
    """A closer look with no hue; in training, with a random lightness and saturation too."""
    images = closer_look(one_hue(images))
    if generator is None:
        return images
    draws = torch.rand(len(images), TONE_DRAWS, generator=generator)
    return retone(images, torch.zeros_like(images[:, :1]), draws)


def figure(images: Tensor, generator: torch.Generator | None) -> Tensor:
    """A closer look at what stands out from the ground, dark on white whatever its colour."""
    return (1 - departure(tones(images, None))).expand(-1, 3, -1, -1)


def figure_and_tones(images: Tensor, generator: torch.Generator | None) -> Tensor:
    """The first is the better on a plain ground, and the second in clutter."""
    return torch.stack([figure(images, generator), tones(images, generator)])


VIEWS: dict[str, View] = {
    view.__name__: view for view in (original, colour, tones, figure, figure_and_tones)
}
