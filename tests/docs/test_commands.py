"""Every command and block of code in the manual is run, unless `NOT_RUN` says why it is not.

A page's snippets run in order, in one folder, as a reader would try them.
"""

import re
import sys
from pathlib import Path

import pytest
import typer
from docs import workspace
from docs.pages import EXTRAS, PAGES, ROOT, Snippet, mentions, snippets

from figureground.cli.main import app, main
from figureground.cli.model_options import join_channels
from figureground.core.tables import read_table

COMMANDS = typer.main.get_command(app).commands


def command(words):
    """The exit status."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
        patch.setattr(sys, "argv", words)
        main()
    return ended.value.code


def parse(words):
    COMMANDS[words[1]].make_context(words[1], join_channels(words[2:]))


class Checked(BaseException):
    pass


def plan(words):
    """Reads the study and checks each option against its jobs, then stops short of the data."""

    def stop(*_):
        raise Checked

    parse(words)
    if "--ray" in words:  # no test may reach for a cluster
        at = words.index("--ray")
        words = words[:at] + words[at + 2 :]
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Checked):
        patch.setattr("figureground.workflows.study_plan.plan_training", stop)
        patch.setattr("figureground.workflows.study.connected", pytest.fail)
        patch.setattr(sys, "argv", words)
        main()


def has_extras(words):
    for extras in re.findall(r"\[(.*?)]", " ".join(words)):
        assert set(extras.split(",")) <= EXTRAS


def is_target(words):
    assert re.search(rf"^{words[1]}:", (ROOT / "Makefile").read_text(), re.M)


def is_script(words):
    script = ROOT / words[1]
    imported = re.findall(r"^(?:from|import) (\w+)", source := script.read_text(), re.M)
    source += "".join(
        each.read_text() for each in script.parent.glob("*.py") if each.stem in imported
    )
    assert all(f'"{word}"' in source for word in words if word.startswith("--"))


def is_ray_command(words):
    from ray.scripts.scripts import cli

    known = {flag for option in cli.commands[words[1]].params for flag in option.opts}
    assert {word for word in words if word.startswith("--")} <= known


# What is not run, why, and the check that it gets in place of that. The first match counts.
NOT_RUN = [
    (r"figureground study .*--ray", "needs a cluster", plan),
    (r"figureground study (?!synthetic$)", "trains for minutes or days", plan),
    (r"figureground demo", "run by tests/workflows/test_demo.py", parse),
    (r"python examples/", "run by test_examples.py", is_script),
    (r"python bench/", "a benchmark, on downloaded data", is_script),
    (r"pip install", "installs", has_extras),
    (r"make ", "installs", is_target),
    (r"ray start", "starts a cluster", is_ray_command),
]


def excuse(snippet):
    line = " ".join(snippet.words)
    return next((rule for rule in NOT_RUN if re.match(rule[0], line)), None)


def save_listings(page):
    """Files that a page shows, under the names that it gives them."""
    for snippet in snippets(page):
        if named := re.match(r"# (\w+\.(?:py|toml))\n", snippet.text):
            Path(named[1]).write_text(snippet.text)


def run(snippet, variables):
    workspace.provide(snippet.text)
    if snippet.language == "python":
        padded = "\n" * (snippet.line - 1) + snippet.text
        exec(compile(padded, snippet.page, "exec"), variables)
    elif snippet.language == "toml":
        Path("shown.toml").write_text(snippet.text)
        if "grid" in snippet.text:
            plan(["figureground", "study", "shown.toml"])
        else:
            assert command(["figureground", "train", "scene-object", "--config", "shown.toml"]) == 0
    elif snippet.language == "csv":
        Path("shown.csv").write_text(snippet.text)
        header, *rows = snippet.text.splitlines()
        assert len(list(read_table(Path("shown.csv"), header.split(",")))) == len(rows)
    else:
        assert snippet.words[:1] == ["figureground"], "Teach run() this, or add it to NOT_RUN."
        gated = any(word.startswith(("--max-", "--min-")) for word in snippet.words)
        assert command(snippet.words) in ((0, 1) if gated else (0,))


def runnable(page):
    return [each for each in snippets(page) if each.language != "text" and not excuse(each)]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FIGUREGROUND_CACHE", str(tmp_path / ".cache"))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # from making a plain ONNX file
@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_a_page_runs(page, monkeypatch):
    workspace.shrink(monkeypatch)
    save_listings(page)
    variables = workspace.variables()
    for snippet in runnable(page):
        print(f"--- {snippet}\n{snippet.text}")
        run(snippet, variables)


EXCUSED = [each for page in PAGES for each in snippets(page) if excuse(each)]


@pytest.mark.parametrize("snippet", EXCUSED, ids=lambda each: f"{each} {excuse(each)[1]}")
def test_a_command_that_is_not_run_is_checked(snippet):
    save_listings(snippet.page)
    Path("examples").symlink_to(ROOT / "examples")
    excuse(snippet)[2](snippet.words)


def flags_of(name):
    options = COMMANDS[name].params
    return {"--help", *(flag for each in options for flag in each.opts + each.secondary_opts)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_options_within_sentences_exist(page):
    scripts = "".join(path.read_text() for path in ROOT.glob("bench/*.py"))
    anywhere = {*re.findall(r'"(--[\w-]+)"', scripts), "--version"}.union(*map(flags_of, COMMANDS))
    for text in mentions(page):
        flags = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))
        tool = text.startswith(("python bench/", "make test", "make bench", "pip install"))
        name = "" if tool else text.removeprefix("figureground ").partition(" ")[0]
        if text.startswith("figureground ") and not name.startswith("-"):
            assert name in COMMANDS, text
        assert flags <= (flags_of(name) if name in COMMANDS else anywhere), text
        if tool:
            snippet = Snippet(page, 0, "sh", text)
            excuse(snippet)[2](snippet.words)


@pytest.mark.parametrize(
    "line",
    [
        "figureground audit timm:resnet50 val/ --wieghts best.pt",
        "figureground audit timm:resnet50 nowhere/",
        "figureground study scene-object --set no_such_setting=1",
        "figureground study no-such-study",
        "curl something",
    ],
)
def test_a_wrong_command_would_be_caught(line, monkeypatch):
    workspace.shrink(monkeypatch)
    snippet = Snippet(PAGES[0], 1, "sh", line)
    with pytest.raises((AssertionError, SystemExit)):
        excuse(snippet)[2](snippet.words) if excuse(snippet) else run(snippet, {})
