"""What a study can say about its models. Each analysis gives one section of the report."""

from collections.abc import Callable
from importlib import import_module

from figureground.report.study_parts import Section
from figureground.studies.population import Population

# Each is the function `analyse` of the module of that name, and needs these measures.
ANALYSES: dict[str, tuple[str, ...]] = {
    "accuracy": (),
    "samples": (),
    "dissimilarity": ("layers",),
    "trade-off": ("dial",),
    "graded": ("severity",),
    "regression": ("layers",),
    "weighting": ("layers",),
    "interventions": ("interventions",),
    "mixing": (),
    "training-size": (),
    "swin": (),
    "pseudo-masks": (),
    "pairs": (),
    "source-correlation": (),
    "source-bank": (),
    "source-factors": (),
    "source-classes": (),
    "source-weight": (),
    "fixed-association": (),
    "learned-association": (),
    "small-target": (),
    "cross-prediction": ("cross-prediction",),
    "bias": ("bias",),
    "diagvib": ("per-class",),
}


def find_analysis(name: str) -> Callable[[Population], Section]:
    return import_module(f"{__name__}.{name.replace('-', '_')}").analyse
