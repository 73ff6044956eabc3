"""What a head may be shown in place of the image itself."""

from collections.abc import Callable

import torch
from torch import Tensor

# A view takes images in [0, 1]. Without a generator it is fixed, and part of the saved model; it
# may then stack several versions on a new first axis, whose features are averaged. With a
# generator, which is on the CPU, it makes one random draw for training. A view that returns a
# vector for each image bypasses the backbone: those are its features.
View = Callable[[Tensor, torch.Generator | None], Tensor]


def original(images: Tensor, generator: torch.Generator | None) -> Tensor:
    return images


VIEWS: dict[str, View] = {"original": original}
