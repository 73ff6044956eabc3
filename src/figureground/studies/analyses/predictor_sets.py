"""The paper's regressions of the shifted accuracies on a population's metrics."""

import math
from dataclasses import dataclass

import numpy as np

from figureground.studies import regression
from figureground.studies.analyses.models import AVG, BI, ID, OD, having
from figureground.studies.judging import correlation
from figureground.studies.population import Population

TARGETS = (BI, OD, AVG)
FACTORIZATION = tuple(
    f"{kind}_{tap}" for kind in ("probe", "rsa", "geometric") for tap in (1, 2, 3)
)
WEIGHTING = ("fbps_1", "fbps_2", "fbps_3", "fbps_output")
TRUE_KL = "fbps_output_kl"
SET_TITLES = {
    "id": "ID",
    "objective": "ID, objective",
    "factorization": "ID, objective, factorization",
    "weighting": "ID, objective, FBPS",
    "all": "all",
}
FEWEST_ROWS = 25  # so that five are held out
ROWS_A_PREDICTOR = 1.5  # with fewer training rows, held-out R² has no stable mean
COMFORTABLE_ROWS = 5  # a predictor


@dataclass(frozen=True)
class Design:
    """Z-scored tables of one population."""

    models: Population
    targets: np.ndarray
    columns: dict[str, np.ndarray]
    sets: dict[str, list[str]]  # only those that the rows can support

    @property
    def width(self) -> int:
        return max(map(len, self.sets.values()))

    @property
    def overfits(self) -> bool:
        return len(self.models) < COMFORTABLE_ROWS * self.width

    def predictors(self, name: str) -> np.ndarray:
        return np.column_stack([self.columns[column] for column in self.sets[name]])

    def fit(self, name: str, uses: np.ndarray) -> regression.Fits:
        return regression.fit(self.predictors(name), self.targets, uses)


def design_of(models: Population, true_kl: bool = False) -> Design | None:
    """A metric that most models lack is left out; then so is a model that lacks another."""
    models = having(models, ID, *TARGETS)
    weighting = (*WEIGHTING[:-1], TRUE_KL) if true_kl else WEIGHTING
    families = {
        name: [column for column in family if len(having(models, column)) > len(models) / 2]
        for name, family in (("factorization", FACTORIZATION), ("weighting", weighting))
    }
    metrics = families["factorization"] + families["weighting"]
    models = having(models, *metrics)
    if len(models) < FEWEST_ROWS or (true_kl and TRUE_KL not in metrics):
        return None
    methods = np.array([str(row.options.get("method")) for row in models])
    objectives = {f"method {name}": 1.0 * (methods == name) for name in dict.fromkeys(methods)}
    objectives = objectives if len(objectives) > 1 else {}
    base = [ID, *objectives]
    sets = {"id": [ID]} | ({"objective": base} if objectives else {})
    sets |= {name: base + family for name, family in families.items() if family}
    sets |= {"all": base + metrics} if all(families.values()) else {}
    most = (1 - regression.HELD_OUT) * len(models) / ROWS_A_PREDICTOR
    columns = {column: models.column(column) for column in (ID, *metrics)} | objectives
    return Design(
        models,
        regression.standardise(np.column_stack([models.column(target) for target in TARGETS])),
        {name: regression.standardise(values) for name, values in columns.items()},
        {name: members for name, members in sets.items() if len(members) <= most},
    )


@dataclass(frozen=True)
class Scores:
    """How well each predictor set does under one way of holding models out."""

    r_squared: dict[str, np.ndarray]  # resamples × targets, paired between sets
    r: float  # between Avg and the value that all predictors give it
    coefficients: np.ndarray | None = None  # resamples × predictors, of all of them for Avg

    def mean(self, name: str, target: str = AVG) -> float:
        scores = self.r_squared[name][:, TARGETS.index(target)]
        return float(np.nanmean(scores)) if np.isfinite(scores).any() else math.nan

    def gains(self, name: str, over: str) -> np.ndarray:
        return (self.r_squared[name] - self.r_squared[over])[:, TARGETS.index(AVG)]


def fitted_average(design: Design) -> np.ndarray:
    """As an accuracy, from all predictors and all rows."""
    average = design.models.column(AVG)[:, None]
    return regression.fitted_values(design.predictors("all"), average)[:, 0]


def on_resamples(design: Design, uses: np.ndarray) -> Scores:
    fits = {name: design.fit(name, uses) for name in design.sets}
    r_squared = {name: found.scores for name, found in fits.items()}
    if "all" not in fits:
        return Scores(r_squared, math.nan)
    r = correlation(fitted_average(design), design.models.column(AVG)).size
    return Scores(r_squared, r, fits["all"].coefficients[..., TARGETS.index(AVG)])


def on_splits(design: Design | None) -> Scores | None:
    return on_resamples(design, regression.random_splits(len(design.models))) if design else None


def on_unseen_configurations(design: Design) -> Scores | None:
    uses = regression.leave_groups_out([row.configuration for row in design.models])
    if len(uses) < 3:
        return None
    predicted = {name: design.fit(name, uses).predictions for name in design.sets}
    scores = {n: regression.pooled_score(p, design.targets)[None] for n, p in predicted.items()}
    if "all" not in predicted:
        return Scores(scores, math.nan)
    average = TARGETS.index(AVG)
    return Scores(
        scores, correlation(predicted["all"][:, average], design.targets[:, average]).size
    )
