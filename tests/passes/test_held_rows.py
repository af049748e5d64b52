"""Which rows count as left out of a fit, and how a robust fit names them."""

import numpy as np
import pandas as pd
import pytest

from pca_cli import fit
from pca_cli.results.alarms import Alarms
from pca_cli.tables.scan import as_list
from tests.helpers import warnings_in
from tests.passes.measurements import as_file


def with_outliers(count, **other_columns):
    """Forty rows close to a line. The first `count` lie far from it."""
    steps = np.arange(40)
    rows = np.linspace(-1, 1, 40)[steps * 7 % 40, None] + 0.05 * np.sin(np.outer(steps, [1, 2, 3]))
    rows[:count, 0] += 50 + steps[:count]
    return pd.DataFrame(other_columns | dict(zip("abc", rows.T, strict=True)))


def excluded(model):
    analysis = model.analysis
    masks = analysis.scan((), lambda block, rows: analysis.excluded_outliers.among(block), as_list).total
    return np.flatnonzero(np.concatenate(masks)).tolist()


@pytest.mark.parametrize(
    ("labels", "names"),
    [([f"R{i}" for i in range(40)], ": R0, R1."), (["north"] * 40, ": line 2, line 3.")],
    ids=["distinct labels", "repeated labels"],
)
def test_outliers_are_named_by_their_labels_if_those_differ(labels, names, caplog):
    model = fit(as_file(with_outliers(2, name=labels)), k=1, robust=True)
    assert f"left out 2 of 40 rows, which are judged as new rows{names}" in caplog.text
    assert model.analysis.model.provenance.excluded_outliers == 2
    assert not warnings_in(caplog, "two groups")


def test_an_outlier_among_several_files_belongs_to_its_own_file(caplog):
    rows = with_outliers(1)
    model = fit(as_file(rows[20:], "good.csv"), as_file(rows[:20], "bad.csv"), k=1, robust=True)
    assert "new rows: bad.csv, line 2." in caplog.text
    assert excluded(model) == [20]


def test_a_row_below_half_the_typical_weight_gets_the_limits_of_rows_outside_the_fit():
    weights = [4.9, 5.1, *[10] * 38]  # the weighted mean of the weights is 9.87
    model = fit(with_outliers(0, w=weights), k=1, row_weights="w")
    alarms = Alarms.of(model.analysis, None)
    (is_outside,) = model.analysis.scan((), lambda block, rows: alarms.is_outside_fit(block), as_list).total
    assert np.flatnonzero(is_outside).tolist() == [0]
    assert excluded(model) == []


def test_an_ordinary_model_records_neither_its_rows_nor_a_count_of_outliers():
    provenance = fit(with_outliers(0), k=1).analysis.model.provenance
    assert (provenance.summary, provenance.digests, provenance.excluded_outliers) == (None, (), None)
