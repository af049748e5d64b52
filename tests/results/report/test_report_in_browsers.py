"""The report as a reader uses it, in Chromium and in Firefox."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from selenium.webdriver import Keys

from pca_cli.core.statistics import thinning
from pca_cli.results.plots.canvas import REPORT_FIGURE_WIDTH
from pca_cli.results.report import explorer, findings
from tests.browsers import PROGRAMS, Browser, installed
from tests.helpers import SAMPLES, WINE, assert_close, correlated, factors, numbers, pca, records, save

HOSTILE = "</script><b id=x>bold<img src=x onerror=document.title='ran'>"
LARGE = 100_000
SITES = ("north", "south", "west")


@pytest.fixture(scope="module", params=PROGRAMS)
def running_browser(request):
    if not installed(request.param):
        assert not os.environ.get("CI"), f"CI must have {request.param} and its driver"
        pytest.skip(f"{request.param} or its driver is not on the PATH")
    with Browser(request.param) as browser:
        yield browser


@pytest.fixture
def browser(running_browser):
    running_browser.errors.clear()
    yield running_browser
    assert not running_browser.errors
    assert not running_browser.driver.execute_script("return performance.getEntriesByType('resource')")


# Each page is made once, for both browsers.


def report(folders, *arguments):
    path = folders.mktemp("page") / "report.html"
    pca("report", *arguments, "-q", "-o", path)
    return path


def table(folders, matrix, **columns):
    return save(matrix, folders.mktemp("table") / "data.csv", **columns)


@pytest.fixture(scope="module")
def wines(tmp_path_factory):
    return report(tmp_path_factory, WINE, "--scale")


@pytest.fixture(scope="module")
def rivers(tmp_path_factory):
    return report(tmp_path_factory, SAMPLES / "rivers.csv", "--by", "site,month", "--pivot", "parameter=value")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A page of 30 rows, and their scores."""
    names = [HOSTILE, *(f"s{i}" for i in range(1, 30))]
    data = table(tmp_path_factory, correlated(30, 4), name=names, side=["left", "right"] * 15)
    scores = numbers(records(pca("project", data, "-k", 3).stdout), "PC1", "PC2", "PC3")
    return report(tmp_path_factory, data, "-k", 3), scores


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    data = table(tmp_path_factory, correlated(90, 4), patient=range(700, 790), group=list("abcdefghi") * 10)
    scores = numbers(records(pca("project", data, "-k", 2).stdout), "PC1")
    return report(tmp_path_factory, data, "-k", 2, "--color", "group"), scores


@pytest.fixture(scope="module")
def long_names(tmp_path_factory):
    matrix = factors(60, 6)
    matrix[31, 2] += 30
    columns = [f"{'pressure_at_the_inlet_' * 3}{j}" for j in range(6)]
    labels = [f"{'north plant / line 3 / night shift / ' * 2}sample {i:03}" for i in range(60)]
    groups = [f"{'treated with the compound ' * 3}{'AB'[i % 2]}{' for a fortnight' * 3}" for i in range(60)]
    data = table(tmp_path_factory, matrix, names=columns, name=labels, arm=groups)
    return report(tmp_path_factory, data, "-k", 2, "--color", "arm")


def customers(folders, count):
    """Write a table, and return it with the sizes of its scores from a singular value decomposition."""
    matrix = np.round(correlated(count, 6), 3)
    data = table(folders, matrix, name=[f"C{i}" for i in range(count)], site=[SITES[i % 3] for i in range(count)])
    u, s, _ = np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)
    return data, np.abs(u * s)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    data, sizes = customers(tmp_path_factory, LARGE)
    return report(tmp_path_factory, data, "-k", 3, "--color", "site"), sizes


