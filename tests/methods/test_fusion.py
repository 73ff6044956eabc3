import numpy as np
import planted
import pytest
import torch
from torch.nn.functional import one_hot

import figureground
from figureground import InputError
from figureground.imaging.place import place
from figureground.methods.calibration import Heard, calibrate
from figureground.methods.remix import Remix
from figureground.models.dial import NEUTRAL, Dial, likeliest_context

OPTIONS = {
    "method": "fusion",
    "size": planted.SIZE,
    "steps": 120,
    "batch_size": 32,
    "device": "cpu",
}


def test_the_dial_follows_its_formula():
    objects, scenes = torch.randn(2, 5, 3, generator=torch.Generator().manual_seed(0))
    dial, prior = Dial(3), torch.tensor([0.5, 0.3, 0.2])
    dial.prior.copy_(prior)
    for p in 0, 0.3, 1:
        dial.context.fill_(p)
        expected = objects.softmax(1).log() + (p * scenes.softmax(1) / prior + 1 - p).log()
        torch.testing.assert_close(dial(objects, scenes), expected)


def test_the_scene_is_silent_on_outputs_that_it_has_no_class_for():
    dial = Dial(2, torch.tensor([1, NEUTRAL, 0, 1]))
    _, ratios = dial.evidence(torch.zeros(1, 4), torch.tensor([[0.2, 0.8]]).log())
    assert ratios[0].tolist() == pytest.approx([1.6, 1, 0.4, 1.6])


def noisy_logits(classes, strength, generator):
    """Exactly calibrated logits: the log-likelihoods of a Gaussian reading of each class."""
    signal = strength * one_hot(classes, 4)
    return strength * (signal + torch.randn(signal.shape, generator=generator))


def world(p, clarity, count=20_000):
    generator = torch.Generator().manual_seed(0)
    labels, others = torch.randint(4, (2, count), generator=generator)
    scenes = labels.where(torch.rand(count, generator=generator) < p, others)
    logits = noisy_logits(labels, clarity, generator), noisy_logits(scenes, 2, generator)
    return Heard(*logits, one_hot(labels, 4).bool(), scenes)


@pytest.mark.parametrize("p", [0, 0.35, 0.9])
def test_em_finds_how_often_the_scene_fits(p):
    heard = world(p, clarity=2)
    evidence = Dial(4).evidence(heard.object_logits, heard.scene_logits)
    assert likeliest_context(*evidence) == pytest.approx(p, abs=0.03)


def test_calibration_undoes_overconfidence_and_finds_the_best_dial():
    sets = [world(p, clarity=1.5) for p in (0, 1)]
    dial = Dial(4)
    calibrate(
        dial, *(Heard(4 * s.object_logits, s.scene_logits / 2, s.right, s.scenes) for s in sets)
    )
    assert dial.temperatures.tolist() == pytest.approx([4, 0.5], rel=0.1)
    assert float(dial.context) == pytest.approx(0.5, abs=0.1)  # half of the scenes fit


def test_placing_matches_whole_pixel_moves(device):
    pictures = torch.rand(3, 2, 8, 8, device=device)
    scales = torch.tensor([[1.0, 1], [-1, 1], [1, -1]], device=device)
    shifts = torch.tensor([[0.5, 0], [0, 0], [0, 0]], device=device)
    shifted, mirrored, flipped = place(pictures, scales, shifts, "zeros")
    torch.testing.assert_close(shifted[..., 2:], pictures[0, ..., :-2])
    assert shifted[..., :2].abs().max() < 1e-5
    torch.testing.assert_close(mirrored, pictures[1].flip(2))
    torch.testing.assert_close(flipped, pictures[2].flip(1))


def test_nothing_of_an_objects_old_scene_comes_with_it():
    masks = torch.tensor(planted.outline(2)).float().expand(16, 1, -1, -1)
    images, scenes = torch.cat([masks, 1 - masks, 0 * masks], 1), torch.zeros(16, 3, 32, 32)
    composed = Remix().compose(images, masks, scenes)
    assert composed[:, 1].max() == 0 and composed[:, 0].sum((1, 2)).min() > 50


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Every training image is in its own class's scene."""
    return figureground.train(planted.planted_data(), out=tmp_path_factory.mktemp("run"), **OPTIONS)


def test_fusion_learns_both_from_wholly_biased_data(run):
    chosen = figureground.audit(run, planted.planted_data())
    assert chosen.settings["context"] == run.results["context"] > 0
    assert chosen.accuracy["background_invariance"].value > 0.95
    assert chosen.accuracy["background_only"].value > 0.8
    deaf = figureground.audit(run, planted.planted_data(), context=0)
    assert deaf.accuracy["background_only"].value < 0.6
    assert len(chosen.factorization) == 3


def test_turning_the_dial_leaves_the_original_alone(run):
    model = figureground.load_model(run, context=0.25)
    assert figureground.load_model(model, context=1).context == 1
    assert model.context == 0.25
    with pytest.raises(InputError, match="from 0 to 1"):
        figureground.load_model(run, context=1.5)
    with pytest.raises(InputError, match="no dial"):
        figureground.load_model(planted.small_cnn(), context=0.5)


@pytest.mark.parametrize("p", [0.2, 0.8])
def test_the_dial_is_estimated_from_unlabelled_images(run, tmp_path, p):
    def scene(index, label):
        return label if index < 320 * p else index // 4 % 4

    for number, example in enumerate(planted.planted_data(320, scene=scene)):
        example.image.save(tmp_path / f"{number}.png")
    model = figureground.load_model(run, context=tmp_path)
    assert model.context == pytest.approx(p, abs=0.08)
    assert model.notes[-1].startswith("Transductive")


def test_classes_that_share_a_background_are_both_helped_by_it(tmp_path):
    data = planted.planted_data(
        scene=lambda index, label: label // 2,
        record=lambda index: {"background": str(index % 4 // 2)},
    )
    dial = figureground.load_model(figureground.train(data, out=tmp_path, **OPTIONS)).network.dial
    np.testing.assert_allclose(dial.prior, 0.25, atol=0.02)


@pytest.mark.parametrize("model", ["wrn-16-2", "mlp", "timm:test_resnet", "timm:test_vit"])
def test_any_network_can_be_fused(tmp_path, model):
    options = OPTIONS | {"model": model, "steps": 30, "batch_size": 8, "pretrained": False}
    options |= {"optimiser": "adamw", "lr": 0.002}
    run = figureground.train(planted.planted_data(48), out=tmp_path, context=0.7, **options)
    result = figureground.audit(run, planted.planted_data(12))
    assert result.settings["context"] == 0.7
    assert len(result.factorization) == 3
    assert not any("dial" in layer for layer in result.factorization)
