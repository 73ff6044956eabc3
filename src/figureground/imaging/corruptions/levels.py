"""The scale that corruptions work on: float32 from 0 to 255."""

from torch import Tensor

# Rounding error in a filter's weights must not take a flat 200 to 199.9999 and then to 199.
_SLACK = 1 / 256


def truncate(levels: Tensor) -> Tensor:
    """Clip and round down in place, as the benchmark's cast to 8 bits does."""
    return levels.add_(_SLACK).clamp_(0, 255).floor_()


def grey(levels: Tensor) -> Tensor:
    """ITU-R 601 luma, N×1×H×W. The weights are multiples of 2⁻¹⁶, so the sum is exact."""
    red, green, blue = levels.split(1, dim=1)
    return (red * (19595 / 65536)).add_(green, alpha=38470 / 65536).add_(blue, alpha=7471 / 65536)
