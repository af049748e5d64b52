"""The warning about segments of far rows says where they are, and offers a filter if a column orders the rows."""

import re

import numpy as np
import pandas as pd
import pytest

from pca_cli import fit
from pca_cli.passes.far_segments import warn_of_far_segments
from pca_cli.results.analysis import Analysis
from pca_cli.settings.options import FitPlan
from tests.helpers import warnings_in
from tests.passes.measurements import as_file, as_pipe, measurements

DAYS = list(pd.date_range("2024-03-01", periods=24).strftime("%Y-%m-%d"))
RISING = list(range(101, 125))


@pytest.fixture
def warning_for(caplog):
    def warn(table, *segments):
        warn_of_far_segments(segments or (range(3, 8),), table)
        (warning,) = warnings_in(caplog, "far from the other fitted rows")
        return warning

    return warn


def fitted_table(*frames, **options):
    paths = [as_file(frame, f"part{number}.csv") for number, frame in enumerate(frames)]
    return fit(*paths, k=1, columns="a,b,c,d", **options).analysis.fit.table


@pytest.mark.parametrize(
    ("other_columns", "condition"),
    [
        pytest.param({"run": RISING}, "run < 104 or run > 108", id="rising"),
        pytest.param({"run": RISING[::-1]}, "run < 117 or run > 121", id="falling"),
        pytest.param({"run": RISING, "day": DAYS}, "day < '2024-03-04' or day > '2024-03-08'", id="times come first"),
        pytest.param({"run": [*RISING[:-1], ""]}, None, id="a gap"),
        pytest.param({"run": [2**60 + 1000 * i for i in RISING]}, None, id="too long for a float"),
        pytest.param({"day": [f"01/02/{year}" for year in range(2001, 2025)]}, None, id="ambiguous dates"),
    ],
)
def test_the_filter_is_on_a_column_that_orders_the_rows(warning_for, other_columns, condition):
    warning = warning_for(fitted_table(measurements(**other_columns)))
    assert "5 rows in one segment" in warning
    assert "line 5 to line 9" in warning
    assert condition in warning if condition else "where" not in warning


def test_a_segment_may_run_on_into_the_next_file(warning_for):
    rows = measurements(run=RISING)
    warning = warning_for(fitted_table(rows[:12], rows[12:]), range(2), range(10, 15))
    assert "7 rows in 2 segments" in warning
    assert "part0.csv, line 12 to part1.csv, line 4 (run 111 to 115)" in warning


def test_a_column_that_rises_only_within_each_file_does_not_order_the_rows(warning_for):
    rows = measurements(run=[*RISING[:12], *RISING[5:17]])
    assert "where" not in warning_for(fitted_table(rows[:12], rows[12:]))


def test_the_lines_of_a_segment_allow_for_rows_that_a_robust_fit_left_out(warning_for):
    rows = measurements()
    rows.loc[0, "a"] += 100
    table = fitted_table(rows, robust=True)
    assert table.excluded_outliers.lines[0][1].tolist() == [2]
    assert "line 6 to line 10" in warning_for(table)


def test_rows_of_an_update_are_counted(warning_for):
    assert "added rows 4 to 8" in warning_for(None)


def test_rows_of_a_spent_pipe_are_counted(warning_for):
    with as_pipe(measurements()) as pipe:
        table = Analysis.fitted([pipe], FitPlan.from_options({"k": 1})).fit.table
    assert "fitted rows 4 to 8" in warning_for(table)


@pytest.mark.parametrize("missing", ["mean", "iterative"])
def test_a_start_up_is_found_in_a_wide_table_with_gaps(caplog, missing):
    random = np.random.default_rng(0)
    rows = random.normal(size=(150, 2)) @ random.normal(size=(2, 1200)) + 0.5 * random.normal(size=(150, 1200))
    rows[:25] += 4 * random.normal(size=(25, 1200))
    rows[random.random(rows.shape) < 0.05] = np.nan
    fit(rows, k=2, missing=missing).save("model.json")
    (warning,) = warnings_in(caplog, "far from the other fitted rows")
    assert re.search(r"row 1 to row 2[5-8]\b", warning)
