"""Populations of made-up models in which the context paper's findings are true by construction."""

from dataclasses import replace

import numpy as np

from figureground.studies.analyses.predictor_sets import FACTORIZATION, WEIGHTING
from figureground.studies.population import Population, Row
from figureground.studies.published import context
from figureground.studies.published.context import AVG, BI, ID, OD

MIXES = [step / 10 for step in range(11)]


def seeds_of(data, method, columns, **options):
    """One row for each value of the columns."""
    name = " ".join([method, *(f"{key}={value}" for key, value in options.items())])
    options = {"data": data, "method": method, "model": "small"} | options
    return [
        Row(f"{data} {name} {seed}", options | {"seed": seed}, name, dict(zip(columns, values)))  # noqa: B905
        for seed, values in enumerate(zip(*columns.values(), strict=True))
    ]


def as_published(data, method, results, **options):
    """Ten runs with exactly the published means and standard deviations."""
    signs = np.resize([1, -1], 10)
    columns = {
        name: (mean + spread * signs) / (1 if name == "fbps_3" else 100)
        for name, (mean, spread) in results.items()
    }
    columns.setdefault(AVG, (columns[BI] + columns[OD]) / 2)
    return seeds_of(
        data, method, columns, **options, **({"mix": 0.3} if method == "augment" else {})
    )


def published_tables(data):
    rows = (as_published(data, *entry) for entry in context.ACCURACY[data].items())
    return Population([row for runs in rows for row in runs], "paper")


def published_sizes():
    rows = [
        row
        for share, table in context.TRAINING_SIZE.items()
        for method in ("erm", "fish", "augment")
        for row in as_published(context.SCENE, method, table[method], train_share=share)
    ]
    return Population(rows, "paper")


def published_masks():
    sam = as_published(context.SCENE, "augment", context.SAM_MASKS, pseudo_masks="best-proposal")
    return Population(published_tables(context.SCENE).rows + sam, "paper")


def _models(data, weight, level, seeds, random):
    """`weight`, from 0 to 1, moves models along a frontier, which `level` moves outward."""

    def noise(spread):
        return random.normal(0, spread, seeds)

    weight, level = weight + noise(0.02), level + noise(0.004)
    if data == context.COLOR:
        bi, od = 0.3 + 0.4 * (1.6 * weight - 0.6 * weight**2), 0.95 - 0.22 * weight**2
    else:
        bi, od = 0.3 + 0.3 * (1.6 * weight - 0.6 * weight**2), 0.8 - 0.3 * weight**2
    bi, od = bi + level + noise(0.001), od + level + noise(0.001)
    metrics = {name: noise(1) for name in (*FACTORIZATION, *WEIGHTING)} | {
        "probe_3": bi + noise(0.006),
        "rsa_3": od + noise(0.006),
        "fbps_3": weight,
        "fbps_2": od + noise(0.006),
        "fbps_output": bi + noise(0.006),
        "fbps_output_kl": bi + noise(0.006),
    }
    return {
        ID: 0.8 + level + noise(0.01),
        BI: bi,
        OD: od,
        AVG: (bi + od) / 2,
        **{f"p_co_{p_co}": bi + 0.2 * p_co + noise(0.003) for p_co in (0.15, 0.3, 0.45, 0.6)},
        **{f"severity_{step}": od + 0.01 * (3 - step) + noise(0.003) for step in range(1, 6)},
        **metrics,
    }


def frontier(data, seeds=5, level=0.0, **options):
    """The paper's 17 configurations."""
    random, rows = np.random.default_rng(0), []
    for place, method in enumerate(context.BASELINES):
        columns = _models(data, 0.2 + 0.05 * place, level, seeds, random)
        rows += seeds_of(data, method, columns, **options)
    for mix in MIXES:
        columns = _models(data, mix, level, seeds, random)
        rows += seeds_of(data, "augment", columns, mix=mix, **options)
    return Population(rows, "paper")


def joined(*populations):
    return Population([row for population in populations for row in population.rows], "paper")


def altered(population, columns, change, **options):
    """With `change(values, column)` in these columns of the rows that have the options."""
    chosen = {row.job for row in population.where(**options).rows}
    rows = [
        replace(row, values=row.values | {name: change(row.values, name) for name in columns})
        if row.job in chosen
        else row
        for row in population.rows
    ]
    return replace(population, rows=rows)


def shifted(population, column, by, **options):
    return altered(population, [column], lambda values, name: values[name] + by, **options)


def scrambled(population, *columns):
    random = np.random.default_rng(1)
    return altered(population, columns, lambda *_: random.uniform(0.3, 0.7))


def with_fusion(population):
    """Fused models far beyond the frontier, which would spoil every correlation."""
    data, dial = population.rows[0].options["data"], np.linspace(0, 1, 5)
    columns = _models(data, 0.5, 0.0, 3, np.random.default_rng(2))
    arrays = {
        "dial_context": dial,
        f"dial_{BI}": 0.8 - 0.3 * dial,
        f"dial_{OD}": 0.6 + 0.3 * dial**0.5,
    }
    rows = [
        replace(row, values=row.values | {BI: 0.99, OD: 0.99, AVG: 0.99}, arrays=arrays)
        for row in seeds_of(data, "fusion", columns)
    ]
    return replace(population, rows=population.rows + rows)
