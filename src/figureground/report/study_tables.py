"""A study's tables as Markdown and LaTeX, in which every cell stays text."""

import re

from figureground.core.text import visible
from figureground.report.study_parts import Table

_MARKDOWN_SIGNS = re.compile(r"([\\`*_\[\]<>|~&$#!])")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # else they extend the rule or line break before
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
    }
    | {
        sign: f"${formula}$"
        for sign, formula in {
            "±": r"\pm",
            "−": "-",
            "×": r"\times",
            "≈": r"\approx",
            "≤": r"\leq",
            "≥": r"\geq",
            "→": r"\rightarrow",
            "²": "^2",
            "₁": "_1",
            "₂": "_2",
            "α": r"\alpha",
            "β": r"\beta",
            "λ": r"\lambda",
            "σ": r"\sigma",
            "Δ": r"\Delta",
        }.items()
    }
)

_FITTED_TO_THE_PAGE = (
    r"\ifdim\wd0>\linewidth \sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi",
    r"\ifdim\dimexpr\ht0+\dp0>0.85\textheight \sbox0{\resizebox*{!}{0.85\textheight}{\usebox0}}\fi",
    r"\usebox0",
)


def _one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def _markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\1", _one_line(text))


def _latex(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def as_markdown(table: Table) -> str:
    rule = ["---" if column < table.left else "---:" for column in range(len(table.header))]
    header, *rows = ([*map(_markdown, row)] for row in (table.header, *table.rows))
    lines = (f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    return "\n".join([*lines, "", f"Table: {_markdown(table.caption)}", ""])


def as_latex(table: Table) -> str:
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
    columns = "l" * table.left + "r" * (len(table.header) - table.left)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{_latex(table.caption)}}}",
        r"\sbox0{%",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        *_FITTED_TO_THE_PAGE,
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])
