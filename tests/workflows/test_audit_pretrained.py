"""Untouched accuracy must be exactly what each model's own library gives."""

from pathlib import Path

import pytest
import torch
from PIL import Image

import figureground
from figureground.core.tables import read_table

CLASS_MAP = Path(__file__).parents[2] / "examples" / "caltech-animals.csv"

pytestmark = pytest.mark.hub


def timm_pipeline(name):
    import timm

    model = timm.create_model(name, pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    return lambda image: model(transform(image)[None])


def transformers_pipeline(name):
    from transformers import AutoImageProcessor, AutoModelForImageClassification

    model = AutoModelForImageClassification.from_pretrained(name).eval()
    processor = AutoImageProcessor.from_pretrained(name)
    return lambda image: model(**processor(image, return_tensors="pt")).logits


@pytest.mark.parametrize(
    ("model", "pipeline", "step"),
    [
        ("timm:resnet18.a1_in1k", timm_pipeline, 4),
        ("hf:google/vit-base-patch16-224", transformers_pipeline, 17),
    ],
)
def test_predictions_are_the_librarys_own(shared, tmp_path, model, pipeline, step):
    data = figureground.load_data(shared / "photos/images", masks=shared / "photos/masks")[::step]
    result = figureground.audit(model, data, class_map=CLASS_MAP, out=tmp_path, device="cpu")
    predict = pipeline(model.partition(":")[2])
    expected = []
    for row in read_table(tmp_path / "images.csv", ["file"]):
        outputs = [
            int(text.split(":")[0]) for text in result.settings["label_outputs"][row["label"]]
        ]
        with torch.no_grad():
            logits = predict(Image.open(shared / "photos/images" / row["file"]).convert("RGB"))[0]
        expected.append(int(logits.argmax()) in outputs)
        assert int(row["original_correct"]) == expected[-1]
        confidence = float(logits.softmax(0)[outputs].sum())
        assert float(row["original_confidence"]) == pytest.approx(confidence, abs=0.01)
    assert result.accuracy["original"].value == sum(expected) / len(data) > 0.4
    assert len(result.factorization) == 3
