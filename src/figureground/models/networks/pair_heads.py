"""Small networks that name an attribute and an object from a frozen backbone's features."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

WIDE, CODE = 512, 64


def perceptron(*widths: int) -> nn.Sequential:
    layers = [(nn.Linear(*pair), nn.ReLU(inplace=True)) for pair in pairwise(widths)]
    return nn.Sequential(*[module for layer in layers for module in layer][:-1])


class PairHeads(nn.Module):
    """Calling it gives the object's logits."""

    def logits(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The attribute's and the object's."""
        raise NotImplementedError

    def pair_scores(self, features: Tensor) -> Tensor:
        """N × attributes × objects. Here, the log of the product of the two probabilities."""
        attributes, objects = (logits.log_softmax(1) for logits in self.logits(features))
        return attributes[:, :, None] + objects[:, None]

    def source_logits(self, features: Tensor) -> list[Tensor]:
        """One tensor for each factor of the source, if there was one."""
        return []

    def forward(self, features: Tensor) -> Tensor:
        return self.logits(features)[1]


class Encoders(nn.Module):
    """A separate encoder for each factor, and the head that reads that factor from its code.

    `columns` says which of the features each one takes. Calling it gives the first factor's logits.
    """

    def __init__(self, columns: Sequence[slice], classes: Sequence[int]) -> None:
        super().__init__()
        self.columns, self.classes = list(columns), list(classes)
        self.encoders = nn.ModuleList(
            perceptron(part.stop - part.start, WIDE, WIDE, CODE) for part in columns
        )
        self.heads = nn.ModuleList(perceptron(CODE, CODE, count) for count in classes)

    def codes(self, features: Tensor, wanted: Sequence[bool] | None = None) -> Tensor:
        """N × factors × 64, with zeros for those that are not `wanted`."""
        unused = features.new_zeros(features.shape[0], CODE)
        codes = [
            encoder(features[:, part]).to(unused.dtype) if wanted is None or wanted[k] else unused
            for k, (encoder, part) in enumerate(zip(self.encoders, self.columns, strict=True))
        ]
        return torch.stack(codes, 1)

    def read(self, codes: Tensor) -> list[Tensor]:
        return [head(code) for head, code in zip(self.heads, codes.unbind(1), strict=False)]

    def forward(self, features: Tensor) -> Tensor:
        return self.read(self.codes(features))[0]


class Readout(PairHeads):
    """Mixes the factors' codes by the association matrix, and reads one label from each mixture.

    `fixed` has a row a factor, and columns for the attribute and the object. Without it, the matrix
    is learned.
    """

    fixed: Tensor

    def __init__(
        self, factors: int, attributes: int, objects: int, fixed: Sequence[Sequence[float]] | None
    ) -> None:
        super().__init__()
        self.used = [True] * factors if fixed is None else [any(row) for row in fixed]
        self.free = nn.Parameter(torch.zeros(factors, 2)) if fixed is None else None
        if fixed is not None:
            self.register_buffer("fixed", torch.tensor(fixed), persistent=False)
        self.attribute_head = perceptron(CODE, CODE, attributes)
        self.object_head = perceptron(CODE, CODE, objects)

    def association(self) -> Tensor:
        return self.fixed if self.free is None else self.free.softmax(0)

    def mixtures(self, codes: Tensor) -> Tensor:
        """2 × N × 64: the attribute's code and the object's."""
        return torch.einsum("kc,nkd->cnd", self.association(), codes)

    def logits(self, features: Tensor) -> tuple[Tensor, Tensor]:
        attribute_code, object_code = self.mixtures(features).unbind()
        return self.attribute_head(attribute_code), self.object_head(object_code)


class FactorHeads(PairHeads):
    def __init__(self, encoders: Encoders, readout: Readout) -> None:
        super().__init__()
        self.encoders, self.readout = encoders, readout

    def logits(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.readout.logits(self.encoders.codes(features, self.readout.used))

    def source_logits(self, features: Tensor) -> list[Tensor]:
        return self.encoders.read(self.encoders.codes(features))


class PlainHeads(PairHeads):
    """One representation for everything, with a linear head for each label."""

    def __init__(self, width: int, attributes: int, objects: int, classes: Sequence[int]) -> None:
        super().__init__()
        self.trunk = nn.Sequential(perceptron(width, WIDE, WIDE), nn.ReLU())
        self.attribute_head = nn.Linear(WIDE, attributes)
        self.object_head = nn.Linear(WIDE, objects)
        self.source_heads = nn.ModuleList(nn.Linear(WIDE, count) for count in classes)

    def logits(self, features: Tensor) -> tuple[Tensor, Tensor]:
        shared = self.trunk(features)
        return self.attribute_head(shared), self.object_head(shared)

    def source_logits(self, features: Tensor) -> list[Tensor]:
        shared = self.trunk(features)
        return [head(shared) for head in self.source_heads]
