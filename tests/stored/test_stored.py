"""Folders that earlier versions wrote must always open whole. Never write these archives again.

Both come from built-in drawings. So that they compress, all but the largest 4% of each large
weight matrix were zeroed just before saving. `expected.safetensors` has the logits that the
writing version gave for the saved weights.
"""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import figureground
from figureground import InputError
from figureground.core.tables import write_table
from figureground.measure.comparison import Compared
from figureground.measure.result import Audit
from figureground.models.run_folder import RunRecord
from figureground.repair.result import Fix
from figureground.studies.ledger import JobFolder
from figureground.studies.record import StudyRecord

ARCHIVES = {path.name.split(".")[0]: path for path in Path(__file__).parent.glob("*.tar.xz")}
READERS = {
    "run.json": RunRecord,
    "audit.json": Audit,
    "comparison.json": Compared,
    "fix.json": Fix,
    "study.json": StudyRecord,
}
DRAWINGS = {"data": "drawings/images", "masks": "drawings/masks", "device": "cpu"}


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: shutil.unpack_archive(ARCHIVES[name], tmp_path)


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def part_like(read, stored):
    """`read` without the fields that were added since `stored` was written."""
    if isinstance(stored, dict):
        return {key: part_like(read[key], value) for key, value in stored.items()}
    if isinstance(stored, list):
        return [part_like(*pair) for pair in zip(read, stored, strict=True)]
    return read


@pytest.mark.parametrize("archive", sorted(ARCHIVES))
def test_every_model_gives_its_logits(archive, unpack, device):
    unpack(archive)
    expected = load_file("expected.safetensors")
    runs = [path.parent.as_posix() for path in Path().rglob("run.json")]
    assert len(expected) == 2 * len(runs) > 0
    for run in runs:
        model = figureground.load_model(run).to(device)
        assert model.classes == json.loads(Path(run, "run.json").read_bytes())["classes"]
        with torch.no_grad():
            logits = model(expected[f"{run} images"].to(device) / 255).cpu()
        slack = 1e-4 if device.type == "cpu" else 2e-2  # a GPU convolves in TF32
        torch.testing.assert_close(logits, expected[f"{run} logits"], atol=slack, rtol=slack)


@pytest.mark.parametrize("archive", sorted(ARCHIVES))
def test_every_record_is_read_without_loss(archive, unpack):
    unpack(archive)
    records = list(Path().rglob("*.json"))
    assert records
    for path in records:
        stored = json.loads(path.read_bytes())
        read = READERS[path.name].model_validate_json(path.read_bytes())
        assert part_like(read.model_dump(mode="json"), stored) == stored, path


def test_the_commands_that_wrote_the_runs_leave_them_as_they_are(unpack):
    unpack("first-release")
    before = files_in(".")
    options = {"size": 16, "steps": 60, "batch_size": 16, "precision": "fp32", "device": "cpu"}
    refused = pytest.raises(InputError, match="never overwritten")
    with refused:  # the drawings have duplicates, which are now held out with their originals
        figureground.train(**DRAWINGS | options, out="erm")

    stored = json.loads(before[Path("fusion/run.json")])
    options |= {"method": "fusion", "per_class": 10, "graded_p_co": [], "out": "fusion"}
    if stored["versions"]["figureground"] == figureground.__version__:
        assert figureground.train("scene-object", **options).results == stored["results"]
    else:  # another version might train it differently
        with refused:
            figureground.train("scene-object", **options)
    assert files_in(".") == before


def test_an_old_model_is_audited_again_into_its_old_folder(unpack):
    unpack("first-release")
    old = Audit.model_validate_json(Path("audit/audit.json").read_bytes())
    new = figureground.audit("erm", out="audit", images=False, **DRAWINGS)
    assert new.accuracy["original"] == old.accuracy["original"]
    assert (new.classes, new.images) == (old.classes, old.images)


def test_a_study_opens_with_its_rows_findings_and_failure(unpack):
    unpack("first-studies")
    study = figureground.load_study("study")
    assert [row["status"] for row in study.rows] == ["failed", "done"]
    stored = Path("study/runs.csv").read_bytes().decode()
    assert write_table(study.rows) == stored
    assert len(study.findings) == 20 and "collapsed" in repr(study)
    job = study.record.jobs[1]
    values, _ = JobFolder(Path("study/jobs", job.job), ["severity"], "quick").read()
    assert "severity_5" in values and values.items() >= job.values.items()
