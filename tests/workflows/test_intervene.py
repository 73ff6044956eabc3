import copy

import pytest
import torch
from planted import SIZE, Mixed, background_reader, object_reader, planted_data, small_cnn
from torch import nn

import figureground
from figureground.measure.interventions_sets import Sizes
from figureground.workflows import intervene


class Counting(nn.Module):
    """Its features are the shares of object colours and of scene colours."""

    def __init__(self):
        super().__init__()
        self.objects, self.scenes, self.head = object_reader(), background_reader(), nn.Linear(8, 4)
        self.head.weight.data, self.head.bias.data = torch.eye(4, 8), torch.zeros(4)

    def forward(self, images):
        return self.head(torch.cat([self.objects(images), self.scenes(images)], 1))


@pytest.fixture(autouse=True)
def small_sets(monkeypatch):
    monkeypatch.setattr(intervene, "DEFAULT_SIZES", Sizes(24, 12, 96))


def test_rotating_a_factorized_model_entangles_it(device):
    data = planted_data(48)
    found = figureground.intervene(
        Counting(), data, size=SIZE, layers=["head:input"], device=device
    )
    assert found.rotation["published"]["factorization"].before > 0.5
    assert found.rotation["published"]["factorization"].after < 0.1
    assert found.rotation["label_free"]["bi"].before == 1
    assert found.rotation["label_free"]["bi"].after < 0.6
    assert found.boosting["published"]["background"]["bi"][-1].before == 1
    assert "48 of 48 images" in str(found)


def test_a_live_model_is_left_alone_and_names_stay_text():
    model, data = small_cnn().train(), planted_data(48)
    state = copy.deepcopy(model.state_dict())
    named = figureground.load_model(model, size=SIZE)
    named.name = "<b>[red]net"
    found = figureground.intervene(named, data, layers=["4"])
    assert found.rotation["label_free"]["bi"].before is not None
    assert model.training
    assert all(torch.equal(value, state[key]) for key, value in model.state_dict().items())
    assert "<b>[red]net" in str(found)
    assert "&lt;b&gt;[red]net" in found.html()
    assert found._repr_html_().startswith("<iframe")


def test_a_layer_that_does_not_decide_the_logits_has_no_label_free_form():
    found = figureground.intervene(Mixed(1.0), planted_data(48), size=SIZE, layers=["objects"])
    assert found.rotation["label_free"]["bi"].before is None
    assert "label-free form needs" in str(found)


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (object_reader(), planted_data(8), "no layer to intervene on"),
        (small_cnn(), planted_data(4), "at least two classes with usable masks"),
        (small_cnn(), planted_data(12, mask=lambda _, truth: truth & False), "usable masks"),
        ([small_cnn()] * 2, planted_data(8), "one model"),
    ],
)
def test_what_cannot_be_intervened_on_is_refused(model, data, message):
    with pytest.raises(figureground.InputError, match=message):
        figureground.intervene(model, data, size=SIZE)
