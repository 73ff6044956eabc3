"""The findings of Ying, Hase and Bansal, "Adaptive Contextual Perception" (NeurIPS 2023)."""

from collections.abc import Iterable, Mapping

from figureground.report.study_cells import number, plus_minus
from figureground.studies.judging import Claim
from figureground.studies.published.context import (
    ACCURACY,
    AVG,
    BASELINES,
    BI,
    COLOR,
    FITTED_R,
    ID,
    OD,
    R_SQUARED,
    SAM_MASKS,
    SCENE,
    SYNTHETIC,
    TRADE_OFF_R,
    TRAINING_IMAGES,
    TRAINING_SIZE,
    Result,
)

_COLOR, _SCENE, _BOTH = (COLOR,), (SCENE,), (COLOR, SCENE)
_SIZES = f"with {', '.join(f'{share * TRAINING_IMAGES:,.0f}' for share in TRAINING_SIZE)} images"


def _on_both(texts: Iterable[str]) -> str:
    return "; ".join(f"{text} on {data}" for text, data in zip(texts, _BOTH, strict=True))


def _means(results: Iterable[Result], digits: int = 2) -> str:
    return ", ".join(number(mean, digits) for mean, _ in results)


def _gain(
    table: Mapping[str, Mapping[str, Result]],
    column: str,
    over: str = "erm",
    method: str = "augment",
) -> str:
    gain = table[method][column][0] - table[over][column][0]
    return number(gain, 3 if column == "fbps_3" else 1, signed=True)


def _objectives(data: str) -> str:
    bi, od = (
        ", ".join(_gain(ACCURACY[data], column, method=method) for method in BASELINES[1:])
        for column in (BI, OD)
    )
    return f"For IRM, VREx, GroupDRO, Fish and MLDG: BI {bi}; OD {od}."


def _gains_by_size(method: str) -> str:
    return ", ".join(_gain(table, AVG, method=method) for table in TRAINING_SIZE.values())


_FINDINGS = {
    "1": (
        "Models that do better on new backgrounds do worse on ambiguous objects.",
        _on_both(f"r = {number(TRADE_OFF_R[data], 3)}" for data in _BOTH) + ".",
        _BOTH,
    ),
    "2": (
        "ERM leans on the background: BI is far below ID, while OD is above ID on color-object "
        "and near it on scene-object.",
        "ID, BI and OD are "
        + _on_both(_means(ACCURACY[data]["erm"][c] for c in (ID, BI, OD)) for data in _BOTH)
        + ".",
        _BOTH,
    ),
    "3": (
        "On color-object, each of the five invariance objectives has higher BI and lower OD "
        "than ERM.",
        _objectives(COLOR),
        _COLOR,
    ),
    "4": (
        "On scene-object, the invariance objectives change BI little, and all but MLDG lower OD.",
        _objectives(SCENE),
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
        f"ERM's Avg is {_means(table['erm'][AVG] for table in TRAINING_SIZE.values())} {_SIZES}.",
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
        "From ID and objective, then with factorization, FBPS and both, R² is "
        + _on_both(
            _means((row[2] for row in list(R_SQUARED[data].values())[1:]), 3) for data in _BOTH
        )
        + ".",
        _BOTH,
    ),
    "9": (
        "The metrics predict BI and OD separately, and their fitted combination tracks Avg.",
        "R² for BI and OD is "
        + _on_both(
            f"{_means(R_SQUARED[data]['all'][:2], 3)} with r = {FITTED_R[data]}" for data in _BOTH
        )
        + f". On {SYNTHETIC}, r = {FITTED_R[SYNTHETIC]}.",
        _BOTH,
    ),
    "10": (
        "As the last layer weights the object more, BI rises, OD falls and Avg peaks in between.",
        "On color-object FBPS spans about −0.04 to 0.12, with the peak near 0.07. The paper plots "
        "this for the two image data sets only.",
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
        f"Against Fish, BI {_gain(ACCURACY[COLOR], BI, 'fish')} and OD "
        f"{_gain(ACCURACY[COLOR], OD, 'fish')}. Against ERM, OD {_gain(ACCURACY[COLOR], OD)} and "
        f"Avg {_gain(ACCURACY[COLOR], AVG)}.",
        _COLOR,
    ),
    "15": (
        "On scene-object, some mixing weight ties Fish on BI and beats both Fish and ERM on OD.",
        f"Against Fish, BI {_gain(ACCURACY[SCENE], BI, 'fish')} and OD "
        f"{_gain(ACCURACY[SCENE], OD, 'fish')}. Against ERM, OD {_gain(ACCURACY[SCENE], OD)}.",
        _SCENE,
    ),
    "16": (
        "The augmented model has higher last-layer probe accuracy and FBPS than ERM and Fish.",
        "Against ERM, "
        + _on_both(
            f"probe {_gain(ACCURACY[data], 'probe_3')} and FBPS {_gain(ACCURACY[data], 'fbps_3')}"
            for data in _BOTH
        )
        + ".",
        _BOTH,
    ),
    "17": (
        "Augmentation does as well with SAM's masks as with the true ones.",
        f"Avg is {plus_minus(*SAM_MASKS[AVG])} with SAM's masks and "
        f"{plus_minus(*ACCURACY[SCENE]['augment'][AVG])} with the true ones.",
        ("pseudo-masks",),
    ),
    "18": (
        "Augmentation gains more Avg over ERM with less data, while Fish gains little.",
        f"Augment gains {_gains_by_size('augment')} and Fish {_gains_by_size('fish')} {_SIZES}.",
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
