"""Long columns of text and long lists in options are read in bulk, with the answers that single cells give."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import pca_cli
from pca_cli.errors import PcaError
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.cells.pandas_cells import PandasCells
from pca_cli.tables.checks.summary_rows import find_summary_labels
from pca_cli.tables.columns.profile import Profile
from pca_cli.tables.reshaping.selection import RowSelector
from tests.helpers import assert_close, correlated

MOMENTS = [datetime(2023, 12, 25) + timedelta(minutes=47 * i) for i in range(3000)]
MICROSECONDS = [(moment - datetime(1970, 1, 1)).total_seconds() * 1e6 for moment in MOMENTS]
IDS = [f"s{i}" for i in range(3000)]


def in_arrow(texts):
    pytest.importorskip("pyarrow")
    return PandasCells.of(pd.array(texts, dtype="string[pyarrow]"), PLAIN)


def in_a_list(texts):
    return TextCells([text or "" for text in texts], PLAIN)


@pytest.mark.parametrize("stored", [in_arrow, in_a_list])
@pytest.mark.parametrize(
    "form", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%d %b %Y %H:%M", "%d/%m/%Y %I:%M %p", "%B %d, %Y %I:%M:%S %p"]
)
def test_many_times_in_one_form(stored, form):
    cells = stored([moment.strftime(form) for moment in MOMENTS])
    assert cells.times["day first"].tolist() == MICROSECONDS
    assert cells.utc_offsets is None
    assert Profile.of(cells).counts.day_first == len(MOMENTS)


@pytest.mark.parametrize("stored", [in_arrow, in_a_list])
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%d %b %Y %H:%M:%S"])
@pytest.mark.parametrize(
    ("last", "expected"),
    [
        (None, np.nan),
        ("NA", np.nan),
        ("2023-02-30 00:00:00", np.inf),
        ("01 Jan 2023 00:00:60", np.inf),
        ("2 January 1970", 86_400e6),
        ("1970-01-01 02:00:00+01:00", 3600e6),
    ],
)
def test_one_odd_cell_after_many_times(stored, form, last, expected):
    cells = stored([*(moment.strftime(form) for moment in MOMENTS), last])
    np.testing.assert_array_equal(cells.times["day first"], [*MICROSECONDS, expected])
    assert (cells.utc_offsets is not None) == ("+" in str(last))


@pytest.mark.parametrize("stored", [in_arrow, in_a_list])
def test_a_total_is_found_among_many_ids(stored):
    cells = stored([*IDS, None, "Grand Total"])
    assert find_summary_labels(cells.take(slice(1000, None))) == {2001: "Grand Total"}
    assert find_summary_labels(cells.take(slice(3001))) == {}


def test_names_and_globs_in_one_list():
    items = ["a", "B ", "s1*", "s1?", "x[1]", "absent"]
    labels = TextCells(["a", "A", "b", "s1", "S12", "s2", "x[1]", "x1", " a"], PLAIN)
    matches, counts = RowSelector.of("rows", items, first_labels=["a", "A"]).match(labels)
    assert matches.tolist() == [True, False, True, True, True, False, True, True, True]
    assert dict(counts) == {"a": 2, "B": 1, "s1*": 2, "s1?": 1, "x[1]": 2, "absent": 0}


def test_a_long_list_in_a_condition():
    rows = correlated(3000, 3)
    frame = pd.DataFrame(rows, columns=list("abc")).assign(id=IDS)
    model = pca_cli.fit(frame, k=3, where=f"id in {tuple(IDS[::5])}")
    assert_close(model.explained_variance, np.linalg.eigvalsh(np.cov(rows[::5].T))[::-1])
    with pytest.raises(PcaError, match=r"no cell is .S7., but some are .s7."):
        pca_cli.fit(frame, where=f"id in {(*IDS[::5], 'S7')}")
