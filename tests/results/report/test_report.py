"""The page, read as text."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import SAMPLES, WINE, correlated, factors, pca, save


def report(*arguments):
    pca("report", *arguments, "-q", "-o", "r.html")
    return Path("r.html").read_text()


def embedded(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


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
