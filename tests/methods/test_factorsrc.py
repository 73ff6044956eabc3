"""FactorSRC's losses against closed forms, its gradients against the paper's table."""

import math

import pytest
import torch
from planted_pairs import FACTORS, planted_split, planted_target, run
from torch.nn.functional import cross_entropy
from training.toy_data import weights_of

from figureground.core.errors import InputError
from figureground.data.feature_split import FeatureSplit
from figureground.methods import METHODS, Learner, Task
from figureground.methods.factor_losses import Adversaries, default_threshold, entropy, suppression
from figureground.methods.factorsrc import SourceOnly
from figureground.methods.pairs import factor_labels
from figureground.models.networks.pair_heads import Encoders, FactorHeads, Readout

SOURCE_CLASSES = 50, 12, 4, 5, 3
HUE_AND_SHAPE = [(0.0, 1.0), (1.0, 0.0), (0.0, 0.0), (0.0, 0.0), (0.0, 0.0)]
WIDTH, ROWS = 6, 8


def count(module):
    return sum(weight.numel() for weight in module.parameters())


def test_the_parts_have_the_published_sizes():
    encoders = Encoders([slice(0, 512)] * 5, SOURCE_CLASSES)
    assert list(map(count, encoders.encoders)) == [558_144] * 5
    assert count(encoders.heads) == 25_610
    assert count(Readout(5, 10, 10, HUE_AND_SHAPE)) == 2 * 4_810
    assert count(Adversaries(SOURCE_CLASSES)) == 102_440


def test_the_independence_loss_is_least_for_uniform_adversaries():
    adversaries, codes = Adversaries(SOURCE_CLASSES), torch.randn(ROWS, 5, 64)
    assert adversaries.certainty(codes) > 10.492
    for guesser in adversaries.guessers:
        guesser.output.data.zero_()
        guesser.output_bias.data.zero_()
    assert adversaries.certainty(codes).item() == pytest.approx(10.491, abs=5e-4)


def test_the_adversaries_losses_equal_their_sums_over_ordered_pairs():
    adversaries, codes = Adversaries(SOURCE_CLASSES), torch.randn(ROWS, 5, 64)
    labels = [torch.randint(classes, (ROWS,)) for classes in SOURCE_CLASSES]
    wrong = certain = 0
    for k, part in enumerate(adversaries.guessers):
        for place, j in enumerate(j for j in range(5) if j != k):
            hidden = (codes[:, j] @ part.hidden[place].T + part.hidden_bias[place].T).relu()
            logits = hidden @ part.output[place].T + part.output_bias[place].T
            wrong += cross_entropy(logits, labels[k]) / 4
            certain += cross_entropy(logits, torch.ones_like(logits) / logits.shape[1]) / 4
    torch.testing.assert_close(adversaries.loss(codes, labels), wrong)
    torch.testing.assert_close(adversaries.certainty(codes), certain)


def test_the_association_starts_with_full_entropy_and_no_suppression():
    readout = Readout(5, 3, 3, None)
    assert entropy(readout.free).item() == pytest.approx(2 * math.log(5))
    assert suppression(readout.association(), default_threshold(5)) == 0
    assert list(map(default_threshold, (2, 3, 4, 5))) == pytest.approx([3 / 4, 2 / 3, 1 / 2, 1 / 3])


@pytest.mark.parametrize(
    ("row", "loss", "slopes"),
    [
        ((0.6, 0.2), 0.0533, (0, 0.2667)),
        ((0.2, 0.6), 0.0533, (0.2667, 0)),
        ((0.5, 0.5), 0.0833, (0.1667, 0)),
        ((0.3, 0.2), 0, (0, 0)),
    ],
)
def test_suppression_pushes_only_on_the_smaller_entry(row, loss, slopes):
    association = torch.tensor([row], requires_grad=True)
    found = suppression(association, 1 / 3)
    found.backward()
    assert found.item() == pytest.approx(loss, abs=1e-4)
    assert association.grad[0].tolist() == pytest.approx(slopes, abs=1e-4)


