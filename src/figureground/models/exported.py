"""What an exported file says about itself."""

from typing import Self

from pydantic import BaseModel

from figureground.core.stored import parse_stored
from figureground.data.preprocess import Preprocess
from figureground.models.classifier import Classifier

FORMAT = 1
KEY = "figureground.json"  # in ONNX metadata, and among a .pt2's extra files


class Description(BaseModel):
    format: int = FORMAT
    name: str
    classes: list[str] | None  # in the order of the logits
    size: int
    resize: int  # the length to which `preprocess.fit` is resized before the crop
    preprocess: Preprocess
    normalised_inside: dict[str, list[float]]
    context: float | None
    usual_backgrounds: dict[str, str]
    weights_sha256: str
    notes: list[str]

    @classmethod
    def of(cls, classifier: Classifier) -> Self:
        levels = {"mean": classifier.mean, "std": classifier.std}
        return cls(
            name=classifier.name,
            classes=classifier.classes if classifier.named else None,
            size=classifier.size,
            resize=classifier.preprocess.resized(1, 1)[0],
            preprocess=classifier.preprocess,
            normalised_inside={
                name: [round(value, 6) for value in channels.flatten().tolist()]
                for name, channels in levels.items()
            },
            context=classifier.context,
            usual_backgrounds=classifier.usual_backgrounds,
            weights_sha256=classifier.digest(),
            notes=classifier.notes,
        )

    @classmethod
    def read(cls, text: str, file: str) -> Self:
        return parse_stored(text, f"{KEY} in {file}", cls, FORMAT, "Export it again.")
