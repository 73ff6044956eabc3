"""What must hold for every method on a frozen backbone, and the baselines' own formulas."""

import pickle
from dataclasses import replace

import pytest
import torch
from planted_pairs import (
    PAIR_METHODS,
    PlantedSplit,
    planted_split,
    planted_target,
    run,
)
from torch.nn.functional import normalize
from training.toy_data import weights_of

from figureground.data.batches import Batch
from figureground.data.preprocess import Preprocess
from figureground.methods import Task
from figureground.methods.word_baselines import LabelEmbed
from figureground.models.networks.word_heads import CGEHeads, LabelEmbedHeads, TMNHeads
from figureground.studies.measures import Trained, find_measure
from figureground.training import checkpoint
from figureground.training.run import job_key
from figureground.training.trainer import Trainer
from figureground.workflows.load_model import load_model
from figureground.workflows.train import plan_training


@pytest.mark.parametrize("method", PAIR_METHODS)
def test_learns_resumes_and_loads(method, device, plan, tmp_path, monkeypatch):
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path / "cache"))
    job = plan(method, device=device, steps=48, validations=2)
    unbroken = run(job, tmp_path / "unbroken")
    assert unbroken.results["pairs"]["seen"] > 0.8

    model, test = load_model(unbroken), job.benchmark.splits["test"]
    assert model.attributes == job.benchmark.attributes
    objects = model(test.images).argmax(1) == test.labels
    both = objects & (model.attribute_logits(test.images).argmax(1) == test.attributes)
    unseen = test.labels != test.attributes
    assert objects.double().mean() == pytest.approx(unbroken.results["accuracy"]["test"])
    assert both[unseen].double().mean() == pytest.approx(unbroken.results["pairs"]["unseen"])

    taken, step = [], Trainer.step

    def interrupted_once(self, number, batch):
        taken.append(number)
        if len(taken) == 28:
            raise KeyboardInterrupt
        return step(self, number, batch)

    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path / "another machine"))
    monkeypatch.setattr(checkpoint.Checkpoints, "due", lambda self: True)
    monkeypatch.setattr(Trainer, "step", interrupted_once)
    job = pickle.loads(pickle.dumps(job))
    with pytest.raises(KeyboardInterrupt):
        run(job, tmp_path / "broken")
    resumed = run(job, tmp_path / "broken")
    assert taken[:51] == [*range(28), *range(25, 48)]
    tolerance = 0 if device.type == "cpu" else 1e-4
    torch.testing.assert_close(
        weights_of(resumed), weights_of(unbroken), rtol=tolerance, atol=tolerance
    )


@pytest.mark.parametrize("method", ["factorsrc", "cge"])
def test_unseen_pairs_play_no_part_in_training_or_selection(method, plan, tmp_path):
    clean = planted_target()
    seen, unseen = clean.splits["val"], planted_split(300, 7, (1, 2))
    factors = {key: torch.cat([seen.factors[key], unseen.factors[key]]) for key in seen.factors}
    mixed = PlantedSplit(factors, torch.cat([seen.images, unseen.images]))
    runs = [
        run(plan(method, target, steps=20, validations=2), tmp_path / str(number))
        for number, target in enumerate([clean, planted_target(val=mixed, test=unseen)])
    ]
    torch.testing.assert_close(*map(weights_of, runs), rtol=0, atol=0)
    first, second = ((each.folder / "log.csv").read_text().rsplit(",", 1)[1] for each in runs)
    assert first == second  # the last validation loss


def test_the_source_and_the_word_vectors_identify_a_run(plan, tmp_path):
    names = [*planted_target().attributes, *planted_target().classes]

    def key(method, **options):
        return job_key(plan(method, **options), Preprocess(8))

    def with_file(folder, value):
        (path := tmp_path / folder / "glove.txt").parent.mkdir()
        path.write_text("".join(f"{name} {n} {value}\n" for n, name in enumerate(names)))
        return key("cge", word_vectors=path)

    assert with_file("a", 1) == with_file("moved", 1) != with_file("edited", 2)
    assert key("factorsrc") == key("factorsrc") != key("factorsrc", source_seed=1)