class Watcher:
    """An optimiser that notes which parts have a gradient at each update, and moves nothing."""

    def __init__(self, name, monkeypatch, step=50, **settings):
        monkeypatch.setattr("figureground.models.networks.pair_heads.WIDE", 16)
        torch.manual_seed(0)
        kind = METHODS[name]
        self.method = method = kind(kind.Settings(**settings), Task(3, 1, 100))
        learned = method.settings.learn_association
        encoders = Encoders([slice(0, WIDTH)] * 5, SOURCE_CLASSES)
        readout = Readout(5, 3, 3, None if learned else HUE_AND_SHAPE)
        network = method.wrap(FactorHeads(encoders, readout))
        factors, labels = torch.randint(3, (ROWS, 5)), torch.randint(3, (2, ROWS))
        source = FeatureSplit(torch.randn(ROWS, WIDTH), factors[:, 0], factors)
        target = FeatureSplit(torch.randn(ROWS, WIDTH), *labels)
        method.prepare({"train": target, "val": target, "source train": source}, 8)
        method.step = step
        self.source, self.target = (split.batch(torch.arange(ROWS)) for split in (source, target))
        self.parts = {
            "encoders": list(encoders.encoders.parameters()),
            "source heads": list(encoders.heads.parameters()),
            "target heads": [w for w in readout.parameters() if w is not readout.free],
            "W": [readout.free] if learned else [],
            "adversaries": list(method.parameters()),
        }
        if learned:
            readout.free.data[0] = torch.tensor([2.0, 1.0])
        self.model, self.updates = Learner(network, self), []

    def moved(self, loss=None):
        if loss is not None:
            self.zero_grad()
            loss.backward()
        return {
            name
            for name, weights in self.parts.items()
            if any(weight.grad is not None and weight.grad.any() for weight in weights)
        }

    def step(self):
        self.updates.append(self.moved())

    def zero_grad(self):
        for weights in self.parts.values():
            for weight in weights:
                weight.grad = None


@pytest.mark.parametrize("isolate", [False, True])
@pytest.mark.parametrize("learned", [False, True])
def test_each_loss_reaches_the_parts_that_the_paper_says(isolate, learned, monkeypatch):
    settings = {"isolate": isolate, "learn_association": learned, "suppression_weight": 0}
    watcher = Watcher("factorsrc", monkeypatch, **settings)
    method, model = watcher.method, watcher.model
    assert watcher.moved(method.source_loss(model, watcher.source)) == {"encoders", "source heads"}
    expected = {"target heads", *["W"] * learned, *["encoders"] * (not isolate)}
    assert watcher.moved(method.target_loss(model, watcher.target)) == expected


def test_the_regularisers_reach_the_parts_that_the_paper_says(monkeypatch):
    watcher = Watcher("factorsrc-ci", monkeypatch)
    adversaries, source = watcher.method.adversaries, watcher.source
    codes = watcher.method.codes(watcher.model, source)
    assert watcher.moved(adversaries.loss(codes, factor_labels(source))) == {"adversaries"}
    assert watcher.moved(adversaries.certainty(codes)) - {"adversaries"} == {"encoders"}
    for without in "entropy_weight", "suppression_weight":
        watcher = Watcher("factorsrc-il-lar", monkeypatch, **{without: 0})
        assert watcher.moved(watcher.method.association_loss()) == {"W"}


MAIN = {"encoders", "source heads", "target heads"}


@pytest.mark.parametrize(
    ("name", "settings", "updates"),
    [
        ("factorsrc", {}, [MAIN]),
        ("factorsrc-il", {}, [MAIN]),
        ("factorsrc-ci", {}, [MAIN, {"adversaries"}]),
        ("factorsrc-il-la", {}, [MAIN, {"W"}]),
        ("factorsrc-il-lar", {"independence_weight": 5}, [MAIN, {"W"}, {"adversaries"}]),
    ],
)
def test_a_step_updates_the_network_then_the_association_then_the_adversaries(
    name, settings, updates, monkeypatch
):
    watcher = Watcher(name, monkeypatch, **settings)
    watcher.method.update(watcher.model, watcher.target)
    assert watcher.updates == updates


@pytest.mark.parametrize(
    ("epoch", "weight"), [(0, 0), (5, 0), (6, 0.5), (14, 4.5), (15, 5), (99, 5)]
)
def test_the_entropy_rises_over_epochs_5_to_15_and_only_then_selects(epoch, weight, monkeypatch):
    method = Watcher("factorsrc-il-lar", monkeypatch, epoch, suppression_weight=0).method
    expected = weight * entropy(method.readout.free).item()
    assert method.association_loss().item() == pytest.approx(expected)
    assert method.warming_up == (epoch < 15)


