"""The findings of Ying, Hase and Bansal, "Adaptive Contextual Perception" (NeurIPS 2023)."""

from figureground.studies.judging import Claim

_COLOR, _SCENE = ("color-object",), ("scene-object",)
_BOTH = _COLOR + _SCENE

_FINDINGS = {
    "1": (
        "Models that do better on new backgrounds do worse on ambiguous objects.",
        "r = −0.938 on color-object and −0.877 on scene-object.",
        _BOTH,
    ),
    "2": (
        "ERM leans on the background: BI is far below ID, while OD is above ID on color-object "
        "and near it on scene-object.",
        "ID, BI and OD are 87.2, 29.1 and 95.2 on color-object; 72.3, 35.4 and 71.9 on "
        "scene-object.",
        _BOTH,
    ),
    "3": (
        "On color-object, each of the five invariance objectives has higher BI and lower OD "
        "than ERM.",
        "BI +2.6 to +12.0 points; OD −1.1 to −4.7.",
        _COLOR,
    ),
    "4": (
        "On scene-object, the invariance objectives change BI little, and all but MLDG lower OD.",
        "BI −1.2 to +1.5 points; OD −0.6 to −3.7, and +0.3 for MLDG.",
        _SCENE,
    ),
    "5": (
        "Accuracy falls as backgrounds match less often and as corruption grows, and the "
        "trade-off is there at every level.",
        "Figure 8, without numbers.",
        _BOTH,
    ),
    "6": (
        "The trade-off is there at three training sizes. More data moves the frontier outward, "
        "and half the data comes close to all of it.",
        "ERM's Avg is 44.5, 49.9 and 53.7 with 4,000, 8,000 and 16,000 images.",
        ("training-size",),
    ),
    "7": (
        "Swin-T is clearly more accurate than the convolutional network, and has the same "
        "trade-off.",
        "Figure 7b, without numbers.",
        ("swin",),
    ),
    "8": (
        "ID accuracy and the objective leave much of Avg unexplained. Factorization and feature "
        "weighting each add much, and together they do best.",
        "R² rises from 0.505 to 0.963 on color-object, and from 0.696 to 0.868 on scene-object.",
        _BOTH,
    ),
    "9": (
        "The metrics predict BI and OD separately, and their fitted combination tracks Avg.",
        "R² for BI and OD is 0.985 and 0.915 on color-object, 0.978 and 0.936 on scene-object. "
        "r is 0.986 and 0.952 there, and 0.926 on synthetic.",
        _BOTH,
    ),
    "10": (
        "As the last layer weights the object more, BI rises, OD falls and Avg peaks in between.",
        "On color-object FBPS spans about −0.04 to 0.12, with the peak near 0.07.",
        _BOTH,
    ),
    "11": (
        "Rotating the object's subspace cuts factorization and lowers BI. OD rises on "
        "scene-object and stays at the ceiling on color-object.",
        "On scene-object F −85.6%, BI −18.2% and OD +6.0%. On color-object F goes from about "
        "0.60 to 0.03 and BI from about 44 to 38.",
        ("interventions",),
    ),
    "12": (
        "At a gain of 1/64, favouring the background lowers BI and raises OD, and favouring the "
        "object does the reverse. The effects fade as the gain grows.",
        "On scene-object BI −0.63 and OD +0.68 points; in reverse, BI +0.35 and OD −0.92.",
        ("interventions",),
    ),
    "13": (
        "As the mixing weight grows, BI rises and OD falls. Avg levels off on color-object and "
        "peaks in between on scene-object.",
        "Figure 13, without numbers.",
        _BOTH,
    ),
    "14": (
        "On color-object, some mixing weight ties Fish on both tests and clearly beats ERM's Avg, "
        "with lower OD than ERM.",
        "Against Fish, BI +1.8 and OD −0.6 points. Against ERM, Avg +5.3 and OD −3.2.",
        _COLOR,
    ),
    "15": (
        "On scene-object, some mixing weight ties Fish on BI and beats both Fish and ERM on OD.",
        "Against Fish, BI −0.1 and OD +2.6 points. Against ERM, OD +1.9.",
        _SCENE,
    ),
    "16": (
        "The augmented model has higher last-layer probe accuracy and FBPS than ERM and Fish.",
        "Against ERM, probe +5.7 points and FBPS +0.035 on color-object; +4.2 and +0.011 on "
        "scene-object.",
        _BOTH,
    ),
    "17": (
        "Augmentation does as well with SAM's masks as with the true ones.",
        "Avg is 55.65 ± 2.07 with SAM's masks and 55.34 ± 0.51 with the true ones.",
        ("pseudo-masks",),
    ),
    "18": (
        "Augmentation gains more Avg over ERM with less data, while Fish gains little.",
        "Augmentation gains 2.8, 3.4 and 1.7 points with 4,000, 8,000 and 16,000 images; Fish "
        "0.5, −0.3 and 0.5.",
        ("training-size",),
    ),
    "19a": (
        "Findings 8 and 9 survive a true KL divergence at the output, and configurations that "
        "the regression has not seen.",
        "Beyond the paper.",
        _BOTH,
    ),
    "19b": (
        "Findings 11 and 12 survive a rotation that uses no test labels, and folds that keep an "
        "object on one side.",
        "Beyond the paper.",
        ("interventions",),
    ),
}

CLAIMS = {f"context-{n}": Claim(f"context-{n}", *said) for n, said in _FINDINGS.items()}
