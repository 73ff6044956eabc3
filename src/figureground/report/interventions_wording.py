"""What the interventions' forms and quantities are called."""

from fractions import Fraction

FORMS = {"published": "published", "grouped": "grouped folds", "label_free": "label-free"}
QUANTITIES = {
    "factorization": "F",
    "factorization_moved": "F, centres moved",
    "factorization_by_class": "F, one group a class",
    "bi": "BI",
    "od": "OD",
}
ROTATION = (
    "Rotation sends the axes that separate the classes to those along which a class varies. The "
    "published form moves each class's centre by the true labels of the test, and refits a "
    "classifier inside that test, so it is a diagnostic whose accuracies are not the model's own. "
    "Grouped folds keep each object on one side. The label-free form gives the rotated features "
    "to the model's own head."
)
BOOSTING = (
    "Boosting scales each unit by its importance to the foreground or the background, times a "
    "gain. Its effect is the refitted classifier's accuracy less that with the gain alone, on the "
    "same folds. The gain only sets how strongly that classifier is regularised."
)


def gain_name(gain: float) -> str:
    return str(Fraction(gain))
