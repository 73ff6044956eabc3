"""The paper's Tables 1, 4 and 5 and its Figure 9, with stricter forms of each test."""

import numpy as np

from figureground.report.study_cells import MISSING, cell, measured, number, p_value, plus_minus
from figureground.report.study_figures import COLOURS, GREY, label, panels
from figureground.report.study_parts import Figure, Section, Table
from figureground.studies.analyses.models import AVG, BI, TITLES, keep, left_out, paper_models
from figureground.studies.analyses.predictor_sets import (
    FEWEST_ROWS,
    SET_TITLES,
    TARGETS,
    Design,
    Scores,
    design_of,
    fitted_average,
    on_resamples,
    on_splits,
    on_unseen_configurations,
)
from figureground.studies.analyses.regression_findings import (
    PUBLISHED_FORM,
    UNSEEN,
    WITH_KL,
    regression_findings,
)
from figureground.studies.population import Population
from figureground.studies.published.context import COEFFICIENTS, COLOR, FITTED_R, R_SQUARED
from figureground.studies.regression import RESAMPLES, bootstrap, p_values, random_splits

LOWEST_BI = 0.15  # on color-object, the paper's code drops the models at or below this
GAINS = (
    ("objective", "id"),
    ("factorization", "objective"),
    ("weighting", "objective"),
    ("all", "factorization"),
    ("all", "weighting"),
)


def _set_title(design: Design, name: str) -> str:
    title = SET_TITLES[name]
    return title if "objective" in design.sets else title.replace(", objective", "")


def _scores_table(data: str, design: Design, scores: Scores) -> Table:
    published = R_SQUARED.get(data, {})
    rows = [
        [
            _set_title(design, name),
            *(cell(column, 1, 3) for column in found.T),
            *(plus_minus(*result, 3) for result in published.get(name, [])),
        ]
        for name, found in scores.r_squared.items()
    ]
    targets = [TITLES[target] for target in TARGETS]
    header = ["Predictors", *targets, *(f"Published {t}" for t in targets if published)]
    caption = f"{data}: held-out R² over {RESAMPLES:,} random 80/20 splits, mean ± sd."
    beside = " The published values are Tables 1 and 4." * bool(published)
    return Table(f"regression-{data}", caption + beside, header, rows)


def _forms_table(data: str, design: Design, forms: dict[str, Scores | None]) -> Table:
    rows = [
        [
            form,
            *(number(s.mean(name), 3) if name in s.r_squared else MISSING for name in design.sets),
            number(s.r, 3),
        ]
        for form, s in forms.items()
        if s
    ]
    caption = (
        f"{data}: R² for Avg under each form of the test, and r between Avg and its value from "
        "all predictors. Only with held-out configurations is r free of the fit's own rows."
    )
    header = ["Form", *(_set_title(design, name) for name in design.sets), "r"]
    return Table(f"regression-forms-{data}", caption, header, rows)


def _gains_table(data: str, design: Design, splits: Scores, resampled: Scores) -> list[Table]:
    rows = []
    for name, over in GAINS:
        over = over if over in design.sets else "id"
        if name not in design.sets or not len(paired := measured(splits.gains(name, over))):
            continue
        interval = np.percentile(measured(resampled.gains(name, over)), [2.5, 97.5])
        rows.append(
            [
                *(_set_title(design, title) for title in (name, over)),
                cell(paired, 1, 3, signed=True),
                f"{(paired > 0).mean():.1%}",
                " to ".join(number(end, 3, signed=True) for end in interval),
            ]
        )
    caption = (
        f"{data}: gain in R² for Avg on the same splits, and its 95% interval on the models that "
        "each bootstrap sample leaves out. The paper's t-test takes overlapping splits as "
        "independent, and so finds almost any gain significant."
    )
    header = ["Predictors", "Against", "Gain", "Splits won", "Bootstrap interval"]
    return [Table(f"regression-gains-{data}", caption, header, rows, left=2)] if rows else []


def _coefficients_table(data: str, design: Design, *resampled: np.ndarray) -> Table:
    published = COEFFICIENTS.get(data, {})
    rows = []
    for place, name in enumerate(design.sets["all"]):
        if name not in TITLES:
            continue
        samples = [coefficients[:, place] for coefficients in resampled]
        found = [(values.mean(), values.std(), float(p_values(values))) for values in samples]
        found += [published[name]] if published else []
        shown = (f"{plus_minus(mean, spread, 3)} ({p_value(p)})" for mean, spread, p in found)
        rows.append([TITLES[name], *shown])
    caption = (
        f"{data}: coefficients of all predictors for Avg. Splits share most of their rows, so "
        "their spread is about half a standard error; trust the bootstrap's."
    )
    if published:
        caption += " The paper's Table 5 seems to be unscaled: compare signs, not sizes."
    header = ["Predictor", "Splits", "Bootstrap", *["Published"] * bool(published)]
    return Table(f"coefficients-{data}", caption, header, rows)