@pytest.fixture(scope="module")
def overfull(tmp_path_factory):
    """Two pages with lowered limits: one lacks the later scores of its undrawn rows, and one lacks those rows."""
    data, _ = customers(tmp_path_factory, 3000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(thinning, "MAX_DRAWN_POINTS", 600)
        patch.setattr(explorer, "REDUCED_AXIS_COUNTS", (2,))
        whole = re.search(r'id="data">(.*?)</script>', report(tmp_path_factory, data, "-k", 3).read_text())[1]
        patch.setattr(explorer, "MAX_DATA_BYTES", len(whole) - 1)
        without_scores = report(tmp_path_factory, data, "-k", 3)
        patch.setattr(findings, "MAX_SEARCHABLE_ROWS", 1000)
        return without_scores, report(tmp_path_factory, data, "-k", 3)


def undrawn(browser, candidates):
    drawn = set(browser.each(".point", "e.ariaLabel"))
    return next(i for i in candidates if f"C{i}" not in drawn)


def show_plot(browser):
    """Scroll by whole pixels, because Firefox's driver misplaces its taps by any fraction."""
    browser.each(".stage", "scrollTo(0, Math.floor(e.offsetTop))")


def test_any_row_of_a_large_page_is_found_with_its_group_and_marked_on_every_component(browser, large):
    page, sizes = large
    assert page.stat().st_size < 5e6
    browser.open(page)
    i = undrawn(browser, np.argsort(-sizes[:, 4]))
    site = SITES[i % 3]
    browser.search(f"C{i}")
    for pc in (3, 5):
        browser.choose("#up", f"PC{pc}")
        answer = re.match(rf"C{i}( \(flagged\))?; site: {site}; PC1 \S+; PC{pc} -?(\S+)\.$", browser.text("#outcome"))
        assert_close(float(answer[2]), sizes[i, pc - 1], atol=0.02 * sizes[:, pc - 1].mean())
        ((x, y),), (frame,) = browser.centres(".current"), browser.boxes(".stage rect")
        assert frame["left"] < x < frame["right"]
        assert frame["top"] < y < frame["bottom"]
    colours = dict(browser.each(".legend span", "[e.textContent, e.querySelector('svg *').getAttribute('fill')]"))
    assert browser.each(".match", "e.getAttribute('fill')") == [colours[site]]
    browser.search("9999")
    browser.press(Keys.ENTER)
    assert "Match 2 of 19" in browser.text("#outcome")


def test_a_page_says_what_it_has_no_room_for(browser, overfull):
    without_scores, without_rows = overfull
    browser.open(without_scores)
    name = f"C{undrawn(browser, range(1000, 3000))}"
    assert "no room" not in browser.search(name)
    browser.choose("#up", "PC3")
    assert browser.text("#outcome").endswith("It is not marked, because the report has no room for its PC3.")
    assert not browser.boxes(".current")
    browser.open(without_rows)
    count = len(browser.each(".point", "0"))
    expected = f"No drawn row has that name. The report has room for only {count:,} of the 3,000 rows."
    assert browser.search(name).startswith(expected)


def test_a_pivoted_row_is_found_by_its_keys(browser, rivers):
    browser.open(rivers)
    for typed, month in (("town 7", 7), ("Town, 1", 1), ("town 12", 12)):
        answer = browser.search(typed)
        assert re.search(rf"town\D+{month}\b", answer)
        assert "Enter" not in answer
    assert "Match 1 of 12" in browser.search("town")
    assert browser.search("town 13") == "No row in this report has that name."


@pytest.mark.parametrize("width", [390, 1280])
def test_the_answer_lies_between_the_search_box_and_the_plot(browser, wines, width):
    browser.open(wines, width)
    browser.search("17")
    box, answer, plot = browser.boxes("#search, #outcome, .stage")
    assert box["bottom"] <= answer["top"] < answer["bottom"] <= plot["top"]


def test_a_tap_on_the_centre_of_each_wine_picks_that_wine(browser, wines):
    browser.open(wines, width=390)
    show_plot(browser)
    picked = []
    for centre in browser.centres(".point"):
        browser.tap(centre)
        picked += browser.each("#tip:not([hidden])", "e.textContent.split('\\n')[0].replace(' (flagged)', '')")
    assert len(picked) == 178
    assert picked == browser.each(".point", "e.ariaLabel")
    (frame,) = browser.boxes(".stage rect")
    browser.tap((frame["left"] - 30, frame["top"] + 5))
    assert not browser.text("#tip")


def test_escape_closes_the_tooltip_of_the_mouse_and_of_the_keyboard(browser, small):
    browser.open(small[0])
    show_plot(browser)
    x, y = browser.centres(".point")[7]
    browser.hover((x, y))
    assert browser.text("#tip").startswith("s7")
    browser.press(Keys.ESCAPE)
    browser.hover((x + 1, y))
    assert not browser.text("#tip")
    browser.hover((1, 1))
    browser.element("#search").send_keys(Keys.TAB)
    assert browser.text("#tip").startswith(HOSTILE)
    browser.press(Keys.ESCAPE)
    assert not browser.text("#tip")
    browser.press(Keys.ARROW_RIGHT)
    assert browser.text("#tip").startswith("s1")


def test_points_can_be_switched_coloured_and_found(browser, small):
    page, scores = small
    browser.open(page)
    for pc in (2, 3):
        browser.choose("#up", f"PC{pc}")
        heights = [y for _, y in browser.centres(".point")]
        assert_close(np.corrcoef(heights, scores[:, pc - 1])[0, 1], -1, atol=1e-3)
    browser.choose("#colour", "side")
    fills = browser.each(".point", "e.getAttribute('fill')")
    assert [fill == fills[0] for fill in fills] == [True, False] * 15
    browser.search("S2")
    assert browser.each(".found", "e.ariaLabel") == ["s2"]
    assert (browser.boxes("#x"), browser.driver.title) == ([], "PCA of data.csv")


def test_groups_digits_and_controls_are_true(browser, patients):
    page, scores = patients
    browser.open(page)
    assert len(set(browser.each(".legend svg", "e.innerHTML"))) >= 9
    assert re.match(rf"patient 705.*; group: f; PC1 {scores[5, 0]:.2f};", browser.search("705"))
    browser.choose("#up", "PC4")
    browser.driver.get("about:blank")
    browser.driver.back()
    browser.wait_for(".point")
    assert browser.each("#up option:checked", "e.text")[0] in browser.each(".stage text", "e.textContent")


@pytest.mark.parametrize("width", [390, 1280])
def test_long_names_stay_distinct_and_in_sight_and_charts_stay_legible(browser, long_names, width):
    browser.open(long_names, width)
    assert "sample 031" in browser.search("sample 031")
    assert len(set(browser.each(".legend span", "e.textContent")[:2])) == 2
    assert max(box["right"] for box in browser.boxes("td, #outcome, .legend span")) <= width
    points_wide = 72 * REPORT_FIGURE_WIDTH
    assert browser.boxes("#outliers img")[0]["width"] / points_wide * 9 > 10  # pixels, for 9-point text


def test_the_printed_plot_has_the_chosen_axes_and_colours(browser, small):
    browser.open(small[0])
    browser.choose("#across", "Row")
    browser.choose("#up", "PC4")
    browser.choose("#colour", "side")
    text = " ".join(" ".join(page.extract_text() for page in browser.printed().pages).split())
    assert re.search(r"Row\s*PC4 \([\d.]+%, not kept\)", text)
    assert re.search(r"side\s*left\s*right", text)
    assert "Find a row" not in text


@pytest.mark.parametrize("has_script", [True, False])
def test_it_fits_a_phone_with_or_without_its_script(browser, wines, has_script):
    page = wines.read_text()
    Path("r.html").write_text(page if has_script else page.replace("script-src 'unsafe-inline'", "script-src 'none'"))
    browser.open("r.html", width=360, wait_for=".point" if has_script else "#still img")
    shown = [browser.element(selector).is_displayed() for selector in ("#explorer", "#still img")]
    assert shown == [has_script, not has_script]
    assert max(box["right"] for box in browser.boxes("img, svg, pre, .scroll")) <= 360
    if not has_script:
        browser.errors.clear()  # Firefox reports the blocked script


def test_a_flat_plot_is_stretched_and_says_so(browser, tmp_path_factory):
    browser.driver.get(report(tmp_path_factory, WINE).as_uri())
    heights = browser.driver.execute_script(
        "return [...document.querySelectorAll('.point')].map((point) => point.getBoundingClientRect().top)"
    )
    assert np.ptp(heights) > 250
    assert "The short axis is stretched" in browser.driver.execute_script("return document.body.innerText")
