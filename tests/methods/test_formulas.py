"""Each objective against its formula, written out literally with copies and double backward."""

import copy

import pytest
import torch
from planted_pairs import IMAGE_METHODS
from torch import nn
from torch.nn.functional import cross_entropy

from figureground.methods import METHODS, Batch, Learner, Task

ROWS, CLASSES, STEPS, WARM_UP = 6, 3, 4, 2


def small_network():
    torch.manual_seed(0)
    layers = nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(16, CLASSES)
    return nn.Sequential(*layers).double()


def sgd(network):
    return torch.optim.SGD(network.parameters(), 0.05, momentum=0.9, weight_decay=1e-2)


def random_batch(environments, seed, device):
    torch.manual_seed(seed)
    count = ROWS * environments
    images, masks = torch.rand(count, 3, 4, 4).double(), torch.rand(count, 1, 4, 4).double()
    parts = images, masks, *torch.randint(CLASSES, (2, count))
    return Batch(*(part.to(device) for part in parts))


class Literal:
    def __init__(self, network, environments, settings):
        self.network, self.optimiser, self.settings = network, sgd(network), settings
        self.rows = [slice(e * ROWS, (e + 1) * ROWS) for e in range(environments)]
        self.q = [1 / environments] * environments
        self.inner_state = self.optimiser.state_dict()

    def minimise(self, loss):
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()

    def joint_risks(self, batch):
        logits = self.network(batch.images)
        return logits, [cross_entropy(logits[rows], batch.labels[rows]) for rows in self.rows]

    @staticmethod
    def risk(network, batch, rows):
        return cross_entropy(network(batch.images[rows]), batch.labels[rows])

    def erm(self, batch, step):
        _, risks = self.joint_risks(batch)
        self.minimise(sum(risks) / len(risks))

    def irm(self, batch, step):
        logits, risks = self.joint_risks(batch)
        weight = 0 if step < WARM_UP else self.settings["penalty"]
        total = 0
        for rows, risk in zip(self.rows, risks, strict=True):
            w = logits.new_ones((), requires_grad=True)
            halves = (
                cross_entropy(w * logits[rows][i::2], batch.labels[rows][i::2]) for i in (0, 1)
            )
            even, odd = (torch.autograd.grad(half, w, create_graph=True)[0] for half in halves)
            total = total + risk + weight * even * odd
        self.minimise(total / len(risks))

    def vrex(self, batch, step):
        _, risks = self.joint_risks(batch)
        mean = sum(risks) / len(risks)
        variance = sum((risk - mean) ** 2 for risk in risks) / len(risks)
        if len(risks) == 2:
            variance = (risks[0] - risks[1]) ** 2 / 4
        self.minimise(mean + (0 if step < WARM_UP else self.settings["penalty"]) * variance)

    def groupdro(self, batch, step):
        risks = [self.risk(self.network, batch, rows) for rows in self.rows]
        eta = self.settings["eta"]
        raised = [q * (eta * risk).exp().item() for q, risk in zip(self.q, risks, strict=True)]
        self.q = [q / sum(raised) for q in raised]
        self.minimise(sum(q * risk for q, risk in zip(self.q, risks, strict=True)))

    def fish(self, batch, step):
        inner = copy.deepcopy(self.network)
        optimiser = sgd(inner)
        optimiser.load_state_dict(self.inner_state)
        for rows in self.rows:
            optimiser.zero_grad()
            self.risk(inner, batch, rows).backward()
            optimiser.step()
        self.inner_state = optimiser.state_dict()
        old, new, epsilon = self.network.state_dict(), inner.state_dict(), self.settings["epsilon"]
        moved = {k: v + epsilon * (new[k] - v) for k, v in old.items() if v.is_floating_point()}
        self.network.load_state_dict(new | moved)

    def mldg(self, batch, step):
        if step < WARM_UP:
            return self.erm(batch, step)
        weights = list(self.network.parameters())
        terms = []
        for i in self.rows:
            own = torch.autograd.grad(self.risk(self.network, batch, i), weights)
            for j in (rows for rows in self.rows if rows != i):
                inner = copy.deepcopy(self.network)
                for weight, gradient in zip(inner.parameters(), own, strict=True):
                    weight.data = weight.data - 0.1 * (gradient + 1e-4 * weight.data)
                other = torch.autograd.grad(self.risk(inner, batch, j), list(inner.parameters()))
                terms.append(
                    [a + self.settings["beta"] * b for a, b in zip(own, other, strict=True)]
                )
        for index, weight in enumerate(weights):
            weight.grad = sum(term[index] for term in terms) / len(terms)
        self.optimiser.step()

    def augment(self, batch, step):
        x, m, mix, count = batch.images, batch.masks, self.settings["mix"], len(batch.images)
        donor = torch.rand(count, device=x.device).argsort().tolist()
        u = torch.stack([(1 - m[i]) * x[i] for i in range(count)])
        r = torch.stack([m[i] * m[i] * x[i] + (1 - m[i]) * u[donor[i]] for i in range(count)])
        logits = self.network(torch.cat([x] + [r] * (mix > 0) + [u] * (mix < 1)))
        loss = cross_entropy(logits[:count], batch.labels)
        loss += mix * cross_entropy(logits[count : 2 * count], batch.labels)
        loss += (1 - mix) * cross_entropy(logits[-count:], batch.backgrounds)
        self.minimise(loss / 2)


CASES = [
    ("erm", {}),
    ("irm", {"penalty": 3.0, "warm_up": WARM_UP / STEPS}),
    ("vrex", {"penalty": 3.0, "warm_up": WARM_UP / STEPS}),
    ("groupdro", {"eta": 0.5}),
    ("fish", {"epsilon": 0.3}),
    ("mldg", {"beta": 0.7, "warm_up": WARM_UP / STEPS}),
    ("augment", {"mix": 0.3}),
    ("augment", {"mix": 0.0}),
    ("augment", {"mix": 1.0}),
]


def test_every_method_has_a_formula():
    assert {name for name, _ in CASES} == set(IMAGE_METHODS) - {"fusion"}  # it has its own file


@pytest.mark.parametrize("environments", [2, 3])
@pytest.mark.parametrize(("name", "settings"), CASES)
def test_update_equals_the_formula(name, settings, environments, device):
    network = small_network().to(device)
    literal = Literal(copy.deepcopy(network), environments, settings)
    kind = METHODS[name]
    method = kind(kind.Settings(**settings), Task(CLASSES, environments, STEPS)).double().to(device)
    learner = Learner(network, sgd(network))
    for step in range(STEPS):
        method.step = step
        method.update(learner, random_batch(environments, step, device))
        getattr(literal, name)(random_batch(environments, step, device), step)
        expected = literal.network.state_dict()
        torch.testing.assert_close(network.state_dict(), expected, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize(("name", "published"), [("irm", 100), ("vrex", 500), ("mldg", 200)])
@pytest.mark.parametrize("steps", [4000, 400])
def test_warm_ups_are_the_published_ones_and_scale(name, published, steps):
    method = METHODS[name](METHODS[name].Settings(), Task(CLASSES, 2, steps))
    method.step = published * steps // 4000 - 1
    assert method.warming_up
    method.step += 1
    assert not method.warming_up
