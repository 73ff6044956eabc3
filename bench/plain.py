"""The baseline: each objective in ordinary PyTorch, eager and float32, fed by a `DataLoader`.

A batch is two environments of equal size. Settings are figureground's defaults, after warm-up.
"""

import copy

import torch
from torch.nn.functional import cross_entropy


class PlainLoop:
    def __init__(self, network, device):
        self.network, self.device = network.to(device), device
        self.optimiser = torch.optim.SGD(network.parameters(), 0.1, 0.9, weight_decay=1e-4)
        self.shares = torch.full((2,), 0.5, device=device)

    def step(self, objective, batch):
        """The loss."""
        return getattr(self, objective)(*(x.to(self.device, non_blocking=True) for x in batch))

    def descend(self, loss):
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        return loss.detach()

    def erm(self, images, labels, *_):
        return self.descend(cross_entropy(self.network(images), labels))

    def irm(self, images, labels, *_):
        logits, penalty = self.network(images), 0
        for part, truth in zip(logits.chunk(2), labels.chunk(2), strict=True):
            scale = torch.ones((), device=self.device, requires_grad=True)
            halves = (cross_entropy(part[at::2] * scale, truth[at::2]) for at in (0, 1))
            first, second = (torch.autograd.grad(x, scale, create_graph=True)[0] for x in halves)
            penalty += first * second / 2
        return self.descend(cross_entropy(logits, labels) + penalty)

    def vrex(self, images, labels, *_):
        risks = cross_entropy(self.network(images), labels, reduction="none").view(2, -1).mean(1)
        return self.descend(risks.mean() + risks.var(correction=0))

    def groupdro(self, images, labels, *_):
        parts = zip(images.chunk(2), labels.chunk(2), strict=True)
        risks = torch.stack([cross_entropy(self.network(x), y) for x, y in parts])
        self.shares = self.shares * (0.01 * risks.detach()).exp()
        self.shares /= self.shares.sum()
        return self.descend(self.shares @ risks)

    def fish(self, images, labels, *_):
        start = copy.deepcopy(self.network.state_dict())
        risks = [self.erm(x, y) for x, y in zip(images.chunk(2), labels.chunk(2), strict=True)]
        end = self.network.state_dict()
        self.network.load_state_dict({name: (start[name] + end[name]) / 2 for name in end})
        return sum(risks) / 2

    def mldg(self, images, labels, *_):
        parts, risks = list(zip(images.chunk(2), labels.chunk(2), strict=True)), []
        for weight in self.network.parameters():
            weight.grad = torch.zeros_like(weight)
        for (x, y), (other_x, other_y) in parts, parts[::-1]:
            inner = copy.deepcopy(self.network)
            optimiser = torch.optim.SGD(inner.parameters(), 0.1, weight_decay=1e-4)
            optimiser.zero_grad()
            risks.append(cross_entropy(inner(x), y))
            risks[-1].backward()
            optimiser.step()
            cross_entropy(inner(other_x), other_y).backward()  # adds to the first gradient
            for weight, twin in zip(self.network.parameters(), inner.parameters(), strict=True):
                weight.grad += twin.grad / 2
        self.optimiser.step()
        return sum(risks).detach() / 2

    def augment(self, images, labels, masks, scenes):
        donors = torch.rand(len(images), device=self.device).argsort().tolist()
        backgrounds = (1 - masks) * images
        swapped = [
            mask * mask * image + (1 - mask) * backgrounds[donor]
            for image, mask, donor in zip(images, masks, donors, strict=True)
        ]
        logits = self.network(torch.cat([images, torch.stack(swapped), backgrounds])).chunk(3)
        terms = zip((1, 0.3, 0.7), logits, (labels, labels, scenes), strict=True)
        return self.descend(sum(weight * cross_entropy(x, y) for weight, x, y in terms) / 2)
