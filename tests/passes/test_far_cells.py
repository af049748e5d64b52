"""The warning on cells that lie far from the rest of their column."""

from pathlib import Path

import numpy as np
import pytest

from pca_cli import fit
from pca_cli.passes import far_cells as search
from pca_cli.passes.far_cells import describe_far_cells
from tests.helpers import SAMPLES, analyse, pca, save, small_blocks, warnings_in

NAMES = ["a", "b", "c", "d"]


def measurements(rows=100):
    return np.random.default_rng(0).normal(100, 10, (rows, 4)).round()


def far_cells(*tables, **options):
    paths = [save(table, f"part{number}.csv", NAMES) for number, table in enumerate(tables)]
    found = analyse(*paths, **options).fit.far_cells
    return describe_far_cells(found) if found else ""


@pytest.mark.parametrize("value", [1030, -1030])
def test_a_far_cell_is_named_with_its_line_and_the_range_of_the_others(value):
    table = measurements()
    others = np.delete(table[:, 1], 7)
    table[7, 1] = value
    expected = f"which run from {others.min():g} to {others.max():g}: {value} (line 9). "
    assert far_cells(table).startswith(f"In 'b', 1 cell lies far from the others, {expected}")


def test_up_to_a_twentieth_of_a_column_can_be_far():
    table = measurements()
    table[:5, 0] *= 10
    assert "5 cells lie" in far_cells(table)
    table[5, 0] *= 10
    assert not far_cells(table)


@pytest.mark.parametrize(("rows", "is_named"), [(19, False), (20, True)])
def test_a_short_column_is_not_judged(rows, is_named):
    table = measurements(rows)
    table[3, 0] *= 100
    assert bool(far_cells(table)) == is_named


def test_cells_are_gathered_from_all_blocks():
    table = measurements(2000)
    table[[10, 1500], 2] = 1010, 990
    with small_blocks(8000):
        assert "1010 (line 12) and 990 (line 1502)" in far_cells(table)


@pytest.mark.parametrize("borders", [[], [100], [15], [10, 25], range(5, 115, 10)])
def test_the_split_into_files_does_not_matter(borders):
    table = measurements(115)
    table[[3, 9, 20, 105], 1] *= 10
    paths = [save(part, f"part{i}.csv", NAMES) for i, part in enumerate(np.split(table, borders))]
    (column,) = analyse(*paths).fit.far_cells.columns
    assert [cell.value for cell in column.cells] == table[[3, 9, 20, 105], 1].tolist()


@pytest.mark.parametrize("typos", [[], [3], [3, 9, 20]])
def test_a_short_file_is_judged_beside_a_long_one(typos):
    long, short = np.split(measurements(17_015), [17_000])
    long[typos, 1] = 1010
    short[5, 1] = 990
    said = far_cells(long, short)
    assert said.startswith(f"In 'b', {len(typos) + 1} cell")
    assert "990 (part1.csv, line 7)" in said


def test_a_value_that_is_usual_in_another_file_is_not_far():
    table = measurements()
    table[7, 1] = 1030
    assert "1030 (part1.csv, line 9)" in far_cells(measurements() + 1, table)
    assert not far_cells(measurements() * 10, table)


def test_robust_is_offered_only_where_it_can_be_added():
    table = measurements()
    table[7, 1] = 1030
    assert "robust" in far_cells(table)
    assert not far_cells(table, robust=True)
    table[2, 1] = np.nan
    assert far_cells(table, missing="mean").endswith(" typing errors.")
    assert "1030 (line 9)" in far_cells(table, missing="drop")


def test_values_are_judged_after_the_steps():
    table = measurements()
    table[7, 1] = 1e9
    assert far_cells(table, transform="log").startswith("In 'b' after natural log")


@pytest.mark.parametrize(
    "draw",
    [
        lambda random, shape: random.lognormal(0, 1.5, shape),
        lambda random, shape: random.standard_t(3, shape),
        lambda random, shape: random.negative_binomial(0.3, 0.1, shape),
        lambda random, shape: 1 + random.choice(5, shape, p=[0.02, 0.03, 0.1, 0.5, 0.35]),
        lambda random, shape: random.random(shape) < 0.04,
    ],
    ids=["skewed", "heavy tails", "counts", "ratings", "indicators"],
)
def test_ordinary_columns_get_no_warning(draw):
    random = np.random.default_rng(0)
    for rows in (25, 60, 200, 1000):
        assert not analyse(save(draw(random, (rows, 10)).astype(float), f"{rows}.csv"), k=1).fit.far_cells


@pytest.mark.parametrize("name", ["wine", "iris", "process", "questionnaire", "sediments", "spectra", "yields"])
def test_the_samples_get_no_warning(name):
    assert not analyse(SAMPLES / f"{name}.csv", k=1).fit.far_cells


def test_the_command_warns_once_and_the_report_opens_with_the_cell():
    table = measurements()
    table[7, 1] = 1030
    path = save(table, names=NAMES)
    assert pca("project", path, "--scale", "-k", 2, "--diagnostics").stderr.count("1030 (line 9)") == 1
    pca("report", path, "--scale", "-o", "page.html")
    opening = Path("page.html").read_text("utf-8").split("<h2>")[1]
    assert opening.startswith("What was found")
    assert "1030 (line 9)" in opening


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("value", "is_far"), [(1490, False), (1510, True)])
def test_a_far_cell_is_over_a_whole_range_away_from_the_cells_of_all_batches(value, is_far, sign, monkeypatch):
    monkeypatch.setattr(search, "MIN_BATCH_ROWS", 40)
    monkeypatch.setattr(search, "MIN_BATCH_CELLS", 160)
    low_batch, high_batch = (np.linspace(start, start + 10, 40)[:, None] + [0, 0, 0, 0] for start in (500, 990))
    low_batch[7, 1] = value  # far within its batch, but the whole table runs from 500 to 1000
    assert bool(far_cells(sign * low_batch, sign * high_batch, k=1)) == is_far


def test_a_wide_table_is_not_searched(monkeypatch):
    table = measurements()
    table[7, 1] = 1030
    monkeypatch.setattr(search, "MAX_COLUMNS_SEARCHED", 4)
    assert fit(table, k=1).analysis.fit.far_cells
    monkeypatch.setattr(search, "MAX_COLUMNS_SEARCHED", 3)
    assert not fit(table, k=1).analysis.fit.far_cells


def test_far_cells_in_many_columns_share_one_warning(caplog):
    table = measurements()
    table[[7, 8, 9, 10], [0, 1, 2, 3]] = 1030
    fit(table, k=1)
    (warning,) = warnings_in(caplog, "far from")
    assert warning.count("1030") == 3
    assert "also such cells in 'x4'" in warning
