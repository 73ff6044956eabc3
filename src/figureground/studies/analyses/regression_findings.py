"""Findings 8, 9 and 19a: what the layer metrics say about the shifted accuracies."""

from collections.abc import Mapping
from dataclasses import replace

from figureground.report.study_cells import number
from figureground.report.study_parts import Finding
from figureground.studies.analyses.models import BI, OD
from figureground.studies.analyses.predictor_sets import SET_TITLES, Scores
from figureground.studies.judging import Outcome, all_hold, checked
from figureground.studies.published.context import COLOR, SCENE, SYNTHETIC
from figureground.studies.published.context_claims import CLAIMS

UNEXPLAINED, MUCH, MOSTLY, HIGH = 0.8, 0.1, 0.75, 0.9
PUBLISHED_FORM, WITH_KL, UNSEEN = "random splits", "true KL", "held-out configurations"
LACKING = Outcome(None, "Needs the layer metrics of more models; see the section on regression.")


def _metrics_add(scores: Scores | None) -> Outcome:
    if scores is None or not scores.r_squared.keys() >= SET_TITLES.keys():
        return LACKING
    families = "factorization", "weighting"
    base, both = scores.mean("objective"), scores.mean("all")
    alone = [scores.mean(family) for family in families]
    conditions = {"much is unexplained": base < UNEXPLAINED}
    for family, score in zip(families, alone, strict=True):
        won = float((scores.gains(family, "objective") > 0).mean())
        conditions[f"{family} adds much"] = score - base >= MUCH and won >= MOSTLY
    return checked(
        conditions | {"both together do best": both >= max(alone)},
        f"R² for Avg is {number(base, 3)} from ID and objective, {number(alone[0], 3)} with "
        f"factorization, {number(alone[1], 3)} with FBPS and {number(both, 3)} with both.",
    )


def _metrics_track(data: str, scores: Scores | None) -> Outcome:
    if scores is None or "all" not in scores.r_squared:
        return LACKING
    bi, od = scores.mean("all", BI), scores.mean("all", OD)
    required = {"r": scores.r} | ({} if data == SYNTHETIC else {"BI's R²": bi, "OD's R²": od})
    return checked(
        {f"{name} above {HIGH}": value > HIGH for name, value in required.items()},
        f"R² is {number(bi, 3)} for BI and {number(od, 3)} for OD; r = {number(scores.r, 3)}."
        + " Only r is claimed for this data set." * (data == SYNTHETIC),
    )


def _survive(data: str, forms: Mapping[str, Scores | None]) -> Outcome:
    verdicts: list[bool | None] = []
    sentences = []
    for form in WITH_KL, UNSEEN:
        outcomes = {} if data == SYNTHETIC else {8: _metrics_add(forms.get(form))}
        for finding, outcome in (outcomes | {9: _metrics_track(data, forms.get(form))}).items():
            if outcome.holds is None:
                verdicts.append(None)
                sentences.append(f"With {form}, {finding} could not be tested.")
            else:
                verdicts.append(outcome.holds)
                verdict = "holds" if outcome.holds else "fails"
                sentences.append(f"With {form}, {finding} {verdict}: {outcome.ours}")
    holds = all_hold(verdicts)
    return Outcome(holds, "\n".join(sentences))


def regression_findings(
    scores: Mapping[str, Mapping[str, Scores | None]], caveats: Mapping[str, str]
) -> list[Finding]:
    """`scores` has each data set's, by form. A data set's caveat follows its figures."""

    def qualified(outcomes: Mapping[str, Outcome]) -> dict[str, Outcome]:
        return {
            data: replace(outcome, ours=f"{outcome.ours} {caveats.get(data, '')}".strip())
            for data, outcome in outcomes.items()
        }

    judged = {data: scores[data] for data in (COLOR, SCENE, SYNTHETIC) if data in scores}
    splits = {data: forms.get(PUBLISHED_FORM) for data, forms in judged.items()}
    return [
        *CLAIMS["context-8"].judged_in_parts(
            qualified({d: _metrics_add(found) for d, found in splits.items() if d != SYNTHETIC}),
            f"Mean held-out R² for Avg is under {UNEXPLAINED} from ID and objective. Each family "
            f"of metrics adds at least {MUCH}, and wins {MOSTLY:.0%} of the paired splits. Both "
            "together do at least as well as either.",
        ),
        *CLAIMS["context-9"].judged_in_parts(
            qualified({data: _metrics_track(data, found) for data, found in splits.items()}),
            f"With all predictors, r between fitted and actual Avg is above {HIGH}. On the image "
            f"data sets, so is the mean held-out R² for BI and for OD.",
        ),
        *CLAIMS["context-19a"].judged_in_parts(
            qualified({data: _survive(data, forms) for data, forms in judged.items()}),
            "The rules of 8 and 9 are met with a true KL as the output's FBPS, and again when each "
            "configuration is predicted from the others alone, r included.",
        ),
    ]
