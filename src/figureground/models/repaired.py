"""A frozen classifier with a refitted object head, a scene head and a dial."""

from typing import Literal

import torch
from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn
from torch.nn import functional as F

from figureground.imaging.colour import one_hue
from figureground.models.dial import Dial

Cue = Literal["background", "colour"]

UNTOUCHED = -1
LEAST_BELIEF = -30.0  # in log-probability; the original's certainties must stay open to repair


class Layer(BaseModel):
    name: str
    channels: int
    spatial: bool


class Layout(BaseModel):
    """All that is needed to build a repaired network again, given its tensors.

    A cell is a set of outputs that the data's labels cannot tell apart, usually a single one.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Literal["repaired"] = "repaired"
    original: str
    layers: list[Layer]
    cell_of_output: list[int]  # UNTOUCHED for an output that no label uses
    scene_of_cell: list[int]
    scenes: list[str]
    named: bool = True
    ignores: list[Cue] = ["background"]
    # The original's own, which the backbone applies.
    mean: list[float]
    std: list[float]
    bgr: bool = False


class Finder(nn.Module):
    """Pools a map twice: where the object seems to be, and where it does not."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(channels))
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, maps: Tensor) -> Tensor:
        cells = maps.flatten(2)
        found = (self.weight @ cells + self.bias).clamp(0, 1)
        weights = torch.stack([found, 1 - found], 1).square() + 1e-3
        return ((weights / weights.sum(2, keepdim=True)) @ cells.mT).flatten(1)


class Head(nn.Module):
    """A linear head, added to the original model's log-probabilities if it has a `trust`."""

    def __init__(self, width: int, outputs: int, on_original: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(outputs, width))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.trust = nn.Parameter(torch.ones(())) if on_original else None

    def forward(self, features: Tensor, beliefs: Tensor) -> Tensor:
        scores = F.linear(features, self.weight, self.bias)
        return scores if self.trust is None else scores + self.trust * beliefs


class Repaired(nn.Module):
    """Maps RGB in [0, 1] to a logit for each of the original's outputs.

    The heads only share out afresh the probability that the original gave to the data's classes
    together. Every other output keeps its probability, and a cell's outputs keep their ratios.
    Where colour is ignored, the heads read the image with its hue taken out.
    """

    centre: Tensor
    spread: Tensor
    members: Tensor
    cell_of_output: Tensor

    def __init__(self, layout: Layout, backbone: nn.Module) -> None:
        super().__init__()
        self.layout = layout
        cells = len(layout.scene_of_cell)
        # First, so that it is the dial that is found, even if the original has one too.
        self.dial = Dial(len(layout.scenes), torch.tensor(layout.scene_of_cell))
        self.dial.turns = "background" in layout.ignores
        self.widths = [each.channels * (1 + each.spatial) for each in layout.layers] or [cells]
        width = sum(self.widths)
        self.object_head = Head(width, cells, on_original=True)
        self.scene_head = Head(width, len(layout.scenes), on_original=False)
        self.finders = nn.ModuleList(
            Finder(each.channels) if each.spatial else nn.Identity() for each in layout.layers
        )
        # Where an audit reads the layers of a backbone that has no modules of its own.
        self.layers = nn.ModuleDict(
            {
                f"{place}-{each.name}".replace(".", "-").replace(":", "-"): nn.Identity()
                for place, each in enumerate(layout.layers, 1)
            }
        )
        self.backbone = backbone
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        of_output = torch.tensor(layout.cell_of_output)
        members = [(of_output == cell).nonzero()[:, 0] for cell in range(cells)]
        padded = nn.utils.rnn.pad_sequence(members, True, len(of_output))
        self.register_buffer("members", padded, persistent=False)
        self.register_buffer("cell_of_output", of_output % (cells + 1), persistent=False)

    def _of_cells(self, logits: Tensor) -> Tensor:
        return F.pad(logits, (0, 1), value=-1e30)[:, self.members].logsumexp(2)

    def beliefs(self, logits: Tensor) -> Tensor:
        """The original's log-probabilities, among the cells alone."""
        return self._of_cells(logits).log_softmax(1).clamp_min(LEAST_BELIEF)

    def read(self, images: Tensor) -> list[Tensor]:
        """The backbone's logits and maps, on the view of the images that the heads learn from."""
        view = one_hue(images) if "colour" in self.layout.ignores else images
        return self.backbone(view.contiguous())

    def sense(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The original's logits, and the pooled features that both heads read."""
        logits, features = self.pool(*self.read(images))
        if "colour" in self.layout.ignores and len(self.members) < len(self.cell_of_output):
            # Outputs that nothing here teaches would suffer without colour, so they keep it.
            in_colour = self.backbone(images.contiguous())[0].float()
            logits = self.share_out(in_colour, self._of_cells(logits))
        return logits, features

    def pool(self, logits: Tensor, *maps: Tensor) -> tuple[Tensor, Tensor]:
        stages = zip(self.finders, self.layers.values(), maps, strict=True)
        pooled = [finder(layer(each.float())) for finder, layer, each in stages]
        return logits.float(), torch.cat(pooled or [self.beliefs(logits.float())], 1)

    def standardise(self, features: Tensor) -> Tensor:
        return (features - self.centre) / self.spread

    def heads(self, features: Tensor, beliefs: Tensor) -> tuple[Tensor, Tensor]:
        standard = self.standardise(features)
        return self.object_head(standard, beliefs), self.scene_head(standard, beliefs)

    def share_out(self, logits: Tensor, scores: Tensor) -> Tensor:
        """`logits`, with the cells' joint probability divided as `scores` say."""
        old = self._of_cells(logits)
        shifts = scores.log_softmax(1) - old.log_softmax(1)
        return logits + F.pad(shifts, (0, 1))[:, self.cell_of_output]

    def forward(self, images: Tensor) -> Tensor:
        logits, features = self.sense(images)
        return self.share_out(logits, self.dial(*self.heads(features, self.beliefs(logits))))
