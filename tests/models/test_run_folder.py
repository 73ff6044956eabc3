import json

import pytest
import torch

from figureground import InputError
from figureground.data.preprocess import Preprocess
from figureground.models.networks import Architecture
from figureground.models.run_folder import RunRecord, is_run_folder, load_run, write_run


@pytest.fixture
def saved(tmp_path):
    """The network whose run is in `tmp_path`."""
    architecture = Architecture(name="quick", outputs=2, size=16).with_own_normalisation()
    network = architecture.build().to(memory_format=torch.channels_last).eval()
    record = RunRecord(
        method="erm",
        seed=0,
        classes=["cow", "camel"],
        network=architecture,
        preprocess=Preprocess(16, crop=0.9, fit="shorter"),
        usual_backgrounds={"cow": "grass"},
    )
    write_run(tmp_path, record, network.state_dict(), log="")
    return network


def test_a_run_loads_as_the_model_that_was_saved(saved, tmp_path):
    model, images = load_run(tmp_path), torch.rand(3, 3, 16, 16)
    torch.testing.assert_close(model(images), saved((images - 0.5) / 0.25))
    assert not model.training
    assert (model.classes, model.usual_backgrounds) == (["cow", "camel"], {"cow": "grass"})
    assert model.preprocess == Preprocess(16, crop=0.9, fit="shorter")
    assert model.default_layers == list(saved.taps)
    assert is_run_folder(tmp_path)
    assert not is_run_folder(tmp_path / "run.json")
    assert not is_run_folder(tmp_path.parent)


def edited(**changes):
    return lambda content: json.dumps(json.loads(content) | changes).encode()


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("run.json", lambda content: content[:50], "damaged"),
        ("run.json", lambda content: b"[]", "damaged"),
        ("run.json", edited(classes=None), "damaged.*classes"),
        ("run.json", edited(format=2), "format 2.*Upgrade"),
        ("run.json", edited(network={"name": "mlp", "outputs": 2, "size": 16}), "cannot be used"),
        ("model.safetensors", lambda content: content[:-4] + b"oops", "cannot be used"),
    ],
)
def test_damage_is_named(saved, tmp_path, file, damage, message):
    (tmp_path / file).write_bytes(damage((tmp_path / file).read_bytes()))
    with pytest.raises(InputError, match=message):
        load_run(tmp_path)
