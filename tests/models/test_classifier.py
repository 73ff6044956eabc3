import copy
from collections import namedtuple

import pytest
import torch
from torch import nn

from figureground.core.errors import InputError
from figureground.data.preprocess import Preprocess
from figureground.models.classifier import Classifier, evaluating

Named = namedtuple("Named", "aux logits")


class Net(nn.Module):
    def __init__(self, finish=lambda logits, features: logits, classes=3):
        super().__init__()
        torch.manual_seed(0)
        self.body = nn.Sequential(
            nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Dropout(), nn.Conv2d(4, 4, 3), nn.MaxPool2d(6)
        )
        self.head = nn.Linear(16, classes)
        self.finish = finish

    def forward(self, x):
        features = self.body(x).flatten(1)
        return self.finish(self.head(features), features)


def wrap(network, **options):
    return Classifier(network, name="net", preprocess=Preprocess(16), live=True, **options)


def pictures(count=5):
    return torch.rand(count, 3, 16, 16, generator=torch.Generator().manual_seed(1))


def test_it_only_normalises():
    network, mean, std = Net().eval(), (0.1, 0.2, 0.3), (0.5, 0.6, 0.7)
    classifier = wrap(network, mean=mean, std=std)
    normalised = (pictures() - torch.tensor(mean)[:, None, None]) / torch.tensor(std)[:, None, None]
    torch.testing.assert_close(classifier(pictures()), network(normalised))
    assert (classifier.classes, classifier.named, classifier.size) == (["0", "1", "2"], False, 16)


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize(
    "finish",
    [
        lambda z, f: z.softmax(1),
        lambda z, f: z.log_softmax(1),
        lambda z, f: (z, f),
        lambda z, f: [f, z],
        lambda z, f: (f, z.softmax(1)),
        lambda z, f: {"embedding": f, "scores": z},
        lambda z, f: Named(-z, z),
        lambda z, f: z[:, :, None, None],
        lambda z, f: z.squeeze(),
    ],
)
def test_every_way_of_returning_scores_gives_the_same_probabilities(finish, count):
    expected = Net().eval()(pictures(count)).softmax(1)
    torch.testing.assert_close(wrap(Net(finish))(pictures(count)).softmax(1), expected)


@pytest.mark.parametrize(
    "finish", [lambda z, f: z, lambda z, f: z[:, 0], lambda z, f: z.sigmoid_().squeeze()]
)
def test_one_binary_output_becomes_two_logits(finish):
    plain, network = Net(classes=1).eval(), Net(finish, classes=1)
    for each in (plain, network):  # Logits that always lie in [0, 1] are still logits.
        each.head.weight.data *= 0.1
        each.head.bias.data.fill_(0.5)
    classifier = wrap(network, classes=["no", "yes"])
    expected = plain(pictures())[:, 0].sigmoid()
    torch.testing.assert_close(classifier(pictures()).softmax(1)[:, 1], expected)


def test_a_batch_that_looks_like_probabilities_is_still_read_as_logits():
    class Means(nn.Module):
        def forward(self, x):
            return x.mean((2, 3))

    image = torch.tensor([0.2, 0.3, 0.5]).view(1, 3, 1, 1).expand(1, 3, 16, 16)
    torch.testing.assert_close(wrap(Means())(image), torch.tensor([[0.2, 0.3, 0.5]]))


def test_probabilities_of_zero_stay_finite():
    logits = wrap(Net(lambda z, f: (z * 1e6).softmax(1)))(pictures())
    assert logits.isfinite().all()
    assert torch.equal(logits.argmax(1), Net().eval()(pictures()).argmax(1))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_the_network_runs_in_its_own_precision(dtype, device):
    network = Net().eval().to(device, dtype)
    logits = wrap(network)(pictures().to(device))
    assert logits.dtype == torch.float32
    assert network.head.weight.dtype == dtype
    torch.testing.assert_close(logits.cpu(), Net().eval()(pictures()), atol=0.03, rtol=0)


@pytest.mark.parametrize(
    ("finish", "message"),
    [
        (lambda z, f: z * torch.nan, "NaN or infinite"),
        (lambda z, f: z / 0, "NaN or infinite"),
        (lambda z, f: z.argmax(1), "int64 of shape"),
        (lambda z, f: z.T, r"shape \(3, 4\)"),
        (lambda z, f: f.reshape(-1, 4, 4), r"shape \(4, 4, 4\)"),
        (lambda z, f: None, "NoneType"),
        (lambda z, f: (z + 1, f), "several outputs"),
        (lambda z, f: z @ f, "RuntimeError: mat1 and mat2.*--size"),
    ],
)
def test_a_faulty_model_is_explained(finish, message):
    with pytest.raises(InputError, match=message):
        wrap(Net(finish))(pictures())


@pytest.mark.parametrize(
    "options", [{"std": 0}, {"mean": [1, 2]}, {"mean": float("nan")}, {"classes": ["a", "b"]}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        wrap(Net(), **options)


def test_channels_last_is_used_unless_the_network_views():
    class Viewing(Net):
        def forward(self, x):
            return self.head(self.body(x.mul_(2)).view(len(x), -1))

    layouts, network = [], Net()
    network.body.register_forward_pre_hook(lambda _, x: layouts.append(x[0].stride(1)))
    wrap(network)(pictures())
    assert layouts[-1] == 1

    images = pictures().contiguous(memory_format=torch.channels_last)
    torch.testing.assert_close(wrap(Viewing())(images), Net().eval()(2 * pictures()))
    assert torch.equal(images, pictures())


def test_a_live_module_comes_back_as_it_was_even_after_an_error(device):
    class Counting(Net):
        def forward(self, x):
            self.calls += 1
            return super().forward(x)

    network = Counting()
    network.register_buffer("calls", torch.zeros(()))
    network(pictures()).sum().backward()
    network.body[2].eval()
    state, modes = copy.deepcopy(network.state_dict()), [m.training for m in network.modules()]
    addresses = [weight.data_ptr() for weight in network.parameters()]

    classifier = wrap(network)
    with pytest.raises(KeyError), torch.inference_mode(), evaluating(classifier, device) as used:
        together = classifier(pictures().to(used))
        alone = torch.cat([classifier(image[None].to(used)) for image in pictures()])
        raise KeyError

    assert together.device.type == device.type
    assert not together.requires_grad
    torch.testing.assert_close(together, alone, atol=1e-3, rtol=0)
    torch.testing.assert_close(network.state_dict(), state, atol=0, rtol=0)
    assert [m.training for m in network.modules()] == modes
    assert [weight.data_ptr() for weight in network.parameters()] == addresses
    assert not any(m._forward_hooks or m._forward_pre_hooks for m in network.modules())
    network(pictures()).sum().backward()
    torch.optim.SGD(network.parameters(), 0.1).step()


def test_a_live_module_runs_where_it_is(device):
    with evaluating(wrap(Net().to(device)), None) as used:
        assert used.type == device.type


def test_the_digest_follows_the_weights_alone(device):
    changed = Net()
    changed.head.bias.data[0] += 1e-3
    moved = Net().to(device, memory_format=torch.channels_last)
    assert wrap(Net()).digest() == wrap(moved).digest() != wrap(changed).digest()
    assert wrap(Net().bfloat16()).digest() != wrap(Net()).digest()


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_the_digest_sees_weights_frozen_into_a_graph():
    networks = [Net().eval(), Net().eval(), Net().eval()]
    networks[2].head.bias.data += 1
    same, again, other = (
        wrap(torch.jit.freeze(torch.jit.trace(network, pictures()))).digest()
        for network in networks
    )
    assert same == again != other
