import colorsys

import pytest
import torch
from planted_pairs import TINY

import figureground
from figureground.imaging.colour import turn_hue
from figureground.models.networks import pair_heads
from figureground.models.networks.views import VIEWS

RED, TEAL = (0.9, 0.1, 0.1), (0.0, 0.4, 0.4)


def bar(paint, ground=0.5, rows=slice(26, 38), columns=slice(14, 50)):
    image = torch.full((1, 3, 64, 64), ground)
    image[..., rows, columns] = torch.tensor(paint).view(3, 1, 1)
    return image


@pytest.mark.parametrize("seed", [None, 0])
def test_the_object_views_show_no_hue(seed, device):
    images = torch.rand(2, 3, 32, 32, generator=torch.Generator().manual_seed(1)).to(device)

    def seen(images):
        generator = None if seed is None else torch.Generator().manual_seed(seed)
        return VIEWS["figure_and_tones"](images, generator)

    turned = turn_hue(images, torch.tensor([75, 200]))
    torch.testing.assert_close(seen(turned), seen(images), atol=1e-3, rtol=0)


def test_the_figure_is_the_same_in_any_paint_on_any_ground_at_any_place_and_size():
    def differs(image):
        return (VIEWS["figure"](image, None) - VIEWS["figure"](bar(RED), None)).abs().mean()

    # The first is as light as its ground, so a grey view would not show it at all.
    for image in bar((0, 1, 1)), bar(TEAL, ground=1.0), bar((1, 1, 1), ground=0.0):
        assert differs(image) < 0.01
    assert differs(bar(RED, rows=slice(20, 28), columns=slice(30, 54))) < 0.03
    assert differs(bar(RED).mT) > 0.1


def test_the_colour_view_shows_the_paint_and_not_the_shape():
    for paint in RED, TEAL:
        images = bar(paint), bar(paint, ground=1.0).mT, bar(paint, 0.0, slice(8, 56), slice(8, 56))
        for seen in VIEWS["colour"](torch.cat(images), None):
            assert seen[:3].tolist() == pytest.approx(paint, abs=0.01)
            hue = colorsys.rgb_to_hsv(*seen[5:].tolist())[0]
            assert hue == pytest.approx(colorsys.rgb_to_hsv(*paint)[0], abs=0.01)


def test_unseen_pairs_are_named_and_the_views_are_exported(tmp_path, monkeypatch):
    monkeypatch.setattr(pair_heads, "WIDE", 32)
    data = {"class_count": 2, "train_size": 100, "val_size": 20, "test_size": 80}
    loop = {"steps": 60, "batch_size": 32, "lr": 5e-3, "validations": 1, "input_size": 32}
    options = TINY | data | loop | {"source_images": 40, "source_shapes": 2, "layers": [1]}
    run = figureground.train("diagvib-animal", method="factorsrc-views", out=tmp_path, **options)
    assert run.results["pairs"]["unseen"] > 0.7

    model, images = figureground.load_model(run), torch.cat([bar(RED), bar(RED).mT, bar(TEAL, 1.0)])
    assert model.attributes[model.attribute_logits(images)[0].argmax()] == "red"
    figureground.export(run, tmp_path / "views.onnx")
    turned = figureground.load_model(tmp_path / "views.onnx")(turn_hue(images, torch.tensor(120)))
    torch.testing.assert_close(turned, model(images), atol=1e-2, rtol=1e-2)
