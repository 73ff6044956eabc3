import json
from dataclasses import replace

import numpy as np
import planted
import pytest
import torch

import figureground
from figureground import InputError, PerModel
from figureground.measure.comparison import Pair
from figureground.models.dial import Dial
from figureground.report.comparison_wording import headline, sentence

OPTIONS = {"size": planted.SIZE, "images": False}


def compare(models, data=None, **options):
    return figureground.audit(models, data or planted.planted_data(80), **OPTIONS | options)


@pytest.fixture(scope="module")
def both():
    models = {"scene": planted.background_reader(), "object": planted.object_reader()}
    return compare(models, planted.planted_data(160), images=True, max_background_reliance=0.1)


def test_each_result_is_the_models_own_audit(device):
    models = [planted.Mixed(0.17), planted.small_cnn()]
    for model, result in zip(models, compare(models, device=device, images=True), strict=True):
        assert result == compare(model, device=device)


def test_differences_match_the_planted_ones(both):
    assert both.names == ["scene", "object"] and both[-1] is both["object"]
    assert [result.verdict for result in both] == ["relies_on_background", "background_robust"]
    found = both.differences["object"]
    for figure, planted_value in [
        (found.accuracy["original"], 0),
        (found.accuracy["background_invariance"], 0.75),
        (found.reliance["background"], -0.75),
        (found.reliance["flips"], -0.75),
        (found.per_class["disc"]["background_invariance"], 0.75),
    ]:
        assert figure.value == pytest.approx(planted_value)
        assert figure.low < planted_value < figure.high
    reverse = both.difference("scene", against="object").accuracy["background_invariance"]
    assert reverse.low == pytest.approx(-found.accuracy["background_invariance"].high)
    assert headline(both.summary) == (
        "object is more accurate on a random background; scene, when the object is hard to see"
    )
    assert "gains 75.0 points on a random background" in sentence(both.summary, "object")
    assert [result.passed for result in both] == [False, True] and not both.passed


def test_pairing_sees_a_gap_that_separate_intervals_miss(both):
    first = np.tile([0.0, 1.0], 80)
    second = np.where(np.arange(160) < 24, 1.0, first)
    outcomes = (replace(both[0].outcomes, correct={"original": hits}) for hits in (first, second))
    found = Pair(*outcomes).accuracy("original")
    # Bonett and Price's interval for 12 images gained and none lost.
    gained, lost = 13 / 162, 1 / 162
    reach = 1.96 * np.sqrt((gained + lost - (gained - lost) ** 2) / 162)
    assert (found.low, found.high) == pytest.approx((12 / 162 - reach, 12 / 162 + reach), abs=1e-3)


def test_twins_are_named_apart_and_do_not_differ():
    twins = compare([planted.Mixed(0.17), planted.Mixed(0.17)], images=True)
    assert twins.names == ["Mixed #1", "Mixed #2"] and twins.disagreements == []
    assert {gain.value for gain in twins.difference(1).accuracy.values()} == {0}
    assert "no clear difference" in repr(twins)


def test_a_tie_for_first_place_names_no_leader():
    three = compare([planted.background_reader(), planted.object_reader(), planted.object_reader()])
    assert three.summary.leaders["background_invariance"] is None
    assert three.summary.leaders["object_disambiguation"] == three.names[0]


def test_edits_that_prove_nothing_name_no_winner():
    data = planted.planted_data(40, mask=lambda index, truth: ~truth)
    found = compare([planted.object_reader(), planted.background_reader()], data)
    assert "cannot tell" in headline(found.summary) and "nothing to plot" in found.html()


def test_pictures_show_real_disagreements(both):
    assert {case.condition for case in both.disagreements} >= {"background_invariance"}
    for case in both.disagreements:
        (view,) = case.views
        row = both[0].files.index(case.file)
        # A picture shows the first of an image's corruptions.
        tables = [result.outcomes.correct | result.outcomes.cell_correct for result in both]
        marks = [bool(table[case.condition][row].flat[0]) for table in tables]
        assert [picture.correct for picture in view.values()] == marks and sum(marks) == 1
        assert view["scene"].source == view["object"].source


