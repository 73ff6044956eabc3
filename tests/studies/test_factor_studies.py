from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from populations import seeds_of

from figureground import InputError
from figureground.recipes import RecipeSettings, build_recipe
from figureground.studies.analyses import find_analysis
from figureground.studies.definition import read_study
from figureground.studies.measures import find_measure, per_class
from figureground.studies.population import Population
from figureground.workflows.study_plan import plan_study

CPU = torch.device("cpu")
SMALL = {"train_size": 20, "val_size": 10, "test_size": 100}


def bank(folder, prefix):
    for number in range(10):
        (folder / f"{prefix}{number}").mkdir(parents=True)
        for width in 4, 5, 6:
            pixels = np.zeros((16, 16), np.uint8)
            pixels[2 : 4 + number, 2 : width + len(prefix)] = 255
            Image.fromarray(pixels).save(folder / f"{prefix}{number}" / f"{width}.png")
    return folder


def test_a_second_bank_reaches_one_source_and_no_target(tmp_path):
    given = {"shapes": bank(tmp_path / "a", "a"), "source_bank": bank(tmp_path / "b", "bb")}
    given |= SMALL | {"source_images": 50}
    planned = plan_study(read_study("source-bank", "quick"), given, CPU, "diagvib-animal")
    first, second = (each.task.job.benchmark for each in planned)
    assert [data.source.classes[0] for data in (first, second)] == ["a0", "bb0"]
    assert first.splits["test"].digest == second.splits["test"].digest


def test_without_must_name_a_setting(tmp_path):
    (tmp_path / "mine.toml").write_text('data = "synthetic"\n[[grid]]\nwithout = "magic"')
    with pytest.raises(InputError, match="names no setting"):
        plan_study(read_study(tmp_path / "mine.toml", "quick"), {}, CPU)


def test_diagvibs_full_protocol_has_every_pair_and_draw():
    jobs = read_study("diagvib", "paper").configurations
    assert len({tuple(job.items()) for job in jobs}) == 5 * (6 + 8 * 30)
    assert all(job["predict"] != job.get("cue") for job in jobs)


def test_per_class_accuracy_weighs_the_classes_present_alike(monkeypatch):
    split = SimpleNamespace(labels=torch.tensor([0, 0, 0, 2]), to=lambda _: None)
    monkeypatch.setattr(per_class, "predict", lambda *_: torch.tensor([0, 0, 0, 1]))
    data = SimpleNamespace(splits={"val": split, "test_unseen": split})
    trained = SimpleNamespace(classifier=SimpleNamespace(size=8), benchmark=data, device=CPU)
    assert find_measure("per-class")(trained) == {"per_class_test_unseen": 0.5}


def test_famin_takes_the_worst_cue_of_each_draw_and_then_the_mean():
    scores = {("hue", 0): 0.1, ("hue", 1): 0.9, ("scale", 0): 0.7, ("scale", 1): 0.3}
    rows = seeds_of("diagvib", "erm", {"per_class_test": [0.8]}, correlation="zso")
    for (cue, draw), score in (scores | {("hue", 2): 0.5}).items():
        columns = {"per_class_test": [1.0], "per_class_test_unseen": [score]}
        rows += seeds_of("diagvib", "erm", columns, correlation="zgo", cue=cue, draw=draw)
    section = find_analysis("diagvib")(Population(rows))
    assert section.tables[0].rows == [
        ["ZSO", "shape", "–", "80.0", "80.0"],
        ["ZGO", "shape", "2 of 5", "50.0 ± 10.0", "20.0 ± 10.0"],
    ]
    assert [text.get_text() for text in section.figures[1].drawing.axes[0].texts] == ["50", "50"]


def test_the_sample_sheet_shows_the_pairs_that_each_split_has(tmp_path):
    settings = RecipeSettings(**SMALL, class_count=3, animals=bank(tmp_path, "a"))
    (row,) = seeds_of("diagvib-animal", "factor-0", {"seen": [1.0]})
    population = Population([row], benchmarks={row.job: build_recipe("diagvib-animal", settings)})
    (figure,) = find_analysis("samples")(population).figures
    sheets = (np.asarray(axes.images[0].get_array()) for axes in figure.drawing.axes)
    training, test = ((sheet.reshape(3, -1, 3, 150) < 1).any((1, 3)) for sheet in sheets)
    assert (training == np.eye(3)).all()
    assert test.all()
