import pytest
import torch

import figureground
from figureground import InputError
from figureground.cli.study import _settings
from figureground.studies.definition import built_in_studies, read_study
from figureground.workflows.study_plan import plan_study

CPU = torch.device("cpu")
SMALL = "[settings]\nsize = 16\nper_class = 10\n"


def written(tmp_path, text):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    return path


def job_count(study):
    return sum(len(study.seeds_of(each)) for each in study.configurations)


@pytest.mark.parametrize("name", built_in_studies())
@pytest.mark.parametrize("scale", ["quick", "paper"])
def test_built_in_studies_are_valid_files(name, scale):
    assert job_count(read_study(name, scale)) > 0


def test_the_paper_scale_has_the_papers_populations():
    assert job_count(read_study("synthetic", "paper")) == 196
    for name in "color-object", "scene-object":
        study = read_study(name, "paper")
        papers = [each for each in study.configurations if each["method"] != "fusion"]
        assert (len(papers), len(study.seeds)) == (17, 10)


def test_settings_reach_the_jobs_that_have_a_use_for_them(tmp_path):
    text = 'data = ["scene-object", "color-object"]\n' + SMALL
    text += 'steps = 5\n[settings.color-object]\nsteps = 6\n[[grid]]\nmethod = ["erm", "augment"]\n'
    text += '[[grid]]\nmethod = "augment"\nmix = 0.1\n'
    study = read_study(written(tmp_path, text), "quick")
    jobs = [each.task.job for each in plan_study(study, {"mix": 0.9}, CPU)]
    assert [(job.settings.steps, getattr(job.method_settings, "mix", None)) for job in jobs] == [
        (5, None), (5, 0.9), (6, None), (6, 0.9), (5, 0.1), (6, 0.1),
    ]  # fmt: skip


def test_paths_are_read_from_the_files_folder(tmp_path):
    path = written(tmp_path, 'data = "photos"\n[settings]\nmasks = "masks"\n')
    study = read_study(path, "quick")
    assert study.configurations == [{"data": tmp_path / "photos"}]
    assert study.settings == {"masks": tmp_path / "masks"}


def test_set_can_name_one_data_set():
    texts = ["lr=0.5", "color-fruit.objects=a.b", "color-fruit.test-size=9"]
    assert _settings(texts) == {"lr": 0.5, "color-fruit": {"objects": "a.b", "test_size": 9}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no data"),
        ("data = [", "not valid TOML"),
        ('data = "synthetic"\nsteps = 5', "unknown key 'steps'"),
        ('data = "synthetic"\nseeds = []', "from 1 to"),
        ('data = "synthetic"\nseeds = [true]', "seeds"),
        ('data = "synthetic"\nanalyses = ["magic"]', "analysis 'magic'"),
        ('data = "synthetic"\n[settings]\nmix = 0.5', "no job has a use"),
        ('data = "synthetic"\n[settings.other]\nsteps = 5', "settings for 'other'"),
        ('data = "synthetic"\n[[grid]]\nmethod = "evil.py:Thing"', "names code"),
        ('data = "synthetic"\n[settings]\nmethod = "evil.py:Thing"', "names code"),
        ('data = "synthetic"\n[[grid]]\nmethod = 3', "method"),
        ('data = "synthetic"\n[[grid]]\nmethod = "augment"\nmix = [0.5, 2]', "mix=2"),
        ('data = "synthetic"\n[[grid]]\ndata = 3', "data"),
        (f'data = "synthetic"\n[[grid]]\nlr = {[1] * 200}\nsteps = {[1] * 200}', "10,000 jobs"),
    ],
)
def test_a_faulty_file_is_refused_before_anything_is_written(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        figureground.study(written(tmp_path, text), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
