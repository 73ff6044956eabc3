import json
from dataclasses import replace

import numpy as np
import planted
import pytest
import torch
from PIL import Image
from planted import SIZE, planted_data

import figureground
from figureground import InputError
from figureground.data.example import UnreadableExample
from figureground.measure.conditions import CONDITIONS
from figureground.report.wording import next_steps


def audit(model, data=None, **options):
    return figureground.audit(model, data or planted_data(), size=SIZE, **options)


def values(estimates):
    return {name: found and round(found.value, 6) for name, found in estimates.items()}


def balanced(index, label):
    return index // 4 % 4


def test_a_model_that_reads_only_the_object(device):
    result = audit(planted.object_reader(), device=device)
    accuracy, reliance = values(result.accuracy), values(result.reliance)
    assert result.verdict == "background_robust"
    for condition in "original", "same_class_background", "background_invariance", "object_only":
        assert accuracy[condition] == 1
    assert accuracy["background_only"] == 0.25
    assert reliance["background"] == reliance["flips"] == reliance["context_benefit"] == 0
    assert reliance["colour"] > 0.7
    assert result.object_share["output"] == 1 and result.weighting["output_published"] > 0
    assert result.pulls == []


def test_a_model_that_reads_only_the_background(device):
    result = audit(planted.background_reader(), device=device)
    accuracy, reliance = values(result.accuracy), values(result.reliance)
    assert result.verdict == "relies_on_background"
    assert {found.verdict for found in result.per_class.values()} == {"relies_on_background"}
    assert accuracy["original"] == accuracy["background_only"] == 1
    assert accuracy["background_invariance"] == accuracy["object_only"] == 0.25
    assert reliance == {"background": 0.75, "flips": 0.75, "context_benefit": 0.75, "colour": 0}
    assert result.weighting["output"] < 0 and result.weighting["output_published"] < 0
    pulls = {(pull.background, pull.prediction, pull.flipped, pull.moved) for pull in result.pulls}
    assert pulls == {(name, name, 45, 45) for name in planted.CLASSES}


def test_a_constant_model_is_broken_and_fails_every_gate():
    result = audit(planted.Constant(), max_background_reliance=1, min_accuracy={"original": 0})
    assert set(values(result.accuracy).values()) == {0.25}
    assert {found.verdict for found in (result, *result.per_class.values())} == {"broken"}
    assert [gate.passed for gate in result.gates] == [False, False]


def test_an_outline_reader_is_at_chance_without_the_object():
    result = audit(planted.OutlineReader())
    assert result.accuracy["original"].value == 1
    assert result.accuracy["background_only"].value == pytest.approx(0.25, abs=0.03)


def test_context_that_only_breaks_ties_is_robust_and_helps():
    result = audit(planted.Mixed(0.02))
    assert result.verdict == "background_robust"
    assert result.reliance["context_benefit"].low > 0.05


def box(index, truth):
    mask = np.zeros_like(truth)
    mask[2:-3, 2:-3] = True
    return mask


@pytest.mark.parametrize(
    ("spoiled", "cause"),
    [
        ({"mask": lambda index, truth: ~truth}, "faulty_masks"),
        ({"mask": lambda index, truth: truth & False}, "faulty_masks"),
        ({"mask": lambda index, truth: truth | True}, "no_background"),
        ({"mask": box}, "misplaced_masks"),
        ({"mask": lambda index, truth: np.roll(truth, 16, 1)}, "misplaced_masks"),
    ],
)
def test_wrong_masks_give_no_all_clear(spoiled, cause):
    data = planted_data(**spoiled)
    result = audit(planted.background_reader(), data, max_background_reliance=1)
    assert (result.verdict, result.cause, result.passed) == ("inconclusive", cause, False)
    assert result.accuracy["original"].value == 1
    assert {found.verdict for found in result.per_class.values()} == {"inconclusive"}
    assert "cannot tell" in result.html()


