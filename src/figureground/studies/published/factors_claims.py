"""The findings of Saranrittichai et al., "Overcoming Shortcut Learning in a Target Domain by
Generalizing Basic Visual Factors from a Source Domain" (ECCV 2022).
"""

from collections.abc import Iterable, Mapping

from figureground.report.study_cells import number
from figureground.studies.judging import Claim
from figureground.studies.published.factors import (
    ANIMAL,
    BY_ASSOCIATION,
    BY_BANK,
    BY_CLASS_COUNT,
    BY_FACTOR_COUNT,
    BY_PAIRING,
    CALIBRATED,
    FRUIT,
    SEEN,
)


def _firsts(results: Iterable[tuple[float, ...]]) -> str:
    return ", ".join(number(first, 1) for first, *_ in results)


def _by_target(table: Mapping[str, Mapping], place: int = 0) -> str:
    return "; ".join(
        f"{_firsts(result[place:] for result in results.values())} on {data}"
        for data, results in table.items()
    )


_FINDINGS = (
    (
        "Without a source, fully correlated training gives high seen and very low unseen accuracy.",
        "Even at their best bias, LabelEmbed+, TMN and CGE have an unseen accuracy of "
        f"{_by_target(CALIBRATED, 1)}. The appendix has no figure for Factor-0.",
        "factors",
    ),
    (
        "FactorSRC-IL has the best HM on diagvib-animal, where it gives up seen accuracy, and a "
        "high one on color-fruit.",
        f"HM {BY_FACTOR_COUNT[ANIMAL][5][0]} with seen accuracy {BY_CLASS_COUNT[10][SEEN]} on "
        f"diagvib-animal; HM {BY_FACTOR_COUNT[FRUIT][5][0]} on color-fruit.",
        "factors",
    ),
    (
        "Even with a calibrated bias, LabelEmbed+, TMN and CGE stay below FactorSRC-IL.",
        f"Their HM is {_by_target(CALIBRATED, 2)}.",
        "bias",
    ),
    (
        "A correlated source, or more data like the target's, removes the gain.",
        f"HM {_firsts(BY_PAIRING.values())} with an independent, a tied and a target-like source.",
        "source-correlation",
    ),
    (
        "Caltech's shapes make a better source than MNIST's.",
        f"With each, HM is {_by_target(BY_BANK)}.",
        "source-bank",
    ),
    (
        "A source factor helps where the target varies in it: background on diagvib-animal, "
        "lightness and texture on color-fruit.",
        f"As lightness, texture and background are added, HM is {_by_target(BY_FACTOR_COUNT)}.",
        "source-factors",
    ),
    (
        "More classes of a factor help, and hue saturates much earlier than shape.",
        "HM is near its best from about 8 hues, and from about 35 shapes (Figure 6).",
        "source-classes",
    ),
    (
        "The independence loss lowers cross-prediction in the source, but not direct prediction.",
        "Figure 7, without numbers.",
        "cross-prediction",
    ),
    (
        "FactorSRC and -CI approach -IL as λ grows, while -IL ignores λ.",
        "Figure 10, without numbers.",
        "source-weight",
    ),
    (
        "Hue and shape are the best fixed association; texture is a usable second choice for "
        "fruit and garments.",
        f"HM {BY_ASSOCIATION[ANIMAL]['hue', 'shape']} on diagvib-animal and "
        f"{BY_ASSOCIATION[FRUIT]['hue', 'shape']} on color-fruit, where texture gives "
        f"{BY_ASSOCIATION[FRUIT]['hue', 'texture']}.",
        "fixed-association",
    ),
    (
        "On semi-correlated data, -IL-LAR settles on hue and shape with an HM close to the fixed "
        "association's, while -IL-LA stays more diffuse.",
        "The intent of the design. The appendix has no numbers for it, and says that its matrix "
        "for color-fruit gives texture weight too.",
        "learned-association",
    ),
)
CLAIMS = {
    (key := f"factors-{place}"): Claim(key, text, published, (study,))
    for place, (text, published, study) in enumerate(_FINDINGS, 1)
}