def test_the_whole_loss_is_the_published_sum(monkeypatch):
    watcher = Watcher("factorsrc-ci", monkeypatch)
    method, source, target = watcher.method, watcher.source, watcher.target
    encoders, readout = method.encoders, method.readout
    of_source = [encoder(source.images) for encoder in encoders.encoders]
    direct = sum(
        cross_entropy(encoders.heads[k](of_source[k]), source.attributes[:, k]) for k in range(5)
    )
    shape, hue = (encoder(target.images) for encoder in encoders.encoders[:2])
    own = cross_entropy(readout.attribute_head(hue), target.attributes)
    own += cross_entropy(readout.object_head(shape), target.labels)
    expected = (
        own / 2 + 10 * direct / 5 + 5 * method.adversaries.certainty(torch.stack(of_source, 1))
    )
    torch.testing.assert_close(method.loss(watcher.model, target), expected)


@pytest.mark.parametrize(("method", "equal"), [("factorsrc-il", True), ("factorsrc", False)])
def test_isolated_encoders_do_not_depend_on_the_target(method, equal, plan, tmp_path):
    options = {"reuse_encoders": False, "steps": 20, "select": "last", "validations": 1}
    first, second = (
        weights_of(run(plan(method, target, **options), tmp_path / str(number)))
        for number, target in enumerate([planted_target(), planted_target((0, 1), seed=5)])
    )
    keys = [key for key in first if key.startswith("heads.encoders")]
    assert keys and all(torch.equal(first[key], second[key]) for key in keys) == equal


def test_isolation_cures_the_shortcut_and_the_association_decides_how(plan, tmp_path):
    def pairs(method, **options):
        return run(plan(method, **options), tmp_path / f"{method}{options}").results["pairs"]

    shortcut, cured = pairs("factor-0"), pairs("factorsrc-il")
    assert shortcut["seen"] == 1 and shortcut["unseen"] < 0.2
    assert cured["harmonic_mean"] > 0.9
    from_hue = pairs("factorsrc-il", object_factor={"hue": 3, "texture": 1})
    assert from_hue["unseen_attribute"] > 0.9 and from_hue["unseen_object"] < 0.1


def test_lar_finds_hue_and_shape_on_semi_correlated_data(plan, tmp_path):
    target, options = planted_target((0, 1)), {"steps": 150, "association_lr": 0.1}
    found, diffuse = (
        run(plan(method, target, **options), tmp_path / method)
        for method in ("factorsrc-il-lar", "factorsrc-il-la")
    )
    association = found.results["association"]
    assert association["attribute"]["hue"] > 0.95 and association["object"]["shape"] > 0.95
    assert found.results["pairs"]["harmonic_mean"] > 0.9
    assert max(diffuse.results["association"]["object"].values()) < association["object"]["shape"]
    assert "The object is read from shape" in repr(found) and "harmonic mean" in repr(found)


def test_isolated_encoders_are_trained_once_for_a_source_settings_and_seed(
    plan, tmp_path, monkeypatch
):
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path / "cache"))
    starts, wrap = [], SourceOnly.wrap
    monkeypatch.setattr(SourceOnly, "wrap", lambda *given: starts.append(1) or wrap(*given))

    def trains(method="factorsrc-il", target=None, **options):
        before = len(starts)
        job = plan(method, target, **{"steps": 12, "validations": 1} | options)
        weights = weights_of(run(job, tmp_path / str(len(list(tmp_path.iterdir())))))
        return len(starts) > before, weights

    (fresh, first), (again, second) = trains(), trains()
    assert fresh and not again
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert not trains("factorsrc-il-la", planted_target((0, 1)))[0]
    assert not trains(object_factor="texture")[0]
    for change in {"seed": 1}, {"source_seed": 1}, {"source_weight": 3}, {"standardise": True}:
        assert trains(**change)[0], change


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("factorsrc-il", {"source_weight": 0}, "learn from nothing"),
        ("factorsrc", {"object_factor": "size"}, f"'size' cannot be used.*'{FACTORS[-1]}'"),
        ("factorsrc", {"attribute_factor": {"hue": 0}}, "positive weights"),
        ("factor-0", {"source_hues": 4}, "is a setting of 'factorsrc'"),
        ("factor-0", {"model": "quick"}, "frozen pretrained network"),
        ("factor-0", {"target": planted_target(val=planted_split(9, 0, (1,)))}, "never select"),
    ],
)
def test_what_cannot_work_is_refused_in_planning(method, options, message, plan):
    with pytest.raises(InputError, match=message):
        plan(method, **options)
