"""Which rows a fit drops, and which rows each step learns from."""

import numpy as np
import pytest

from pca_cli import PcaError, fit
from pca_cli.results.alarms import Alarms
from tests.helpers import assert_close, svd
from tests.passes.measurements import measurements


def test_a_row_of_weight_zero_is_not_counted_as_dropped(caplog):
    table = measurements(w=[0, 1, 1])
    table.loc[[0, 1, 2], "a"] = np.nan
    fit(table, k=1, row_weights="w", missing="drop")
    assert "Dropped 2 rows" in caplog.text


def test_the_first_row_of_a_series_is_not_counted_as_dropped(caplog):
    table = measurements(day=range(24))
    table.loc[10, "a"] = np.nan  # which spoils the changes to it and from it
    fit(table, k=1, diff="day", missing="drop")
    assert "Dropped 2 rows" in caplog.text


def test_missing_categories_are_counted_as_filled(caplog):
    fit(measurements(site=["x", "y", "x", "y", "x", ""]), k=1, categorical="site", missing="mean")
    assert "Imputed 4 missing values" in caplog.text


@pytest.mark.parametrize("options", [{}, {"robust": True}, {"transform": "snv"}])
def test_filling_is_offered_only_where_it_is_allowed(options):
    table = measurements()
    table.loc[3, "a"] = np.nan
    with pytest.raises(PcaError, match="missing") as error:
        fit(table, k=1, **options)
    assert ("mean" in str(error.value)) == (not options)


@pytest.mark.parametrize("missing", ["drop", "mean"])
def test_effects_are_learned_from_the_rows_that_are_fitted(missing):
    table = measurements(batch=["x", "y"])
    table.loc[3, "a"] = np.nan
    fitted = table.dropna() if missing == "drop" else table
    residuals = (fitted[list("abcd")] - fitted.groupby("batch").transform("mean")).fillna(0)
    model = fit(table, k=2, remove="batch", missing=missing)
    assert_close(model.explained_variance, svd(residuals.to_numpy())[0][:2])


def test_the_model_records_a_column_that_was_mostly_filled():
    table = measurements()
    table.loc[:12, "a"] = np.nan
    assert fit(table, k=1, missing="mean", accept="gaps").analysis.model.provenance.mostly_missing == ("a",)


def test_a_step_can_learn_from_rows_whose_only_gaps_are_in_a_column_that_top_discards():
    table = measurements(batch=["x", "y"], flat=[np.nan, 1e-3], level=[1e-3, np.nan])
    assert fit(table, k=1, top=2, remove="batch", missing="drop", accept="gaps").n_samples == 24


def test_the_limits_of_the_top_columns_are_those_of_a_table_of_just_those_columns():
    table = measurements(flat=[1e-3, 2e-3], level=[0.5, 0.6, 0.7])
    top, alone = (Alarms.of(fit(table, k=1, **choice).analysis, None) for choice in ({"top": 4}, {"columns": "a:d"}))
    assert_close(top.usual_limits, alone.usual_limits)
