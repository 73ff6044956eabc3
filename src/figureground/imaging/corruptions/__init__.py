"""The 15 common corruptions of Hendrycks and Dietterich, at 5 severities and any image size."""

from figureground.imaging.corruptions.batch import corrupt
from figureground.imaging.corruptions.constants import KINDS, SEVERITIES

__all__ = ["KINDS", "SEVERITIES", "corrupt"]
