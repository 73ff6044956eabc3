"""FactorSRC's regularisers: independence between factors, and a sparse association."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from figureground.models.networks.pair_heads import CODE


def _uniform(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-(CODE**-0.5), CODE**-0.5))


class _Guessers(nn.Module):
    """Separate perceptrons, one for each of several codes, run as one batched product."""

    def __init__(self, count: int, classes: int) -> None:
        super().__init__()
        self.hidden, self.hidden_bias = _uniform(count, CODE, CODE), _uniform(count, CODE, 1)
        self.output, self.output_bias = _uniform(count, classes, CODE), _uniform(count, classes, 1)

    def forward(self, codes: Tensor) -> Tensor:
        hidden = torch.baddbmm(self.hidden_bias, self.hidden, codes).relu_()
        return torch.baddbmm(self.output_bias, self.output, hidden)


class Adversaries(nn.Module):
    """They guess each factor from the code of each other factor."""

    def __init__(self, classes: Sequence[int]) -> None:
        super().__init__()
        self.guessers = nn.ModuleList(_Guessers(len(classes) - 1, count) for count in classes)

    def forward(self, codes: Tensor) -> list[Tensor]:
        """For each factor, logits of (factors − 1) × classes × N."""
        each = codes.permute(1, 2, 0).contiguous()
        return [
            guess(torch.cat([each[:k], each[k + 1 :]])) for k, guess in enumerate(self.guessers)
        ]

    def loss(self, codes: Tensor, labels: Sequence[Tensor]) -> Tensor:
        """What the adversaries descend."""
        guesses = zip(self(codes.detach()), labels, strict=True)
        losses = [cross_entropy(logits, true.expand(len(logits), -1)) for logits, true in guesses]
        return torch.stack(losses).sum()

    def certainty(self, codes: Tensor) -> Tensor:
        """What the encoders descend: the cross-entropy of the guesses against a uniform one."""
        return -torch.stack([logits.log_softmax(1).mean() for logits in self(codes)]).sum()


def entropy(free: Tensor) -> Tensor:
    """Summed over both columns of the association matrix, which is `free.softmax(0)`."""
    return -(free.softmax(0) * free.log_softmax(0)).sum()


def suppression(association: Tensor, threshold: float) -> Tensor:
    """Once one label leans on a factor, the other label is pushed off it."""
    smaller, larger = association.sort(dim=1, stable=True).values.unbind(1)
    return (smaller * (larger.detach() - threshold).relu()).sum()


def default_threshold(factors: int) -> float:
    return 1 / (factors - 2) if factors >= 4 else (1 + 1 / factors) / 2
