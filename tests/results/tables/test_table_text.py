"""What people are shown of each table."""

import numpy as np
import pytest

from pca_cli import fit
from pca_cli.results.tables import of_components, of_variables
from pca_cli.results.tables.registry import result_tables
from pca_cli.settings.tables import TableSettings
from tests.helpers import assert_close, svd
from tests.passes.measurements import measurements

DAYS = [f"2024-01-{day:02}" for day in range(1, 25)]
VARIANCES, DIRECTIONS = svd(measurements().to_numpy())


@pytest.fixture(scope="module")
def analysis():
    return fit(measurements(site=["x", "y"], day=DAYS), k=2).analysis


def display(analysis, show, **settings):
    return result_tables(analysis, TableSettings(show=show, **settings))[show].display


def test_bars_are_relative_to_the_first_component(analysis):
    assert_close(display(analysis, "variance").bars, VARIANCES[:2] / VARIANCES[0])


def test_a_component_is_marked_keep_if_it_beats_the_broken_stick():
    # The shares are 16, 4 and 1 in 21, and the pieces of a stick broken in three are 11, 5 and 2 in 18.
    analysis = fit(np.vstack([np.diag([4, 2, 1]), -np.diag([4, 2, 1])])).analysis
    assert [row[4] for row in display(analysis, "variance").rows] == ["keep", "", ""]


@pytest.mark.parametrize(("n", "count"), [(2, 2), (None, 3)])
def test_top_lists_the_heaviest_columns_first(analysis, n, count, monkeypatch):
    monkeypatch.setattr(of_components, "DEFAULT_TOP_COUNT", 3)
    expected = ["abcd"[j] for direction in DIRECTIONS[:2] for j in np.argsort(-np.abs(direction))[:count]]
    assert [row[2] for row in display(analysis, "top", n=n).rows] == expected


@pytest.mark.parametrize(("show", "decimals"), [("weights", 4), ("cos2", 3), ("contributions", 2)])
def test_each_table_has_its_own_number_of_decimals(analysis, show, decimals):
    assert len(display(analysis, show).rows[0][1].partition(".")[2]) == decimals


def test_cut_blanks_the_small_values_and_says_so(analysis):
    shown = display(analysis, "weights", cut=0.4)
    assert ((np.array(shown.rows)[:, 1:] == "") == (np.abs(DIRECTIONS[:2].T) < 0.4)).all()
    assert "±0.4" in shown.note
    assert not display(analysis, "weights").note


def test_a_long_table_says_how_many_rows_it_shows(analysis, monkeypatch):
    monkeypatch.setattr(of_variables, "MAX_SHOWN_ROWS", 3)
    assert "3 heaviest of 4" in display(analysis, "weights").note


def test_the_overall_kmo_comes_first(analysis):
    assert [row[0] for row in display(analysis, "adequacy").rows] == ["(all)", *"abcd"]


@pytest.mark.parametrize(("digits", "decimals"), [(None, 3), (5, 5)])
def test_a_trend_has_a_note_in_place_of_its_p_values(analysis, digits, decimals):
    shown = display(analysis, "tests", digits=digits)
    assert [len(row[4].partition(".")[2]) for row in shown.rows] == [decimals, decimals, 0, 0]
    assert "A link with time (day)" in shown.note
