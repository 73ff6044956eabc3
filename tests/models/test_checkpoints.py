import argparse
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from figureground.core.errors import InputError
from figureground.models.checkpoints import load_strictly, read_checkpoint


def build():
    # A part called `model` must survive the stripping of wrappers of that name.
    return nn.ModuleDict({"model": nn.BatchNorm1d(2), "head": nn.Linear(2, 3)})


def prefixed(prefix, state):
    return {prefix + key: value for key, value in state.items()}


def load(path):
    network = build()
    load_strictly(network, read_checkpoint(path), path, "net")
    return network.state_dict()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda s: s,
        lambda s: {"state_dict": prefixed("model.", s), "epoch": 3, "loss": torch.ones(1)},
        lambda s: {"model": prefixed("module._orig_mod.", s), "args": argparse.Namespace(lr=1)},
        lambda s: {"model": {"state_dict": prefixed("_orig_mod.module.model.", s)}},
        lambda s: {"mine": s, "best": np.float64(0.9), "optimizer": {"state": {}}},
        lambda s: {key.replace("head.", "head._orig_mod."): value for key, value in s.items()},
    ],
)
def test_the_usual_wrappers_come_off(tmp_path, wrap):
    state = build().state_dict()
    torch.save(wrap(state), tmp_path / "w.ckpt")
    torch.testing.assert_close(load(tmp_path / "w.ckpt"), state, atol=0, rtol=0)


def test_safetensors(tmp_path):
    state = build().state_dict()
    save_file(prefixed("module.", state), tmp_path / "w.safetensors")
    torch.testing.assert_close(load(tmp_path / "w.safetensors"), state, atol=0, rtol=0)


def test_every_misfit_is_named(tmp_path):
    state = {**build().state_dict(), "extra": torch.ones(1), "head.weight": torch.ones(4, 2)}
    del state["head.bias"]
    torch.save(state, tmp_path / "w.pt")
    with pytest.raises(InputError) as caught:
        load(tmp_path / "w.pt")
    for part in ("Missing keys: 'head.bias'.", "Unexpected keys: 'extra'.", "(4, 2), not (3, 2)"):
        assert part in str(caught.value)


def test_a_pickle_with_code_is_refused_without_running(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    for content in ({"state_dict": build().state_dict(), "hook": Touch()}, build()):
        torch.save(content, tmp_path / "w.pt")
        with pytest.raises(InputError, match="would run code"):
            load(tmp_path / "w.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["w.pt", "w.safetensors"])
def test_missing_and_damaged_files(tmp_path, name):
    with pytest.raises(InputError, match="does not exist"):
        load(tmp_path / name)
    (torch.save if name == "w.pt" else save_file)(build().state_dict(), tmp_path / name)
    for content in ((tmp_path / name).read_bytes()[:-30], b"", b"<html>"):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            load(tmp_path / name)


def test_a_choice_between_two_sets_of_weights_is_not_guessed(tmp_path):
    torch.save(
        {"student": build().state_dict(), "teacher": build().state_dict()}, tmp_path / "w.pt"
    )
    with pytest.raises(InputError, match="'student', 'teacher'"):
        load(tmp_path / "w.pt")
