"""How strong each corruption is, by severity and image size."""

from collections.abc import Sequence

SEVERITIES = (1, 2, 3, 4, 5)
SMALL_SIDE, LARGE_SIDE = 64, 224

# kind: {parameter: (Tiny-ImageNet-C's five values, ImageNet-C's five values)}
_TABLE: dict[str, dict[str, tuple[Sequence[float], Sequence[float]]]] = {
    "gaussian_noise": {"sigma": ((0.04, 0.08, 0.12, 0.15, 0.18), (0.08, 0.12, 0.18, 0.26, 0.38))},
    "shot_noise": {"photons": ((250, 100, 50, 30, 15), (60, 25, 12, 5, 3))},
    "impulse_noise": {"share": ((0.01, 0.02, 0.05, 0.08, 0.14), (0.03, 0.06, 0.09, 0.17, 0.27))},
    "defocus_blur": {
        "radius": ((0.5, 1, 1.5, 2.5, 3), (3, 4, 6, 8, 10)),
        "sigma": ((0.6, 0.1, 0.1, 0.01, 0.1), (0.1, 0.5, 0.5, 0.5, 0.5)),
        # ImageNet-C's two widest disks touch their kernel's mirrored edge, so sum to more than 1.
        "gain": ((1,) * 5, (1, 1, 1, 1.013, 1.0108)),
    },
    "glass_blur": {
        "sigma": ((0.1, 0.5, 0.6, 0.7, 0.9), (0.7, 0.9, 1, 1.1, 1.5)),
        "reach": ((1, 1, 1, 2, 2), (1, 2, 2, 3, 4)),
        "passes": ((1, 1, 2, 1, 2), (2, 1, 3, 2, 2)),
    },
    "motion_blur": {
        "radius": ((10, 10, 10, 10, 12), (10, 15, 15, 15, 20)),
        "sigma": ((1, 1.5, 2, 2.5, 3), (3, 5, 8, 12, 15)),
    },
    "zoom_blur": {
        "largest": ((1.06, 1.11, 1.15, 1.2, 1.25), (1.11, 1.15, 1.2, 1.24, 1.3)),
        "step": ((0.01,) * 5, (0.01, 0.01, 0.02, 0.02, 0.03)),
        # Of the few spare pixels of a zoom, the share cut from the top and the left.
        "trim": ((0.5,) * 5, (0,) * 5),
    },
    "snow": {
        "mean": ((0.1, 0.1, 0.15, 0.25, 0.3), (0.1, 0.2, 0.55, 0.55, 0.55)),
        "spread": ((0.2, 0.2, 0.3, 0.3, 0.3), (0.3,) * 5),
        "zoom": ((1, 1, 1.75, 2.25, 1.25), (3, 2, 4, 4.5, 2.5)),
        "threshold": ((0.6, 0.5, 0.55, 0.6, 0.65), (0.5, 0.5, 0.9, 0.85, 0.85)),
        "radius": ((8, 10, 10, 12, 14), (10, 12, 12, 12, 12)),
        "sigma": ((3, 4, 4, 6, 12), (4, 4, 8, 8, 12)),
        "kept": ((0.8, 0.8, 0.7, 0.65, 0.6), (0.8, 0.7, 0.7, 0.65, 0.55)),
    },
    "frost": {
        "kept": ((1, 0.9, 0.8, 0.75, 0.7), (1, 0.8, 0.7, 0.65, 0.6)),
        "added": ((0.3, 0.4, 0.45, 0.5, 0.55), (0.4, 0.6, 0.7, 0.7, 0.75)),
        "scale": ((0.3,) * 5, (1.1,) * 5),
        "panes": ((5,) * 5, (6,) * 5),
    },
    "fog": {
        "thickness": ((0.4, 0.7, 1, 1.5, 2), (1.5, 2, 2.5, 2.5, 3)),
        "decay": ((3, 3, 2.5, 2, 1.75), (2, 2, 1.7, 1.5, 1.4)),
    },
    "brightness": {"added": ((0.1, 0.2, 0.3, 0.4, 0.5),) * 2},
    "contrast": {"kept": ((0.4, 0.3, 0.2, 0.1, 0.05),) * 2},
    # Elastic's and pixelate's values are shares of the image's side.
    "elastic_transform": {
        "strength": ((0, 0.05, 0.1, 0.1, 0.16), (0.0625, 0.08125, 0.10625, 0.125, 0.15)),
        "sigma": ((0, 0.3, 0.08, 0.03, 0.03), (0.01,) * 5),
        "jitter": ((0.08, 0.06, 0.06, 0.03, 0.02), (0,) * 5),
    },
    "pixelate": {"share": ((0.9, 0.8, 0.7, 0.6, 0.5), (0.6, 0.5, 0.4, 0.3, 0.25))},
    "jpeg_compression": {"quality": ((65, 58, 50, 40, 25), (25, 18, 15, 10, 7))},
}

KINDS = tuple(_TABLE)


def constants(kind: str, severity: int, side: int) -> dict[str, float]:
    """A cell's parameters for images whose shorter side is `side`: linear between the two sets."""
    along = min(max((side - SMALL_SIDE) / (LARGE_SIDE - SMALL_SIDE), 0), 1)
    return {
        name: (1 - along) * small[severity - 1] + along * large[severity - 1]
        for name, (small, large) in _TABLE[kind].items()
    }
