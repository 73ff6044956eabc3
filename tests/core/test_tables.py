import csv
import io

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from figureground.core.errors import InputError
from figureground.core.tables import read_table, write_table


def table(folder, content, required=("label", "output"), **options):
    path = folder / "map.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, required, **options)


@pytest.mark.parametrize(
    "text",
    [
        'label,output\n"cat, tabby",1\ndog,2\n',
        "\ufeffLabel;OUTPUT\r\ncat, tabby;1\r\n;\r\n\r\ndog;2",
        'Class map, "final\n\n label \toutput\t\ncat, tabby\t1\t\n dog \t2\n',
        'sep=,\routput, label\r1, "cat, tabby"\r2, dog\r',
        "The label of each output;;\n;label;output\n;cat, tabby;1\n;dog;2\n",
    ],
)
def test_saved_forms_give_the_same_rows(tmp_path, text):
    assert table(tmp_path, text) == [
        {"label": "cat, tabby", "output": "1"},
        {"label": "dog", "output": "2"},
    ]


def test_rows_know_their_line_and_short_rows_have_empty_cells(tmp_path):
    rows = table(tmp_path, 'title\nlabel,output\n\n"two\nlines",1\ndog\n')
    assert [(row.line, row["output"]) for row in rows] == [(4, "1"), (6, "")]


def test_an_alias_gives_way_to_the_real_name(tmp_path):
    aliases = {"class": "label"}
    assert table(tmp_path, "class,output\na,1", aliases=aliases)[0]["label"] == "a"
    assert table(tmp_path, "class,label,output\na,b,1", aliases=aliases)[0]["label"] == "b"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("label,index\na,1", "no column 'output'"),
        ("label,output\ncat, tabby,1", "line 2, has 3 cells"),
        ('label,output\na,1\n"b,2\nc,3', "line 3, is not valid CSV"),
        ("label,output,Label\na,1,b", "more than one column 'label'"),
        ("label,output\ncafé,1".encode("cp1252"), "not UTF-8"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"map.csv.*{cause}"):
        table(tmp_path, content)


@given(st.lists(st.text("'=+-@ \t\r\n\",;aé1", max_size=6), min_size=1, max_size=20))
@example(["=1+1", "'=1", "''@", " =x", "a ", "'", "'a", "a\rb", "-5"])
def test_written_text_is_no_formula_and_reads_back(tmp_path_factory, texts):
    written = write_table({"text": text, "n": -1.5} for text in texts)
    for cell, number in list(csv.reader(io.StringIO(written, newline="")))[1:]:
        assert not cell.lstrip().startswith(("=", "+", "-", "@"))
        assert number == "-1.5"
    rows = table(tmp_path_factory.mktemp("table"), written, ["text", "n"])
    assert [row["text"] for row in rows] == texts


def test_columns_are_the_union_of_keys():
    assert write_table([{"a": 1}, {"=b": None, "a": 2}]).split() == ["a,'=b", "1,", "2,"]
