"""Every command, on data whose names would do harm as markup, formulas, escapes or paths."""

import csv
import re
import sys

import numpy as np
import planted
import pytest
from PIL import Image

from figureground.cli.main import main
from figureground.core.tables import write_table

CLASSES = [
    "<script>alert(1)</script>",
    "=HYPERLINK(1)",
    "../../escaped",
    "\x1b]0;title\x07\x9b[/b]",
]
MODEL = [f"{planted.__file__}:small_cnn", "--size", "32", "--classes", "{root}/classes.txt"]
DATA = "{root}/private/list.csv"
COMMANDS = {
    "audit": ["audit", *MODEL, DATA, "--no-images"],
    "comparison": ["audit", f"{planted.__file__}:object_reader", *MODEL, DATA, "--no-images"],
    "fix": ["fix", *MODEL, DATA, "--views", "1000", "--no-images"],
    "train": ["train", DATA, "--size", "16", "--steps", "2", "--batch-size", "8"],
    "make": ["make", "color-object", "--objects", DATA, "--size", "16", "--train-size", "16"],
    "study": ["study", "{root}/s.toml", "--workers", "1", "--no-images"],
}
STUDY = f"""data = "{DATA}"
analyses = ["accuracy", "samples"]
settings = {{{{ size = 16, steps = 2, batch_size = 8 }}}}
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("secret") / "one" / "two"
    (root / "private").mkdir(parents=True)
    rows = []
    for index, example in enumerate(planted.planted_data(40)):
        name = CLASSES[(index + 1) % 4].replace("/", "")
        image, mask = (root / "private" / f"{name}{index}{end}" for end in (".png", "m.png"))
        example.image.save(image)
        Image.fromarray(np.asarray(example.mask)).save(mask)
        rows.append({"path": image, "label": CLASSES[example.label], "mask": mask})
    rows.append({"path": root / f"{CLASSES[3]}.png", "label": CLASSES[0]})
    rows.append(rows[3] | {"path": rows[3]["mask"]})
    rows.append(rows[3] | {"path": rows[7]["mask"]})  # a duplicate, which a note will name
    (root / "private/list.csv").write_text(write_table(rows))
    (root / "classes.txt").write_text("\n".join(CLASSES))
    (root / "s.toml").write_text(STUDY.format(root=root))
    return root


def run(monkeypatch, root, *arguments):
    monkeypatch.chdir(root)
    monkeypatch.setattr(sys, "argv", ["figureground", *(a.format(root=root) for a in arguments)])
    with pytest.raises(SystemExit) as exit:
        main()
    return exit.value.code


@pytest.mark.parametrize("command", COMMANDS)
def test_names_stay_text_and_nothing_private_is_written(root, command, monkeypatch, capfd):
    top, out = root.parents[1], root / command
    before = set(top.rglob("*"))
    status = run(monkeypatch, root, *COMMANDS[command], "--out", str(out))
    printed = "".join(capfd.readouterr())
    assert status == 0, printed
    assert not re.search("[\x1b\x07\x9b]", printed)
    written = set(top.rglob("*")) - before
    assert all(path.is_relative_to(out) for path in written)
    texts = [path for path in written if path.suffix in (".html", ".json", ".csv", ".svg", ".txt")]
    assert texts
    for path in texts:
        text = path.read_text()
        assert top.name not in text, path
        if path.suffix in (".html", ".svg"):
            assert "<script>alert" not in text, path
            assert not re.search("data:image/(png|jpeg|webp)", text), path
        if path.suffix == ".csv":
            cells = (cell for row in csv.reader(text.splitlines()) for cell in row)
            assert not any(cell.startswith("=") for cell in cells), path


def test_a_message_spells_out_the_names_that_it_quotes(root, monkeypatch, capsys):
    assert run(monkeypatch, root, "train", f"{CLASSES[3]}.csv") == 2
    assert r"\x1b]0;title\x07\x9b" in capsys.readouterr().err
