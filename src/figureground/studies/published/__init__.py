"""What the papers report and claim, as data."""

from collections.abc import Iterable
from importlib import import_module

from figureground.report.study_parts import Finding, Section

# Each paper's module `NAME_claims` has CLAIMS, by key. Its keys begin with "NAME-".
PAPERS = ("context", "factors")


def every_finding(sections: Iterable[Section]) -> list[Finding]:
    """A study's findings in their paper's order, with that paper's others as not tested."""
    found = [finding for section in sections for finding in section.findings]
    listed = []
    for paper in PAPERS:
        if not any(finding.key.startswith(f"{paper}-") for finding in found):
            continue
        for key, claim in import_module(f"{__name__}.{paper}_claims").CLAIMS.items():
            studies = " and ".join(claim.studies)
            elsewhere = "study {} tests" if len(claim.studies) == 1 else "studies {} test"
            untested = claim.judged(None, f"The built-in {elsewhere.format(studies)} this.")
            listed += [finding for finding in found if finding.key == key] or [untested]
    return listed + [finding for finding in found if finding not in listed]