def _figure(data: str, design: Design, r: float) -> Figure:
    from scipy.special import stdtrit

    fitted, actual = 100 * fitted_average(design), 100 * design.models.column(AVG)
    line, count = np.linspace(fitted.min(), fitted.max(), 30), len(fitted)
    # Regressing a target on its own fitted values gives the diagonal.
    error = np.sqrt(((actual - fitted) ** 2).sum() / (count - 2))
    leverage = (1 + (line - fitted.mean()) ** 2 / (fitted.var() or 1)) / count
    band = stdtrit(count - 2, 0.975) * error * np.sqrt(leverage)
    drawing, (axes,) = panels(width=4.8, height=3.8)
    axes.fill_between(line, line - band, line + band, color=GREY, alpha=0.2, linewidth=0)
    axes.plot(line, line, color=GREY, linewidth=1)
    axes.scatter(fitted, actual, s=16, color=COLOURS[0], alpha=0.8, linewidths=0)
    label(axes, f"{data}: r = {number(r, 3)}", "fitted Avg (%)", "actual Avg (%)")
    caption = f"{data}: the fit to all {count} models, with the line's 95% band."
    if data in FITTED_R:
        caption += f" The paper's Figure 9 has r = {FITTED_R[data]}."
    return Figure(f"regression-{data}", caption, drawing)


def _about(data: str, design: Design, everyone: int, dropped: int) -> str:
    rows = len(design.models)
    text = f"{data}: {rows} models and up to {design.width} predictors."
    if data == COLOR:
        text += f" As in the paper's code, those with BI ≤ {LOWEST_BI:.0%} are dropped: {dropped}."
    if lacking := everyone - dropped - rows:
        text += f" Left out for a missing value: {lacking}."
    if "all" not in design.sets:
        text += " The models or their metrics are too few to fit all the predictors together."
    if design.overfits:
        text += (
            " With so few models for each predictor, the larger sets overfit: held-out R² "
            "understates what they would explain in a larger population, r on the fitted rows "
            "overstates it, and the bootstrap is unsteady."
        )
    return text


def analyse(population: Population) -> Section:
    text = [
        "Each model's BI, OD and Avg are predicted from its ID accuracy, its objective, nine "
        "factorization metrics (probe, RSA and geometric, at three layers) and four values of "
        "FBPS. Everything is z-scored, and the whole mixing sweep counts as one objective."
    ]
    tables, figures, caveats = [], [], {}
    scores: dict[str, dict[str, Scores | None]] = {}
    for data, part in population.by("data").items():
        everyone = paper_models(part)
        models = everyone
        text += left_out(data, part)
        if data == COLOR:
            models = keep(everyone, lambda row: row.values.get(BI, 1) > LOWEST_BI)
        forms = scores[data] = {}
        if not (design := design_of(models)):
            text.append(f"{data}: a regression needs ID, BI and OD for {FEWEST_ROWS} models.")
            continue
        dropped = int((everyone.column(BI) <= LOWEST_BI).sum()) if data == COLOR else 0
        text.append(_about(data, design, len(everyone), dropped))
        if design.overfits:
            caveats[data] = f"{len(design.models)} models are few for {design.width} predictors."
        splits = forms[PUBLISHED_FORM] = on_resamples(design, random_splits(len(design.models)))
        forms[WITH_KL] = on_splits(design_of(models, true_kl=True))
        forms[UNSEEN] = on_unseen_configurations(design)
        if dropped:
            forms["dropped models kept"] = on_splits(design_of(everyone))
        resampled = on_resamples(design, bootstrap(len(design.models)))
        tables += [_scores_table(data, design, splits), _forms_table(data, design, forms)]
        tables += _gains_table(data, design, splits, resampled)
        if splits.coefficients is not None and resampled.coefficients is not None:
            both = splits.coefficients, resampled.coefficients
            tables.append(_coefficients_table(data, design, *both))
            figures.append(_figure(data, design, splits.r))
    return Section("Regression", text, tables, figures, regression_findings(scores, caveats))