def test_images_are_read_once_for_each_frame():
    data, reads = planted.planted_data(40), []
    counted = replace(data, read=lambda record: reads.append(record) or data.read(record))
    models = [planted.object_reader(), planted.background_reader(), planted.Mixed(1)]
    found = compare(models, counted, size=PerModel(32, 24, 32), images=True)
    assert len(reads) == 80
    assert [model.same_edits for model in found.summary.models] == [True, False, True]
    assert any("resize or crop differently" in note for note in found.summary.notes)
    assert {len(case.views) for case in found.disagreements} == {2}


def test_models_meet_the_same_usual_backgrounds():
    data = planted.planted_data(80, record=lambda index: {"background": f"scene {index % 4}"})
    models = [figureground.load_model(planted.object_reader(), size=32) for _ in range(3)]
    models[1].usual_backgrounds = {"cross": "scene 1"}
    models[2].usual_backgrounds = {"cross": "scene 2"}
    found = compare(models, data)
    for result in found:
        assert set(result.outcomes.plan.own_donors[::4] % 4) == {1}
    assert sum("other usual backgrounds" in note for note in found.summary.notes) == 1


def test_files_stay_inside_the_folder_and_replace_only_their_own(tmp_path):
    models = {"../../up": planted.object_reader(), "report.html": planted.background_reader()}
    found = compare(models, out=tmp_path / "out")
    written = {str(f.relative_to(tmp_path / "out")) for f in tmp_path.rglob("[!.]*") if f.is_file()}
    own = {"report.html", "audit.json", "images.csv"}
    folders = {f"{folder}/{name}" for folder in ("1-up", "2-report.html") for name in own}
    assert written == {"report.html", "comparison.json", *folders}
    saved = json.loads((tmp_path / "out/comparison.json").read_text())
    assert (
        saved["differences"]["report.html"]["accuracy"]["background_invariance"]["value"] == -0.75
    )
    assert "data:image" not in found.report.read_text() and "<iframe" in found._repr_html_()
    found.save(tmp_path / "out")
    with pytest.raises(InputError, match="never overwritten"):
        compare([planted.object_reader()] * 2, out=tmp_path / "out")


def test_a_list_of_one_is_still_a_comparison():
    alone = compare([planted.background_reader()])
    assert len(alone) == 1 and "relies on the background" in alone.html()


class Fused(planted.Mixed):
    def __init__(self):
        super().__init__(0)
        self.dial = Dial(4)

    def forward(self, images):
        return self.dial(self.objects(images), self.scenes(images))


def test_the_dial_is_turned_on_the_models_that_have_one():
    fused = Fused()
    found = compare([planted.object_reader(), fused], context=0.25)
    assert [result.settings["context"] for result in found] == [None, 0.25]
    ends = compare([fused, fused], context=PerModel(0, 1))
    assert ends.names == ["Fused (context 0)", "Fused (context 1)"]
    assert [result.reliance["background"].value for result in ends] == [0, 0.75]
    assert compare(fused, context=1).accuracy == ends[1].accuracy and fused.dial.context == 0.5


def test_each_model_gets_its_own_weights(tmp_path):
    state = planted.background_reader().state_dict()
    torch.save(state, tmp_path / "scenes.pt")
    found = compare(
        [f"{planted.__file__}:object_reader"] * 2, weights=[None, tmp_path / "scenes.pt"]
    )
    assert found.differences[found.names[1]].reliance["background"].value == 0.75


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": "best.pt"}, "which model --weights belongs to"),
        ({"size": PerModel(32, 32, 32)}, "3 values of size for 2 models"),
        ({"mean": 0.5}, "has its own mean"),
        ({"size": 48}, "has its own size"),
        ({"classes": planted.CLASSES[::-1]}, "has its own classes"),
        ({"context": 0.5}, "none of these has one"),
    ],
)
def test_ambiguous_options_are_refused(options, cause):
    configured = figureground.load_model(planted.object_reader(), size=32, classes=planted.CLASSES)
    with pytest.raises(InputError, match=cause):
        compare([planted.object_reader(), configured], **options)
