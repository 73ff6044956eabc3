from dataclasses import replace

import numpy as np
import pytest
import torch
from planted import CLASSES, SIZE, planted_data, small_cnn
from torch import nn

import figureground
from figureground import InputError, Preprocess
from figureground.measure import swaps
from figureground.measure.interventions_sets import Sizes
from figureground.models.classifier import Classifier
from figureground.models.networks.fused import Fused
from figureground.models.networks.quick import Quick
from figureground.recipes import build_recipe
from figureground.recipes.settings import RecipeSettings
from figureground.studies.measures import Trained, find_measure, interventions, layers
from figureground.training.scoring import accuracy, predict
from figureground.workflows.benchmark import benchmark_of

CPU = torch.device("cpu")
SHIFTED = "background_invariance", "object_disambiguation"


def trained(network, benchmark, scale="quick", device=CPU, **options):
    classifier = Classifier(
        network.eval(),
        name="model",
        preprocess=Preprocess(benchmark.size),
        classes=benchmark.classes,
        default_layers=getattr(network, "taps", None),
        **options,
    )
    return Trained(classifier.eval().to(device), None, benchmark, scale, device)


class Blocks(nn.Module):
    """Its taps are the synthetic object block × 3 beside the background block, then each alone."""

    taps = ("both", "figure", "ground")

    def __init__(self):
        super().__init__()
        self.both, self.figure, self.ground = (nn.Identity() for _ in range(3))

    def forward(self, images):
        figure, ground = self.figure(images[:, 0, 0]), self.ground(images[:, 0, 1])
        self.both(torch.cat([3 * figure, ground], 1))
        return torch.stack([0.5 - figure.mean(1), figure.mean(1) - 0.5], 1)


@pytest.fixture(scope="module")
def synthetic():
    benchmark = build_recipe("synthetic")
    return lambda *args: trained(Blocks(), benchmark, *args, mean=benchmark.mean, std=benchmark.std)


@pytest.fixture(scope="module")
def fused():
    torch.manual_seed(0)
    benchmark = build_recipe("color-object", RecipeSettings(size=16, per_class=10, graded_p_co=()))
    model = trained(Fused(Quick(16, 10), 10).train(), benchmark)
    with torch.no_grad():  # the running statistics make its answers vary
        for _ in range(20):
            model.classifier.network.train()(
                benchmark.splits["train"].batch(torch.arange(0, 160, 8)).images
            )
    model.classifier.eval()
    return model


def test_layers_read_a_planted_code(synthetic, device):
    found = find_measure("layers")(synthetic("paper", device))
    swap = 2 * (0.3**2 + 0.2**2)  # two draws of one input, whose mean is 0.2 or 0.8
    assert found["fbps_1"] == pytest.approx((9 - 1) * swap / 2, rel=0.05)
    assert found["fbps_2"] == pytest.approx(swap, rel=0.05)
    assert found["fbps_3"] == pytest.approx(-swap, rel=0.05)
    assert 0 < found["fbps_output"] < found["fbps_output_kl"]
    assert found["geometric_2"] < 0.05
    assert found["geometric_3"] is None
    assert found["probe_1"] > 0.98
    # Blind to one block, a tap cannot tell that block's two classes apart.
    assert found["probe_2"] == pytest.approx(0.75, abs=0.03)
    labels, distances = found["dissimilarity_labels"], found["dissimilarity"]
    assert labels.tolist() == np.repeat(range(4), 30).tolist()
    assert distances[:60, :60].max() < 1e-9
    assert distances[:60, 90:].mean() == pytest.approx(0.8**2 + 0.2**2, rel=0.1)


def test_geometry_is_the_same_when_features_are_too_many_to_keep(synthetic, monkeypatch):
    kept = layers.measure(synthetic())
    monkeypatch.setattr(swaps, "KEPT_BYTES", 100_000)
    np.testing.assert_equal(layers.measure(synthetic()), kept)


def test_recipe_composites_are_those_of_the_benchmark(fused):
    split = fused.benchmark.splits["background_invariance"]
    material, rows = layers.find_material(fused), torch.arange(len(split))
    batch = split.batch(rows, with_masks=True)
    torch.testing.assert_close(material.move(rows.numpy(), split.backgrounds.numpy()), batch.images)
    ground = (1 - batch.masks) * material.bare_backgrounds(split.backgrounds.numpy())
    torch.testing.assert_close(material.lone_objects(rows.numpy()) + ground, batch.images)


def test_severities_and_the_dial_agree_with_scoring_the_splits(fused, synthetic):
    dial, by_severity = find_measure("dial")(fused), find_measure("severity")(fused)
    turned = replace(fused, classifier=figureground.load_model(fused.classifier, context=0.9))
    for name in SHIFTED:
        split = fused.benchmark.splits[name]
        for model in turned, fused:
            predictions = predict(model.classifier, split, 64)
            at = dial["dial_context"].tolist().index(model.classifier.context)
            assert dial[f"dial_{name}"][at] == pytest.approx(accuracy(predictions, split))
    right = (predictions == split.labels).view(5, -1).double().mean(1)
    assert by_severity == pytest.approx({f"severity_{i + 1}": right[i].item() for i in range(5)})
    assert not any(find_measure(name)(synthetic()) for name in ("dial", "severity", "conditions"))


def test_interventions_start_from_the_models_own_accuracy(fused, monkeypatch):
    monkeypatch.setitem(interventions.SIZES, "quick", Sizes(10, 4, 60))
    found = interventions.measure(fused)
    for test, name in zip(("bi", "od"), SHIFTED, strict=True):
        split = fused.benchmark.splits[name]
        own = accuracy(predict(fused.classifier, split, 64), split)
        assert found[f"rotation_label_free_{test}_before"] == pytest.approx(own)
    assert (
        found["boost_published_background_od"] == found["boost_published_background_od_by_gain"][0]
    )
    assert found["boost_grouped_background_od"] is None  # one test object a class


def own_data(**options):
    def record(index):
        return {"split": "train" if index < 16 else "test", "group": f"g{index % 4}-{index // 8}"}

    return planted_data(80, record=record, **options)


def on_own_data(data):
    return trained(small_cnn(), benchmark_of(data, Preprocess(SIZE), val_share=0.5, seed=0))


def test_own_data_gives_the_audits_figures():
    model = on_own_data(own_data())
    audit = figureground.audit(model.classifier, own_data(), images=False, device="cpu")
    assert model.benchmark.classes == CLASSES
    accuracies = {name: found.value for name, found in audit.accuracy.items()}
    assert find_measure("conditions")(model) == pytest.approx(accuracies)
    found = layers.measure(model)
    assert len(audit.factorization) == 3
    for tap, (layer, metrics) in enumerate(audit.factorization.items(), 1):
        for name, value in (*metrics, ("fbps", audit.weighting[layer])):
            assert found[f"{name}_{tap}"] == pytest.approx(value, rel=1e-3)
    assert found["fbps_output_kl"] == pytest.approx(audit.weighting["output"])


@pytest.mark.parametrize("name", ["conditions", "layers", "interventions"])
def test_own_data_without_masks_is_refused(name):
    with pytest.raises(InputError, match=f"'{name}' needs object masks.*test split of planted"):
        find_measure(name)(on_own_data(own_data(mask=lambda *_: None)))
