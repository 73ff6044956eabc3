import shutil
from dataclasses import replace
from pathlib import Path

import planted
import pytest

import figureground

MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    data = replace(planted.planted_data(), classes=[MARKUP, "a" * 90, "disc", "=1+1"])
    folder = tmp_path_factory.mktemp("report")
    options = {"classes": data.classes, "layers": ["objects", "scenes"], "size": planted.SIZE}
    figureground.audit(planted.Mixed(0.17), data, out=folder, **options)
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser(require):
    from playwright.sync_api import sync_playwright

    program = require(shutil.which("chromium"), "chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def opened(browser, report, width, height):
    page = browser.new_page(viewport={"width": width, "height": height}, offline=True)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(report.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    return page, requests, errors


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 844)])
def test_the_page_in_a_browser(browser, report, width, height):
    page, requests, errors = opened(browser, report, width, height)
    assert page.inner_text("h1") == "This model relies on the background"
    for first_screen in *page.locator("header .big").all(), page.locator("#next"):
        box = first_screen.bounding_box()
        assert box["y"] + box["height"] <= height
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".strip img").count() == 8
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert MARKUP in page.inner_text("#classes") and page.title() != "1"
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]

    def costs():
        page.click("#classes button:text('Wrong background costs')")
        cells = page.locator("#classes tbody td:nth-child(6)").all()
        return [float(cell.get_attribute("data-value")) for cell in cells]

    falling, rising = costs(), costs()
    assert rising == sorted(rising) == falling[::-1] != falling
    assert errors == []


def test_names_are_not_formulas_in_the_table(report):
    assert ",=1+1" not in report.with_name("images.csv").read_text()


def test_pictures_can_be_left_out_and_paths_always_are(tmp_path):
    folder = planted.write_folders(planted.planted_data(16), tmp_path / "private" / "set")
    (folder / "images/disc/cut.png").write_bytes(b"\x89PNG")
    model = f"{planted.__file__}:object_reader"
    figureground.audit(model, folder, size=planted.SIZE, images=False, out=tmp_path / "out")
    for file in (tmp_path / "out").iterdir():
        text = file.read_text()
        assert "data:image" not in text
        assert str(tmp_path) not in text and str(Path(planted.__file__).parent) not in text


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    data = replace(planted.planted_data(120), classes=[MARKUP, "a" * 90, "disc", "=1+1"])
    models = {"scene": planted.Mixed(1), MARKUP: planted.Mixed(0.17), "b" * 60: planted.Mixed(0)}
    folder = tmp_path_factory.mktemp("comparison")
    return figureground.audit(models, data, out=folder, classes=data.classes, size=planted.SIZE)


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 844)])
def test_the_comparison_in_a_browser(browser, comparison, width, height):
    page, requests, errors = opened(browser, comparison.report, width, height)
    findings = page.locator("#findings").bounding_box()
    assert findings["y"] + findings["height"] <= height
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("#verdicts").evaluate("card => card.scrollWidth <= card.clientWidth")
    assert page.locator("#disagreements img").count() >= 6
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert MARKUP in page.inner_text("#verdicts") and page.title() != "1"
    assert [url for url in requests if not url.startswith("data:")] == [comparison.report.as_uri()]
    assert errors == []

    # Read the plotted points back off the plot's own tick labels.
    ticks = page.locator(".trade-off text[y='274']").all()[:2]
    (left, low), (right, high) = (
        (float(tick.get_attribute("x")), float(tick.text_content()[:-1]) / 100) for tick in ticks
    )
    for circle, result in zip(page.locator(".point circle").all(), comparison, strict=True):
        plotted = low + (float(circle.get_attribute("cx")) - left) / (right - left) * (high - low)
        assert plotted == pytest.approx(result.accuracy["background_invariance"].value, abs=0.002)
