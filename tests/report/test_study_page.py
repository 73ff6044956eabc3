import html
import re
from xml.etree import ElementTree

import matplotlib
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from figureground.report.study_cells import cell
from figureground.report.study_figures import bars, label, legend, panels, svg_and_png
from figureground.report.study_page import findings_text, write_study_report
from figureground.report.study_parts import Figure, Finding, Section, Table
from figureground.report.study_tables import as_latex, as_markdown

AWKWARD = r"<b>x</b> | $\nonsense{$ *a* [b](c) `d` 5% &amp; #_1 ~^"
TABLE = Table("../Pets", AWKWARD, ["Name", "R²"], [[AWKWARD, "−1 ± 2"], ["[two\nlines", "–"]])
FINDINGS = [
    Finding("a-1", AWKWARD, "fails", "r = 0.1\x1b[2J", "r = 0.9", "r above 0.8"),
    Finding("a-2", "Untried", "not_tested", "Needs more."),
]


def drawing():
    figure, (axes,) = panels(width=7)
    bars(axes, [AWKWARD], {AWKWARD: [[0.1, 0.3]], "one\x07 seed 猫": [[0.2]]})
    label(axes, AWKWARD)
    legend(figure)
    return figure


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    tables, figures = [TABLE, Table("pets", "", ["a"], [])], [Figure("/a b", AWKWARD, drawing())]
    sections = [Section(AWKWARD, [AWKWARD], tables, figures, FINDINGS)]
    failures = [("irm, seed 7", AWKWARD)]
    write_study_report(folder, AWKWARD, AWKWARD, [AWKWARD], sections, TABLE, failures, AWKWARD)
    return folder


def test_files_have_safe_and_distinct_names(folder):
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")} == {
        "report.html",
        *("figures/a-b.svg", "figures/a-b.png"),
        *("tables/pets.md", "tables/pets.tex", "tables/pets-2.md", "tables/pets-2.tex"),
    }
    assert Image.open(folder / "figures/a-b.png").width > 500


def test_the_page_stands_alone_and_opens_with_failures_and_findings(folder):
    page = (folder / "report.html").read_text("utf-8")
    assert "<b>x" not in page and AWKWARD in html.unescape(page)
    assert str(folder) not in page
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    parts = "1 job failed", "0 findings hold, 1 fails, 1 not tested", "r above 0.8", "<figure"
    places = [page.index(part) for part in parts]
    assert places == sorted(places)


def test_a_figure_shows_text_as_it_is_and_is_reproducible(folder):
    svg = (folder / "figures/a-b.svg").read_bytes()
    assert list(ElementTree.fromstring(svg).itertext()).count(AWKWARD) == 3
    before = matplotlib.rcParams.copy()
    assert svg_and_png(drawing())[0] == svg
    assert dict.__eq__(matplotlib.rcParams, before)


def test_markdown_keeps_cells_as_text():
    rendered = MarkdownIt().enable(["table", "strikethrough"]).render(as_markdown(TABLE))
    cells = re.findall(r"<td.*?>(.*?)</td>", rendered)
    assert [html.unescape(text) for text in cells] == [AWKWARD, "−1 ± 2", "[two lines", "–"]
    assert not any("<" in text for text in cells)


def test_latex_keeps_cells_as_text():
    lines = as_latex(TABLE).splitlines()
    assert lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")] == [
        r"\textless{}b\textgreater{}x\textless{}/b\textgreater{} \textbar{} "
        r"\$\textbackslash{}nonsense\{\$ {*}a{*} {[}b{]}(c) `d` 5\% \&amp; \#\_1 "
        r"\textasciitilde{}\textasciicircum{} & $-$1 $\pm$ 2 \\",
        r"{[}two lines & -- \\",
    ]


def test_the_terminal_gets_the_tested_findings_without_control_characters():
    text = findings_text([Section("", findings=FINDINGS)])
    assert "fails  a-1" in text and "a-2" not in text and "\x1b" not in text
    assert findings_text([]) == ""


def test_cells():
    assert cell([0.1, 0.3, float("nan")]) == "20.00 ± 10.00"
    assert (cell([0.1]), cell([]), cell([-1e-9])) == ("10.00", "–", "0.00")
