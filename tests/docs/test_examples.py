import json
import re
import runpy
import shlex
import shutil
import sys

import nbformat
import planted
import pytest
import yaml
from docs.pages import ROOT, snippets
from nbclient import NotebookClient

import figureground

EXAMPLES = ROOT / "examples"


def test_the_notebook_runs_offline_and_its_repair_works(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    printed = "".join(output.get("text", "") for output in outputs)
    before, after = map(float, re.findall(r"([\d.]+)% on random backgrounds", printed))
    assert "relies_on_background" in printed and after > before + 20
    shown = [output.get("data", {}).get("text/html", "") for output in outputs]
    assert sum(each.startswith("<iframe") for each in shown) == 2
    assert "ipywidgets" not in str(outputs)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """As the workflow file expects it, with two models to choose from."""
    root = planted.write_folders(planted.planted_data(200), tmp_path_factory.mktemp("repository"))
    (root / "images").rename(root / "val")
    (root / "masks").rename(root / "val-masks")
    shutil.copytree(EXAMPLES / "ci", root / "ci")
    (root / "models").mkdir()
    for name, model in ("good", planted.object_reader()), ("bad", planted.background_reader()):
        figureground.export(model, root / f"{name}.onnx", size=planted.SIZE)
    return root


@pytest.mark.parametrize(
    ("current", "candidate", "status", "failures"),
    [("bad", "good", 0, 0), ("good", "bad", 1, 2), ("good", None, 2, 0)],
)
def test_the_workflow_gates_a_candidate(
    repository, tmp_path, monkeypatch, capsys, current, candidate, status, failures
):
    monkeypatch.chdir(folder := shutil.copytree(repository, tmp_path / "checkout"))
    for role, name in ("current", current), ("candidate", candidate):
        if name:
            shutil.copy(f"{name}.onnx", f"models/{role}.onnx")
    steps = yaml.safe_load((EXAMPLES / "ci/model-gate.yml").read_text())["jobs"]["gate"]["steps"]
    gate, upload = steps[-2:]
    _, *words = shlex.split(gate["run"].partition(">>")[0])
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(SystemExit) as ended:
        runpy.run_path(words[0], run_name="__main__")

    table = capsys.readouterr().out
    assert (ended.value.code, table.count("FAILED")) == (status, failures)
    if candidate:
        compared = json.loads((folder / upload["with"]["path"] / "comparison.json").read_text())
        assert [model["name"] for model in compared["models"]] == ["current", "candidate"]


def test_the_custom_method_is_the_one_in_the_manual():
    shown = [each.text for each in snippets(ROOT / "docs/training.md") if "(Method)" in each.text]
    assert shown and (EXAMPLES / "custom_method.py").read_text().endswith(shown[0])