def test_a_few_faulty_masks_are_counted_and_do_not_dilute_the_result():
    spoil = [np.logical_not, np.zeros_like, np.ones_like, lambda truth: None]
    data = planted_data(256, mask=lambda i, truth: spoil[i // 4](truth) if i < 16 else truth)
    result = audit(planted.background_reader(), data)
    assert result.edits.mask_faults == {"inverted": 4, "empty": 4, "full": 4, "missing": 4}
    assert (result.images, result.reliance["background"].value) == (256, 0.75)
    assert "Probably inverted" in result.html()


def test_balanced_data_hides_the_bias_from_accuracy_but_not_from_flips():
    data = planted_data(1600, scene=balanced)
    result = audit(planted.Mixed(0.17), data, max_background_reliance=0.1)
    assert result.reliance["background"].high < 0.1
    assert (result.verdict, result.passed) == ("relies_on_background", False)


def test_identical_backdrops_prove_nothing_until_backgrounds_are_lent(tmp_path):
    data = planted_data(scene=lambda index, label: 3)
    result = audit(planted.Mixed(0.17), data)
    assert (result.verdict, result.cause) == ("inconclusive", "alike")
    for index in range(40):
        colour = tuple(planted.SCENE_COLOURS[index % 4])
        Image.new("RGB", (50, 40), colour).save(tmp_path / f"{index}.png")
    lent = audit(planted.Mixed(0.17), data, backgrounds=tmp_path)
    assert lent.verdict == "relies_on_background"
    assert lent.edits.fill_share == 0


def test_pasting_that_halves_accuracy_proves_nothing():
    class SeamFinder(torch.nn.Module):
        """Right only while the corner's noise is that of the image the object came from."""

        def forward(self, images):
            keys = (images[:, :, :2, :2] * 255).round().long().flatten(1).tolist()
            masks = (images[:, :, 16, 16] * 255).round().long().tolist()
            right = torch.tensor([(*a, *b) in seen for a, b in zip(keys, masks, strict=True)])
            return planted.object_reader()(images) * torch.where(right, 1, -1)[:, None]

    data = planted_data(scene=balanced, record=lambda index: {"background": str(index % 7)})
    pixels = [np.asarray(example.image).transpose(2, 0, 1) for example in data]
    seen = {(*image[:, :2, :2].ravel(), *image[:, 16, 16]) for image in pixels}
    assert audit(SeamFinder(), data).cause == "pasting"


def test_twelve_images_are_too_few_and_the_forecast_holds():
    result = audit(planted.object_reader(), planted_data(12))
    assert (result.verdict, result.cause) == ("inconclusive", "too_few")
    assert 40 <= result.images_to_settle <= 150
    settled = audit(planted.object_reader(), planted_data(result.images_to_settle))
    assert settled.verdict == "background_robust"


def test_many_views_of_few_objects_are_not_many_images():
    data = planted_data(record=lambda index: {"group": str(index % 8)})
    result = audit(planted.object_reader(), data)
    assert (result.groups, result.verdict) == (8, "inconclusive")


def test_a_lone_image_has_no_own_class_donor_and_says_so():
    data = planted_data(40)
    data = data.keeping(r for r in data.records if r.label or r.name == "0")
    lone = audit(planted.object_reader(), data).per_class["cross"]
    assert (lone.cause, lone.reliance["background"]) == ("no_donors", None)
    result = audit(planted.small_cnn(), planted_data(1))
    assert "reliance.background" in result.not_computed
    assert "What could not be computed" in result.html()


def test_background_labels_give_the_worst_group_and_the_trained_pairing():
    def scene(index, label):
        return label if index < 80 else balanced(index, label)

    def record(index):
        split = "train" if index < 80 else "test"
        return {"background": f"scene {scene(index, index % 4)}", "split": split}

    result = audit(planted.Mixed(0.17), planted_data(400, scene=scene, record=record))
    assert (result.images, result.settings["split"]) == (320, "test")
    assert result.accuracy["same_class_background"].value == 1
    assert result.reliance["background"].low > 0.1
    assert len(result.subgroups) == 16 and result.worst_group.accuracy.value == 0


def test_any_of_a_labels_outputs_is_right_and_moving_between_them_is_no_flip():
    class Doubled(torch.nn.Module):
        def forward(self, images):
            objects = planted.object_reader()(images)
            nudge = 0.01 * (planted.background_reader()(images)[:, :1] - 5).sign()
            return torch.cat([objects, objects + nudge], 1)

    mapping = {name: [label, label + 4] for label, name in enumerate(planted.CLASSES)}
    result = audit(Doubled(), class_map=mapping)
    assert (result.accuracy["original"].value, result.reliance["flips"].value) == (1, 0)


def test_integer_labels_in_a_table_are_output_numbers(tmp_path):
    class Spread(torch.nn.Module):
        def forward(self, images):
            return planted.object_reader()(images).repeat_interleave(3, 1) * keep

    keep = torch.tensor([0, 0, 1] * 4)
    planted.write_folders(data := planted_data(48), tmp_path)
    rows = [
        f"images/{data.classes[r.label]}/{r.name}.png,masks/{data.classes[r.label]}/{r.name}.png,"
        f"{3 * r.label + int(r.name) // 4 % 3}"
        for r in data.records
    ]
    (tmp_path / "table.csv").write_text("\n".join(["path,mask,label", *rows]))
    result = audit(Spread(), tmp_path / "table.csv")
    right = {name for name, found in result.per_class.items() if found.accuracy["original"].value}
    assert right == {"2", "5", "8", "11"}


def test_batch_size_changes_nothing_and_the_model_is_handed_back():
    model = planted.small_cnn().train()
    before = {name: value.clone() for name, value in model.state_dict().items()}
    first, *others = (audit(model, planted_data(60), batch_size=size) for size in (1, 7, 64))
    assert model.training and len(first.factorization) == 3
    assert all(torch.equal(value, before[name]) for name, value in model.state_dict().items())
    for other in others:
        assert (other.accuracy, other.reliance) == (first.accuracy, first.reliance)
        assert other.weighting == pytest.approx(first.weighting, rel=1e-3, abs=1e-7)
        for layer, metrics in first.factorization.items():
            assert dict(other.factorization[layer]) == pytest.approx(dict(metrics), abs=0.02)
    assert audit(model, planted_data(60), seed=1).weighting != first.weighting


@pytest.mark.parametrize("exact", [False, True])
def test_layer_metrics_on_layers_that_see_one_thing_each(exact, device):
    class Layered(planted.Mixed):
        def __init__(self):
            super().__init__(0)
            self.both = torch.nn.Identity()

        def forward(self, images):
            # Dividing by the total hides each outline's area.
            seen = self.objects(images).sign(), self.scenes(images).gt(5).float()
            return 5 * self.both(torch.cat(seen, 1))[:, :4]

    options = {"layers": ["objects", "scenes", "both"], "exact": exact, "device": device}
    result = audit(Layered(), planted_data(48 if exact else 240), **options)
    both = result.factorization["both"]
    assert (both.probe, both.rsa) == pytest.approx((1, 1))
    assert result.factorization["objects"].probe == pytest.approx(5 / 8, abs=0.02)
    assert result.object_share["objects"] == 1 and result.object_share["scenes"] < 0.1
    # Three swaps in four change a one-hot code of 8 units, for objects and backgrounds alike.
    assert result.weighting["both"] == pytest.approx(0, abs=0.01 if exact else 0.03)
    if exact:
        assert {found.images for found in result.per_corruption.values()} == {48}


def test_files_follow_the_format(tmp_path):
    from figureground.core.tables import read_table

    result = audit(planted.Mixed(0.17), out=tmp_path / "out")
    saved = json.loads((tmp_path / "out/audit.json").read_text())
    assert (saved["format"], saved["images"], saved["classes"]) == (1, 240, planted.CLASSES)
    assert tuple(saved["accuracy"]) == CONDITIONS
    assert set(saved["reliance"]) == {"background", "flips", "context_benefit", "colour"}
    assert len(saved["per_corruption"]) == 15
    for found in *saved["accuracy"].values(), *saved["reliance"].values():
        assert found["low"] <= found["value"] <= found["high"] and found["low"] < found["high"]
    rows = read_table(tmp_path / "out/images.csv", ["file"])
    for condition in CONDITIONS:
        share = np.mean([float(row[f"{condition}_correct"]) for row in rows])
        assert share == pytest.approx(result.accuracy[condition].value)
    assert np.mean([int(row["flipped"]) for row in rows]) == result.reliance["flips"].value


def test_only_a_rerun_may_replace_an_audit(tmp_path):
    audit(planted.object_reader(), planted_data(8), out=tmp_path)
    audit(planted.object_reader(), planted_data(8), out=tmp_path, seed=5)
    for model, count in (planted.background_reader(), 8), (planted.object_reader(), 12):
        with pytest.raises(InputError, match="never overwritten"):
            audit(model, planted_data(count), out=tmp_path)
    assert json.loads((tmp_path / "audit.json").read_text())["settings"]["seed"] == 5


def test_one_class_has_no_foreign_background_to_meet():
    result = audit(planted.background_reader(), exclude=planted.CLASSES[1:])
    assert (result.verdict, result.cause) == ("inconclusive", "alike")


@pytest.mark.parametrize("loss", ["masks", "images"])
def test_no_all_clear_while_whole_classes_are_missed(loss):
    data = planted_data(mask=lambda index, truth: truth if index % 4 < 2 else None)

    def read(record, whole=data.read):
        if record.label >= 2:
            raise UnreadableExample("cut off")
        return whole(record)

    data = replace(data, read=read) if loss == "images" else data
    gates = {"min_accuracy": {"original": 0.5, "object_only": 0.5}, "max_background_reliance": 1}
    result = audit(planted.object_reader(), data, **gates)
    assert (result.verdict, result.cause) == ("inconclusive", "neglected")
    assert [gate.passed for gate in result.gates] == [loss == "masks", False, False]
    assert "'disc', 'square'" in result.why and "--exclude" in result.html()


def test_masks_for_an_even_sample_are_enough():
    data = planted_data(400, mask=lambda index, truth: truth if index < 100 else None)
    assert audit(planted.object_reader(), data).verdict == "background_robust"


def test_training_rows_are_left_out_whatever_the_other_split_is_called():
    data = planted_data(40, record=lambda index: {"split": "train" if index < 24 else "holdout"})
    assert audit(planted.object_reader(), data).images == 16


def test_a_gate_that_fails_only_for_want_of_images_says_so():
    def gates(model):
        limits = {"max_background_reliance": 0.05, "min_accuracy": {"background_invariance": 0.95}}
        result = figureground.audit(model, planted.planted_data(16), size=planted.SIZE, **limits)
        return [(gate.passed, "more images" in gate.why) for gate in result.gates]

    assert gates(planted.object_reader()) == [(False, True)] * 2
    assert gates(planted.background_reader()) == [(False, False)] * 2


def test_a_model_that_fix_cannot_help_gets_other_advice():
    result = audit(planted.background_reader())
    assert "figureground fix" in next_steps(result)[-1]
    result.settings["context"] = 0.3
    assert "--context 0" in next_steps(result)[-1]
    result.settings |= {"context": None, "model": "mine.ONNX"}
    assert "exported from" in next_steps(result)[-1]
