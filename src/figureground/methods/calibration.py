"""Setting a dial from validation images."""

from dataclasses import dataclass

import torch
from torch import Tensor

from figureground.models.dial import Dial, fuse

CONTEXTS = torch.linspace(0, 1, 21)
TEMPERATURES = 2 ** torch.linspace(-2, 3, 41)


@dataclass(frozen=True)
class Heard:
    """Both heads' logits on some images, and the truth."""

    object_logits: Tensor
    scene_logits: Tensor
    right: Tensor  # bool, images × outputs
    scenes: Tensor  # each background's class in the scene head


def accuracy_curve(dial: Dial, heard: Heard) -> Tensor:
    """The accuracy at each of CONTEXTS."""
    evidence = dial.evidence(heard.object_logits, heard.scene_logits)
    answers = torch.stack([fuse(*evidence, float(p)).argmax(1) for p in CONTEXTS], 1)
    return heard.right.gather(1, answers).float().mean(0).cpu()


def _temperature(logits: Tensor, right: Tensor) -> float:
    def surprise(temperature: float) -> float:
        beliefs = (logits / temperature).log_softmax(1)
        return -float(beliefs.masked_fill(~right, -torch.inf).logsumexp(1).mean())

    return min(TEMPERATURES.tolist(), key=surprise)


def calibrate(dial: Dial, swapped: Heard, ambiguous: Heard) -> None:
    """Make both heads as sure as they are right, then choose the default context.

    It maximises the mean accuracy on clear objects in random scenes (`swapped`) and on unclear
    objects in their own (`ambiguous`).
    """
    joined = Heard(
        *map(torch.cat, zip(vars(swapped).values(), vars(ambiguous).values(), strict=True))
    )
    scenes = torch.nn.functional.one_hot(joined.scenes, len(dial.prior)).bool()
    dial.temperatures[0] = _temperature(joined.object_logits, joined.right)
    dial.temperatures[1] = _temperature(joined.scene_logits, scenes)
    mean = (accuracy_curve(dial, swapped) + accuracy_curve(dial, ambiguous)) / 2
    # Of settings that tie, the middle one is the farthest from any that do worse.
    dial.context.fill_(CONTEXTS[mean == mean.max()].median())
