"""Weighing what the object says against what its scene says."""

import torch
from torch import Tensor, nn

NEUTRAL = -1
EM_STEPS = 1000


class Dial(nn.Module):
    """score(y) = log P_object(y) + log(p · P_scene(y) / prior(y) + 1 − p), with p = `context`.

    `scene_classes` gives each output's class in the scene head, where they are not one to one.
    The scene says nothing for or against an output marked NEUTRAL.
    """

    context: Tensor
    prior: Tensor
    temperatures: Tensor  # of the object head and the scene head
    scene_classes: Tensor
    turns = True  # false in a model with no scene to weigh, which has only the temperature of it

    def __init__(self, scenes: int, scene_classes: Tensor | None = None) -> None:
        super().__init__()
        self.register_buffer("context", torch.tensor(0.5))
        self.register_buffer("prior", torch.full((scenes,), 1 / scenes))
        self.register_buffer("temperatures", torch.ones(2))
        self.register_buffer(
            "scene_classes", torch.arange(scenes) if scene_classes is None else scene_classes
        )

    def evidence(self, object_logits: Tensor, scene_logits: Tensor) -> tuple[Tensor, Tensor]:
        """log P_object, and how many times likelier the scene makes each output."""
        beliefs = (object_logits.float() / self.temperatures[0]).log_softmax(1)
        scenes = (scene_logits.float() / self.temperatures[1]).softmax(1)
        ratios = torch.where(self.prior > 0, scenes / self.prior.clamp_min(1e-12), 1.0)
        return beliefs, torch.where(
            self.scene_classes == NEUTRAL, 1.0, ratios[:, self.scene_classes]
        )

    def forward(self, object_logits: Tensor, scene_logits: Tensor) -> Tensor:
        return fuse(*self.evidence(object_logits, scene_logits), self.context)


def fuse(beliefs: Tensor, ratios: Tensor, context: Tensor | float) -> Tensor:
    return beliefs + (context * ratios + (1 - context)).clamp_min(1e-30).log()


def find_dial(network: nn.Module) -> Dial | None:
    dial = next((part for part in network.modules() if isinstance(part, Dial)), None)
    return dial if dial is not None and dial.turns else None


def likeliest_context(beliefs: Tensor, ratios: Tensor) -> float:
    """The p under which unlabelled images are likeliest, by expectation-maximisation.

    An image's scene either fits its object, with probability p, or was drawn regardless of it.
    The first is `agreement` times as likely as the second.
    """
    agreement = (beliefs.exp() * ratios).sum(1).double().cpu()
    context = 0.5
    for _ in range(EM_STEPS):
        fitting = context * agreement
        context = float((fitting / (fitting + 1 - context).clamp_min(1e-300)).mean())
    return context
