"""The page, read as text and used in a real browser."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import SAMPLES, WINE, assert_close, correlated, numbers, pca, records, save

HOSTILE = "</script><b id=x>bold<img src=x onerror=document.title='ran'>"


def report(*arguments):
    pca("report", *arguments, "-q", "-o", "r.html")
    return Path("r.html").read_text()


def embedded(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("no Chromium on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


def opened(browser, **options):
    tab = browser.new_page(**options)
    tab.troubles = []
    tab.on("pageerror", lambda error: tab.troubles.append(error))
    tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or tab.troubles.append(request.url))
    tab.goto(Path("r.html").resolve().as_uri())
    return tab


def test_the_page_tells_what_was_found_and_its_command_reproduces_it():
    page = report(WINE, "--scale", "--na=-999")
    for fact in (
        "3 components hold 66.5%",
        "PC1 (36.2%) rises with flavanoids",
        "cultivar goes with PC1",
        "Carried cultivar: text",
    ):
        assert fact in page
    assert str(SAMPLES) not in page
    shutil.copy(WINE, ".")
    pca(*shlex.split(re.search("<code>pca (.*)</code>", page)[1]))
    assert Path("report.html").read_text() == page


def test_new_rows_are_reported_against_a_model():
    pca("fit", SAMPLES / "process.csv", "--scale", "-k", 2, "-o", "m.json")
    page = report(SAMPLES / "tuesday.csv", "-m", "m.json")
    assert "8 of the 40 rows are flagged" in page
    assert re.search(r"<td>T040</td>.{0,150}<td>pressure 6\d%", page)


def test_the_page_holds_no_cell_that_it_does_not_show():
    matrix = np.round(correlated(50, 3), 5)
    page = report(save(matrix, name=[f"n{i}" for i in range(50)], note=[f"private {i}" for i in range(50)]), "-k", 2)
    assert "private" not in page
    assert not any(str(cell) in page for cell in matrix.flat if len(str(cell)) > 6)


def test_many_rows_are_thinned_with_their_outliers_kept():
    matrix = np.round(correlated(120_000, 4), 3)
    matrix[77_777] += 25 * np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)[2][-1]
    page = report(
        save(matrix, name=[f"row number {i} of a table with rather long labels" for i in range(120_000)]), "-k", 3
    )
    assert len(embedded(page)["labels"]) < 27_000
    assert (len(page) < 5e6, "row number 77777 of a table with rather long labels" in embedded(page)["labels"]) == (
        True,
        True,
    )


def test_points_can_be_named_found_switched_and_coloured(browser):
    names = [HOSTILE, *(f"s{i}" for i in range(1, 30))]
    options = (save(correlated(30, 4), name=names, side=["left", "right"] * 15), "-k", 3)
    report(*options)
    tab, scores = opened(browser), numbers(records(pca("project", *options).stdout), "PC1", "PC2", "PC3")
    points = tab.locator(".point")

    def heights():
        return np.array([points.nth(i).bounding_box()["y"] for i in range(30)])

    points.nth(7).hover()
    assert tab.inner_text("#tip").startswith("s7")
    points.first.focus()
    assert tab.inner_text("#tip").startswith(HOSTILE[:50])
    tab.keyboard.press("ArrowRight")
    assert tab.inner_text("#tip").startswith("s1")
    assert_close(np.corrcoef(heights(), scores[:, 1])[0, 1], -1, atol=1e-3)
    tab.select_option("#up", "2")
    assert_close(np.corrcoef(heights(), scores[:, 2])[0, 1], -1, atol=1e-3)
    tab.select_option("#colour", label="side")
    assert [points.nth(i).get_attribute("fill") == points.first.get_attribute("fill") for i in range(4)] == [
        True,
        False,
    ] * 2
    tab.fill("#search", "S2")
    assert [one.get_attribute("aria-label") for one in tab.locator(".found[aria-label]").all()] == ["s2"]
    assert (tab.troubles, tab.locator("#x").count(), tab.title()) == ([], 0, "PCA of data.csv")


@pytest.mark.parametrize("has_script", [True, False])
def test_it_fits_a_phone_and_prints_with_or_without_its_script(browser, has_script):
    report(SAMPLES / "genes.csv", "--transpose", "--transform", "vst", "--meta", SAMPLES / "samples.csv")
    tab = opened(browser, viewport={"width": 360, "height": 700}, java_script_enabled=has_script)
    assert (tab.is_visible("#explorer"), tab.is_visible("#still img")) == (has_script, not has_script)
    boxes = [one.bounding_box() for one in tab.locator("img, svg, pre, .scroll").all()]
    assert max(box["x"] + box["width"] for box in boxes if box) <= 360
    tab.emulate_media(media="print")
    assert (tab.is_visible("#explorer"), tab.is_visible("#still img"), tab.troubles) == (False, True, [])
