# A GitHub Actions workflow. Copy it to .github/workflows/, and gate.py to ci/.
name: Model gate

on:
  pull_request:
    paths: ["models/**", "val/**", "val-masks/**", "ci/gate.py"]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
      - name: Install
        # Its line for this package is: figureground[onnx] @ git+URL@COMMIT
        run: pip install -r requirements.txt
      - name: Gate
        run: >-
          python ci/gate.py models/current.onnx models/candidate.onnx val/ --masks val-masks/
          >> "$GITHUB_STEP_SUMMARY"
      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: gate-report
          path: gate-report/