def test_the_paper_scale_is_the_published_protocol(plan):
    def planned(method):
        options = {"method": method, "scale": "paper"}
        return plan_training(planted_target(), options, torch.device("cpu"))[0]

    settings = planned("factor-0").settings
    assert (settings.steps, settings.batch_size, settings.validations) == (5900, 512, 100)
    assert (settings.optimiser, settings.lr, settings.weight_decay) == ("adam", 1e-3, 5e-5)
    assert (settings.select, settings.patience, settings.milestones) == ("loss", 20, ())
    own = planned("factorsrc-il").method_settings
    assert (own.input_size, own.crop, own.in_two_stages) == (224, 0.875, False)


def test_a_study_measures_bias_and_cross_prediction(plan, tmp_path):
    def measured(method):
        job = plan(method)
        done = run(job, tmp_path / method)
        trained = Trained(load_model(done), done.record, job.benchmark, "quick", job.device)
        found = find_measure("bias")(trained) | find_measure("cross-prediction")(trained)
        return trained, done.results["pairs"], found

    trained, _, found = measured("factorsrc-il")
    assert found["cross_prediction"].shape == (5, 5) and found["direct_prediction"] > 0.95
    assert found["target_cross_prediction"].diagonal().min() > 0.9
    _, pairs, found = measured("labelembed")
    biases, seen, unseen = found["bias_curve"]
    at_zero = (biases < 0).sum() - 1
    assert (seen[at_zero], unseen[at_zero]) == pytest.approx((pairs["seen"], pairs["unseen"]))
    assert found["calibrated_harmonic_mean"] >= pairs["harmonic_mean"]
    assert found["direct_prediction"] is None
    plain = load_model(torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(192, 4)), size=8)
    assert plain.attributes == []
    assert set(find_measure("bias")(replace(trained, classifier=plain)).values()) == {None}


def with_words(kind):
    torch.manual_seed(0)
    heads = kind(7, 2, 3, 5).double().eval()
    heads.words.data.normal_()
    return heads, torch.randn(4, 7).double()


def test_cge_equals_convolutions_with_the_whole_adjacency_matrix():
    heads, features = with_words(CGEHeads)
    triangles = [(a, 2 + o, 5 + 3 * a + o) for a in range(2) for o in range(3)]
    adjacency = torch.eye(11).double()
    for triangle in map(torch.tensor, triangles):
        adjacency[triangle[:, None], triangle] = 1
    adjacency /= adjacency.sum(1, keepdim=True)
    nodes = torch.cat([heads.words, *(heads.words[[a, o]].mean(0, True) for a, o, _ in triangles)])
    embeddings = normalize(heads.second(adjacency @ heads.first(adjacency @ nodes).relu()))
    expected = heads.image(features).relu() @ embeddings[5:].T
    torch.testing.assert_close(heads.pair_scores(features).flatten(1), expected)


def test_tmn_equals_its_modules_wired_one_pair_at_a_time():
    heads, features = with_words(TMNHeads)
    heads.gating[-1].weight.data.normal_()
    for a, o in (0, 2), (1, 0):
        gates = heads.gating(heads.words[[a, 2 + o]].view(1, -1)).view(49, 24).softmax(1)
        active = heads.first(features).view(4, 24, 16)
        for number, layer in enumerate(heads.layers):
            mixed = [(gates[24 * number + j, :, None] * active).sum(1) for j in range(24)]
            inputs = layer.before(torch.cat(mixed, 1)).split(16, 1)
            mapped = [inputs[j] @ layer.weight[j].T for j in range(24)]
            active = layer.after(torch.cat(mapped, 1)).relu().view(4, 24, 16)
        expected = heads.output(heads.norm((gates[48, :, None] * active).sum(1)))
        torch.testing.assert_close(heads.pair_scores(features)[:, a, o], expected[:, 0])


def test_labelembed_is_the_triplet_loss_against_another_seen_pair():
    heads, features = with_words(LabelEmbedHeads)
    method = LabelEmbed(LabelEmbed.Settings(), Task(3, 1, 1))
    method.wrap(heads)
    method.seen, labels = torch.tensor([0, 4]), torch.tensor([0, 1, 1, 0])
    pairs = heads.pair(heads.words[[0, 2, 1, 3]].view(2, -1)).relu()
    expected = torch.nn.functional.triplet_margin_loss(
        heads.image(features).relu(), pairs[labels], pairs[1 - labels], margin=0.5, eps=0
    )
    batch = Batch(features, None, labels, labels, attributes=labels)
    for training in True, False:
        torch.testing.assert_close(method.train(training).target_loss(None, batch), expected)
