"""What the manual's pages hold: code, links and headings."""

import re
import shlex
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
EXTRAS = set(PROJECT["project"]["optional-dependencies"])
SHELLS = ("sh", "bash", "shell", "console", "")


@dataclass(frozen=True)
class Snippet:
    """One line of a shell block, or a whole block in another language."""

    page: Path
    line: int
    language: str
    text: str

    @property
    def words(self):
        return shlex.split(self.text, comments=True) if self.language == "sh" else []

    def __str__(self):
        return f"{self.page.name}:{self.line}"


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def inline(page, *kinds):
    return [part for token in tokens(page) for part in token.children or () if part.type in kinds]


def snippets(page):
    found = []
    for block in tokens(page):
        if block.type != "fence":
            continue
        first = block.map[0] + 2
        if block.info not in SHELLS:
            found.append(Snippet(page, first, block.info, block.content))
            continue
        for command in re.finditer(r"^ *(?:\$ )?([^#\s](?:\\\n|.)*)", block.content, re.M):
            line = first + block.content.count("\n", 0, command.start())
            found.append(Snippet(page, line, "sh", command[1].replace("\\\n", " ")))
    return found


def mentions(page):
    """Code within sentences and tables."""
    return [part.content for part in inline(page, "code_inline")]


def links(page):
    parts = inline(page, "link_open", "image")
    return [part.attrs.get("href") or part.attrs["src"] for part in parts]


def anchors(page):
    """As GitHub makes them, but without the numbers that tell equal headings apart."""
    parts = tokens(page)
    headings = (parts[at + 1].content for at, t in enumerate(parts) if t.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
