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

from pca_cli.results.plots.canvas import PAGE_WIDTH
from tests.helpers import SAMPLES, WINE, assert_close, correlated, factors, numbers, pca, records, save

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
        "cultivar separates the groups along PC1: Barolo is highest and Barbera lowest",
        "kept to describe the rows: cultivar",
    ):
        assert fact in page
    assert str(SAMPLES) not in page
    shutil.copy(WINE, ".")
    pca(*shlex.split(re.search("<code>pca (.*)</code>", page)[1]))
    assert Path("report.html").read_text() == page


def test_new_rows_are_reported_against_a_model():
    pca("fit", SAMPLES / "process.csv", "--scale", "-k", 2, "-o", "m.json")
    page = report(SAMPLES / "tuesday.csv", "-m", "m.json")
    assert "8 of the 40 rows are flagged as outliers. That is more than chance explains" in page
    assert re.search(r">T040</td>.{0,250}>pressure 6\d%", page)


def test_chance_is_no_finding():
    pages = (report(save(factors(8, 40, seed), dice=list("abcdabcd"))) for seed in range(3))
    assert all("dice separates" not in page and embedded(page)["colouring"] is None for page in pages)


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        (0, "no further out, than chance explains"),
        (1e6, "row 8 (line 9), is further out than"),
        (np.nan, "1 of 200 rows could not"),
    ],
)
def test_the_verdict_tells_chance_from_a_fault(fault, verdict):
    matrix = factors(500, 8)
    pca("fit", save(matrix[:300]), "-k", 3, "--missing", "drop", "-o", "m.json")
    matrix[307, 2] += fault
    assert verdict in report(save(matrix[300:]), "-m", "m.json")


def test_a_second_fault_is_not_hidden_and_files_are_told_apart():
    matrix = factors(500, 12)
    pca("fit", save(matrix[:300]), "-k", 3, "-o", "m.json")
    matrix[300:360, 2] += 50
    matrix[490:, 7] -= 4
    for folder, rows in (("a", matrix[300:400]), ("b", matrix[400:])):
        Path(folder).mkdir()
        save(rows, f"{folder}/data.csv")
    page = report("a/data.csv", "b/data.csv", "-m", "m.json")
    assert re.search(r">v7</td>[^\n]*>low<[^\n]*>row (19\d|200) \(b/data.csv, line \d+\)<", page)
    assert "pca report a/data.csv b/data.csv" in page


def test_a_blank_date_stops_nothing():
    days = ["" if day == 9 else f"2024-01-{day:02}" for day in range(1, 31)]
    assert "Not drawn, for a missing day: 1 row" in report(save(factors(30, 6), day=days), "--x", "day")


def test_the_page_holds_no_cell_that_it_does_not_show():
    matrix = np.round(correlated(50, 3), 5)
    page = report(save(matrix, name=[f"n{i}" for i in range(50)], note=[f"private {i}" for i in range(50)]), "-k", 2)
    assert "private" not in page
    assert not any(str(cell) in page for cell in matrix.flat if len(str(cell)) > 6)


def test_any_of_many_rows_can_be_found(browser):
    page = report(save(np.round(correlated(100_000, 4), 3), name=[f"C{i}" for i in range(100_000)]), "-k", 3)
    tab = opened(browser)
    tab.fill("#search", "C4242")
    assert tab.inner_text("#outcome").startswith("C4242")
    tab.fill("#search", "9999")
    tab.press("#search", "Enter")
    assert "Match 2 of 19" in tab.inner_text("#outcome")
    assert len(page) < 5e6


def test_groups_digits_and_controls_are_true(browser):
    options = (save(correlated(90, 4), patient=range(700, 790), group=list("abcdefghi") * 10), "-k", 2)
    report(*options, "--color", "group")
    tab = opened(browser)
    assert len({mark.inner_html() for mark in tab.locator(".legend svg").all()}) >= 9
    tab.fill("#search", "705")
    score = numbers(records(pca("project", *options).stdout), "PC1")[5, 0]
    assert re.match(rf"patient 705.*; group: f; PC1 {score:.2f};", tab.inner_text("#outcome"))
    tab.select_option("#up", "3")
    tab.goto("about:blank")
    tab.go_back()
    assert tab.locator("#up option:checked").inner_text() in tab.locator(".stage > svg").text_content()


@pytest.mark.parametrize("width", [390, 1280])
def test_long_names_push_nothing_out_of_sight_and_charts_stay_legible(browser, width):
    matrix = factors(60, 6)
    matrix[31, 2] += 30
    labels = [f"{'north plant / line 3 / night shift / ' * 2}sample {i:03}" for i in range(60)]
    report(save(matrix, names=[f"{'pressure_at_the_inlet_' * 3}{j}" for j in range(6)], name=labels), "-k", 2)
    tab = opened(browser, viewport={"width": width, "height": 800})
    tab.fill("#search", "sample 031")
    assert "sample 031" in tab.inner_text("#outcome")
    assert (
        tab.evaluate("Math.max(...[...document.querySelectorAll('td')].map(td => td.getBoundingClientRect().right))")
        <= width
    )
    points_wide = 72 * PAGE_WIDTH
    assert tab.locator("#outliers img").bounding_box()["width"] / points_wide * 9 > 10  # pixels, for 9-point text


def test_points_can_be_named_found_switched_and_coloured(browser):
    names = [HOSTILE, *(f"s{i}" for i in range(1, 30))]
    options = (save(correlated(30, 4), name=names, side=["left", "right"] * 15), "-k", 3)
    report(*options)
    tab, scores = opened(browser), numbers(records(pca("project", *options).stdout), "PC1", "PC2", "PC3")
    points = tab.locator(".point")
    points.first.wait_for()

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
