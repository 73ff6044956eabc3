"""Results of Ying, Hase and Bansal, "Adaptive Contextual Perception" (NeurIPS 2023).

Each is a mean and a standard deviation: over ten runs, or for the regression over 10,000 splits.
Accuracies are in per cent. Table numbers are the paper's.
"""

COLOR, SCENE, SYNTHETIC = "color-object", "scene-object", "synthetic"
BASELINES = ("erm", "irm", "vrex", "groupdro", "fish", "mldg")
# The paper's text says 0.7, but the results stored with its code fit 0.3.
HEADLINE_MIX = 0.3

Result = tuple[float, float]

ID, BI, OD, AVG = "original", "background_invariance", "object_disambiguation", "average"
# Table 2 does not define its last two columns, so they are inferred from their ranges.
_COLUMNS = (ID, BI, OD, AVG, "probe_3", "fbps_3")


def _results(text: str) -> list[Result]:
    pairs = (entry.split("±") for entry in text.split())
    return [(float(mean), float(spread)) for mean, spread in pairs]


def _row(text: str) -> dict[str, Result]:
    return dict(zip(_COLUMNS, _results(text), strict=False))


# Tables 2 and 3
ACCURACY = {
    COLOR: {
        "erm": _row("87.15±0.40 29.11±3.39 95.24±0.83 62.17±1.40 71.27±1.14 0.012±0.013"),
        "irm": _row("87.10±0.58 31.68±1.70 94.15±0.82"),
        "vrex": _row("87.60±0.48 36.38±3.16 92.65±0.77"),
        "groupdro": _row("87.47±0.70 40.92±3.72 90.58±2.06"),
        "fish": _row("88.48±0.85 41.13±7.27 92.65±2.37 66.89±2.73 72.87±1.58 0.044±0.027"),
        "mldg": _row("87.90±0.39 36.54±2.63 93.30±1.92"),
        "augment": _row("87.45±0.48 42.97±3.02 92.02±1.06 67.50±1.80 76.93±1.33 0.047±0.018"),
    },
    SCENE: {
        "erm": _row("72.28±0.93 35.37±1.97 71.93±1.27 53.65±0.70 64.07±0.98 0.000±0.006"),
        "irm": _row("71.53±0.69 34.33±0.97 70.98±1.37"),
        "vrex": _row("72.01±0.56 35.43±1.15 71.27±1.09"),
        "groupdro": _row("69.71±0.67 34.18±0.96 68.19±1.15"),
        "fish": _row("73.47±0.79 36.91±1.49 71.30±0.74 54.11±0.61 64.95±0.85 0.005±0.005"),
        "mldg": _row("73.79±0.63 36.59±1.01 72.26±0.82"),
        "augment": _row("74.13±0.48 36.83±1.34 73.86±1.11 55.34±0.51 68.22±1.01 0.011±0.008"),
    },
}

# Table 6, on scene-object, by the share of its training images
TRAINING_IMAGES = 16_000
TRAINING_SIZE = {
    0.25: {
        "erm": _row("60.74±0.89 26.27±1.08 62.79±1.04 44.53±1.06"),
        "fish": _row("61.35±1.60 26.77±1.45 63.34±0.90 45.06±1.18"),
        "augment": _row("63.94±0.51 30.72±0.60 63.86±0.54 47.29±0.57"),
    },
    0.5: {
        "erm": _row("66.97±1.05 31.29±1.37 68.57±0.60 49.93±0.99"),
        "fish": _row("67.13±0.74 32.19±0.64 67.08±0.46 49.64±0.55"),
        "augment": _row("71.43±0.89 34.52±0.97 72.16±1.24 53.34±1.11"),
    },
    1.0: ACCURACY[SCENE],
}
SAM_MASKS = _row("75.00±1.08 37.96±2.04 73.34±2.09 55.65±2.07")

# Figures 3 and 9
TRADE_OFF_R = {COLOR: -0.938, SCENE: -0.877}
FITTED_R = {SYNTHETIC: 0.926, COLOR: 0.986, SCENE: 0.952}

# Tables 1 and 4: held-out R² for BI, OD and Avg
R_SQUARED = {
    COLOR: {
        "id": _results(".162±.137 .067±.118 .191±.150"),
        "objective": _results(".505±.095 .413±.103 .505±.106"),
        "factorization": _results(".952±.014 .900±.030 .925±.023"),
        "weighting": _results(".981±.006 .856±.033 .961±.013"),
        "all": _results(".985±.004 .915±.024 .963±.010"),
    },
    SCENE: {
        "id": _results(".238±.122 -.036±.078 .691±.091"),
        "objective": _results(".271±.121 .012±.104 .696±.084"),
        "factorization": _results(".780±.060 .798±.048 .838±.044"),
        "weighting": _results(".977±.006 .905±.027 .857±.043"),
        "all": _results(".978±.006 .936±.021 .868±.041"),
    },
}

# Table 5: mean, standard deviation and p-value; 0 stands for one below 0.001
_COEFFICIENTS = {
    "original": ((0.044, 0.039, 0.242), (1.803, 0.152, 0), (0.782, 0.059, 0)),
    "probe_1": ((-0.057, 0.019, 0.005), (-0.151, 0.108, 0.160), (-0.027, 0.029, 0.357)),
    "probe_2": ((0.039, 0.030, 0.179), (-0.200, 0.104, 0.060), (0.128, 0.038, 0.001)),
    "probe_3": ((-0.008, 0.026, 0.762), (-0.013, 0.117, 0.907), (0.338, 0.053, 0)),
    "rsa_1": ((0.126, 0.025, 0), (0.172, 0.039, 0), (-0.071, 0.049, 0.140)),
    "rsa_2": ((-0.010, 0.027, 0.714), (-0.031, 0.033, 0.355), (-0.108, 0.035, 0.003)),
    "rsa_3": ((0.218, 0.034, 0), (-0.021, 0.036, 0.558), (0.214, 0.062, 0.001)),
    "geometric_1": ((0.040, 0.010, 0), (-0.487, 0.090, 0), (-0.130, 0.149, 0.368)),
    "geometric_2": ((0.020, 0.007, 0.004), (-0.012, 0.041, 0.769), (-0.310, 0.230, 0.173)),
    "geometric_3": ((-0.021, 0.012, 0.075), (0.191, 0.084, 0.025), (-0.174, 0.112, 0.120)),
    "fbps_1": ((0.009, 0.008, 0.262), (0.001, 0.001, 0.439), (0.047, 0.008, 0)),
    "fbps_2": ((0.010, 0.007, 0.157), (-0.001, 0.001, 0.156), (-0.009, 0.008, 0.287)),
    "fbps_3": ((0.004, 0.002, 0.070), (-0.099, 0.041, 0.025), (0.732, 0.215, 0.002)),
    "fbps_output": ((-0.364, 0.014, 0), (0.375, 0.019, 0), (0.055, 0.036, 0.123)),
}
COEFFICIENTS = {
    data: {predictor: columns[place] for predictor, columns in _COEFFICIENTS.items()}
    for place, data in enumerate((SYNTHETIC, COLOR, SCENE))
}
