"""The table of loadings as a journal prints it."""

import numpy as np
import pytest

from pca_cli import fit
from pca_cli.results.tables.paper import paper
from pca_cli.settings.tables import TableSettings
from tests.helpers import assert_close
from tests.passes.measurements import measurements


def table(data=None, cut=None, max_variables=1000, **options):
    model = fit(measurements() if data is None else data, **{"k": 2, **options})
    return paper(model.analysis, TableSettings(show="paper", cut=cut), max_variables)


def test_loadings_are_correlations_and_the_footer_has_percentages():
    rows = {name: values for name, *values in table().rows}
    variances, directions = np.linalg.eigh(measurements().cov())
    correlations = np.corrcoef(measurements()["a"], (measurements() @ directions[:, [3, 2]]).T)[0, 1:]
    assert_close(np.abs(rows["a"]), [*np.abs(correlations), correlations @ correlations])
    percentages = 100 * variances[[3, 2]] / variances.sum()
    assert_close(rows["% of variance"][:2], percentages)
    assert_close(rows["Cumulative %"][:2], percentages.cumsum())


def test_small_loadings_are_blank_and_large_ones_bold_but_nothing_else_is():
    result = table(cut=0.3, scale=True)
    loadings = np.abs([row[1:3] for row in result.rows[:4]])
    shown = np.array(result.display.rows)
    assert ((shown[:4, 1:3] == "") == (loadings < 0.3)).all()
    assert (shown[:, 3] == "").tolist() == [False] * 4 + [True] * 3
    assert result.display.bold == {(i, j + 1) for i, j in np.argwhere(loadings.round(2) >= 0.4)}
    assert "±0.3" in result.display.note


@pytest.mark.parametrize(
    ("rotate", "k", "first", "rows"),
    [
        (None, 2, "Variance (eigenvalue)", 3),
        ("varimax", 2, "Variance (sum of squared loadings)", 3),
        ("promax", 2, "Variance", 5),
        ("promax", 1, "Variance (eigenvalue)", 3),
    ],
)
def test_the_footer_suits_the_rotation(rotate, k, first, rows):
    result = table(rotate=rotate, k=k)
    footer = result.rows[result.display.footer_start :]
    assert (footer[0][0], len(footer)) == (first, rows)
    assert ("rotation" in result.display.note) == bool(rotate and k > 1)
    assert ("cannot be rotated" in result.display.note) == (k == 1)


def test_the_note_of_a_plain_fit_has_only_the_method():
    assert table(scale=True).display.note == (
        "Note. n = 24. Principal component analysis of the correlation matrix. h² is the communality."
    )


def test_the_note_says_what_else_was_done():
    note = table(measurements(w=[1, 2]), row_weights="w", transform="log", max_variables=3).display.note
    for fact in ("covariance matrix (natural log", "weighted by w", "divided by its variable's", "3 heaviest of 4"):
        assert fact in note


def test_the_note_counts_the_rows_that_a_robust_fit_left_out():
    rows = measurements()
    rows.loc[0, "a"] += 100
    assert "left out 1 row." in table(rows, k=1, robust=True).display.note
