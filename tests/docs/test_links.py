import re

import pytest
from docs.pages import EXTRAS, PAGES, PROJECT, ROOT, anchors, links, mentions, snippets

README = ROOT / "README.md"
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_links_reach_a_file_and_a_heading(page):
    def broken(link):
        file, _, anchor = link.partition("#")
        target = (page.parent / file).resolve() if file else page
        return not target.exists() or (anchor and anchor not in anchors(target))

    assert [link for link in links(page) if "://" not in link and broken(link)] == []


@every_page
def test_files_of_the_project_that_a_page_names_exist(page):
    named = [text for text in mentions(page) if re.fullmatch(r"\w+/[\w/]+\.py", text)]
    homes = ROOT, ROOT / "src/figureground"
    assert [file for file in named if not any((home / file).exists() for home in homes)] == []


@every_page
def test_no_command_hides_from_the_tests_in_another_kind_of_block(page):
    verbs = "demo|audit|masks|train|fix|export|make|study"
    written = re.findall(rf"^\s*(?:\$ )?figureground (?:{verbs})\b", page.read_text(), re.M)
    assert len(written) == sum(each.words[:1] == ["figureground"] for each in snippets(page))


def test_the_readme_lists_every_page_and_extra():
    assert set(PAGES[1:]) <= {ROOT / link.partition("#")[0] for link in links(README)}
    assert set(mentions(README)) >= EXTRAS


def test_the_architecture_lists_the_packages_in_the_order_of_their_imports():
    (contract,) = PROJECT["tool"]["importlinter"]["contracts"]
    rows = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    assert rows == contract["layers"]
