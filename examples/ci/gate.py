"""Stop a release whose model leans on the background, or is clearly worse than the current one.

    python examples/ci/gate.py current.onnx candidate.onnx val/ --masks val-masks/

Prints a Markdown table. The exit status is 0 to release, 1 to stop, and 2 for bad input.
"""

import argparse
import sys

import figureground

MAX_BACKGROUND_RELIANCE = 0.05
MIN_ACCURACY = {"original": 0.85}
MUST_NOT_FALL = ["original", "background_invariance"]


def checks(both):
    """Rows of (passed, what was checked, what was found)."""
    for gate in both["candidate"].gates:
        yield gate.passed, gate.name, gate.why
    for condition in MUST_NOT_FALL:
        # Both models saw the same edits, so this interval is paired by image.
        change = both.differences["candidate"].accuracy[condition]
        what = f"{condition} accuracy is not clearly lower"
        if change is None:
            yield False, what, "it could not be measured"
        else:
            yield change.high >= 0, what, f"it changed by {change.low:+.3f} to {change.high:+.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("current", help="a run folder or an exported ONNX file")
    parser.add_argument("candidate", help="likewise")
    parser.add_argument("data")
    parser.add_argument("--masks")
    parser.add_argument("--out", default="gate-report")
    given = parser.parse_args()
    try:
        both = figureground.audit(
            {"current": given.current, "candidate": given.candidate},
            given.data,
            masks=given.masks,
            out=given.out,
            max_background_reliance=MAX_BACKGROUND_RELIANCE,
            min_accuracy=MIN_ACCURACY,
            images=False,  # whoever can read the job can read its report
        )
    except figureground.InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2

    rows = list(checks(both))
    print("| | Check | Found |\n|---|---|---|")
    for passed, what, found in rows:
        print(f"| {'passed' if passed else '**FAILED**'} | {what} | {found} |")
    return 0 if all(passed for passed, _, _ in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
