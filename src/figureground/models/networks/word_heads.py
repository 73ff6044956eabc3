"""Networks that score an image against the word vectors of an attribute and an object."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, normalize

from figureground.models.networks.pair_heads import PairHeads, perceptron

EMBEDDING = 300
PAIRS_AT_ONCE = 256


class WordHeads(PairHeads):
    """`words` has the attributes' vectors, then the objects'. Pair (a, o) is a · objects + o."""

    def __init__(self, attributes: int, objects: int, word_width: int) -> None:
        super().__init__()
        self.grid = attributes, objects
        self.words = nn.Parameter(torch.zeros(attributes + objects, word_width))

    def score(self, features: Tensor, pairs: Tensor) -> Tensor:
        """N × len(pairs)"""
        raise NotImplementedError

    def rows_of(self, pairs: Tensor) -> tuple[Tensor, Tensor]:
        """Where in `words` the two names of each pair are."""
        attributes, objects = self.grid
        return pairs // objects, attributes + pairs % objects

    def joined_words(self, pairs: Tensor) -> Tensor:
        return torch.cat([self.words.index_select(0, rows) for rows in self.rows_of(pairs)], 1)

    def pair_scores(self, features: Tensor) -> Tensor:
        pairs = torch.arange(self.grid[0] * self.grid[1], device=features.device)
        scores = [self.score(features, part) for part in pairs.split(PAIRS_AT_ONCE)]
        return torch.cat(scores, 1).unflatten(1, self.grid)

    def logits(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Each label takes its best pair's score, so that together they name the best pair."""
        scores = self.pair_scores(features)
        return scores.amax(2), scores.amax(1)


class LabelEmbedHeads(WordHeads):
    """Minus the squared distance between the image's embedding and the pair's."""

    def __init__(self, width: int, attributes: int, objects: int, word_width: int) -> None:
        super().__init__(attributes, objects, word_width)
        self.image = nn.Linear(width, EMBEDDING)
        self.pair = perceptron(2 * word_width, 2 * word_width, EMBEDDING)

    def score(self, features: Tensor, pairs: Tensor) -> Tensor:
        images, names = self.image(features).relu(), self.pair(self.joined_words(pairs)).relu()
        return 2 * images @ names.T - images.square().sum(1, keepdim=True) - names.square().sum(1)


class _GatedLayer(nn.Module):
    """Each module takes its own mixture of the modules below, through its own linear map."""

    def __init__(self, modules: int, width: int) -> None:
        super().__init__()
        bound = width**-0.5
        # A bias would be removed by the norm that follows.
        self.weight = nn.Parameter(torch.empty(modules, width, width).uniform_(-bound, bound))
        self.before, self.after = (nn.BatchNorm1d(modules * width) for _ in range(2))

    def forward(self, below: Tensor, gates: Tensor) -> Tensor:
        """Activations are pairs × modules × width × N, and `gates` pairs × modules × modules."""
        shape = -1, *below.shape[1:]
        mixed = (gates @ below.flatten(2)).view(shape)
        mapped = self.weight @ self.before(mixed.flatten(1, 2)).view(shape)
        return self.after(mapped.flatten(1, 2)).relu().view(shape)


class TMNHeads(WordHeads):
    """Three layers of small modules, wired by gates that depend on the pair."""

    MODULES, WIDTH, GATE_WIDTH = 24, 16, 64

    def __init__(self, width: int, attributes: int, objects: int, word_width: int) -> None:
        super().__init__(attributes, objects, word_width)
        first = nn.Linear(2 * word_width, self.GATE_WIDTH, bias=False)
        last = nn.Linear(self.GATE_WIDTH, (2 * self.MODULES + 1) * self.MODULES, bias=False)
        nn.init.normal_(first.weight, std=0.1)
        nn.init.zeros_(last.weight)
        self.gating = nn.Sequential(first, nn.BatchNorm1d(self.GATE_WIDTH), nn.ReLU(), last)
        units = self.MODULES * self.WIDTH
        self.first = nn.Sequential(nn.Linear(width, units), nn.BatchNorm1d(units), nn.ReLU())
        self.layers = nn.ModuleList(_GatedLayer(self.MODULES, self.WIDTH) for _ in range(2))
        self.norm, self.output = nn.BatchNorm1d(self.WIDTH), nn.Linear(self.WIDTH, 1)

    def score(self, features: Tensor, pairs: Tensor) -> Tensor:
        gates = self.gating(self.joined_words(pairs)).unflatten(1, (-1, self.MODULES)).softmax(2)
        *inner, outer = gates.split(self.MODULES, 1)
        active = self.first(features).T.reshape(1, self.MODULES, self.WIDTH, -1)
        for layer, wiring in zip(self.layers, inner, strict=True):
            active = layer(active, wiring)
        gathered = (outer @ active.flatten(2)).view(pairs.shape[0], self.WIDTH, -1)
        return self.output(self.norm(gathered).permute(2, 0, 1)).squeeze(2)


class CGEHeads(WordHeads):
    """Two graph convolutions over the attributes, the objects and all their pairs.

    Every pair makes a triangle with its attribute and its object, and every node has a loop. The
    means over neighbours then have closed forms, so no adjacency matrix is ever built.
    """

    HIDDEN, DROPOUT = 4096, 0.5

    def __init__(self, width: int, attributes: int, objects: int, word_width: int) -> None:
        super().__init__(attributes, objects, word_width)
        self.words.requires_grad_(False)
        self.image = nn.Linear(width, EMBEDDING)
        self.first = nn.Linear(word_width, self.HIDDEN)
        self.second = nn.Linear(self.HIDDEN, EMBEDDING)

    def embeddings(self, pairs: Tensor) -> Tensor:
        attributes, objects = self.words.split(list(self.grid))
        nodes = attributes, objects, (attributes[:, None] + objects) / 2
        attributes, objects, both = (dropout(each, self.DROPOUT, self.training) for each in nodes)
        means = (
            (attributes + objects.sum(0) + both.sum(1)) / (1 + 2 * len(objects)),
            (objects + attributes.sum(0) + both.sum(0)) / (1 + 2 * len(attributes)),
            ((attributes[:, None] + objects + both) / 3).flatten(0, 1).index_select(0, pairs),
        )
        hidden = dropout(self.first(torch.cat(means)).relu(), self.DROPOUT, self.training)
        names = sum(hidden.index_select(0, rows) for rows in self.rows_of(pairs))
        return normalize(self.second((names + hidden[sum(self.grid) :]) / 3), dim=1)

    def score(self, features: Tensor, pairs: Tensor) -> Tensor:
        return self.image(features).relu() @ self.embeddings(pairs).T
