"""What the appendix of the FactorSRC paper reports, in per cent. A `Result` is a mean and its ±."""

from figureground.studies.published.context import Result

ANIMAL, FRUIT, CLEVR, FASHION = "diagvib-animal", "color-fruit", "ao-clevr", "color-fashion"
SEEN, UNSEEN, HM = "seen", "unseen", "harmonic_mean"
IL = "factorsrc-il"
BASELINES = ("labelembed", "tmn", "cge")

# Unless a name says otherwise, these are FactorSRC-IL's harmonic means.
BY_PAIRING: dict[str, Result] = {  # Table 5, on diagvib-animal
    "independent": (33.5, 1.0),
    "tied": (2.5, 0.7),
    "target": (1.7, 0.4),
}
BY_BANK: dict[str, dict[str, Result]] = {  # Table 6
    ANIMAL: {"Caltech": (33.5, 1.0), "MNIST": (31.9, 0.7)},
    FRUIT: {"Caltech": (56.0, 2.7), "MNIST": (46.9, 3.2)},
    CLEVR: {"Caltech": (36.4, 1.8), "MNIST": (29.0, 1.4)},
}
BY_FACTOR_COUNT: dict[str, dict[int, Result]] = {  # Table 7; the last is the usual source
    ANIMAL: {2: (28.6, 1.2), 3: (29.3, 1.1), 4: (31.5, 0.5), 5: (41.3, 1.6)},
    FRUIT: {2: (49.5, 5.0), 3: (53.2, 3.5), 4: (57.7, 3.3), 5: (57.0, 4.7)},
}
# Table 8: the best seen, unseen and harmonic-mean accuracy, each at its own bias.
CALIBRATED: dict[str, dict[str, tuple[float, float, float]]] = {
    ANIMAL: {"labelembed": (96.3, 10.3, 13.2), "tmn": (95.7, 7.0, 12.2), "cge": (92.8, 11.8, 15.0)},
    FRUIT: {"labelembed": (100, 19.7, 12.5), "tmn": (100, 17.9, 29.2), "cge": (100, 24.9, 32.9)},
    FASHION: {"labelembed": (90.0, 13.4, 16.9), "tmn": (89.4, 7.0, 8.9), "cge": (88.1, 20.8, 21.0)},
}
BY_CLASS_COUNT = {10: {SEEN: 56.3, HM: 41.3}, 5: {SEEN: 74.2, UNSEEN: 52.6, HM: 61.4}}
# Figure 8, as far as the text quotes it: by the attribute's factor and the object's.
BY_ASSOCIATION = {
    ANIMAL: {("hue", "shape"): 42},
    FRUIT: {("hue", "shape"): 58, ("hue", "texture"): 40},
}
