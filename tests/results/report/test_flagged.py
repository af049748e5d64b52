"""The evidence that the report gathers from the rows: outliers, a dominant row, and the allowance for drift."""

from types import SimpleNamespace

import numpy as np
import pytest

from pca_cli.results.report import findings as findings_module
from pca_cli.results.report import flagged as flagged_module
from pca_cli.results.report.chance import count_above_chance, independent_rows
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.flagged import CONSTANT_IN_FIT, Cause
from pca_cli.settings.plots import PlotSettings
from tests.helpers import assert_close, save, small_blocks
from tests.results.report.pages import analysis_of, findings_of, frame, on_new_rows, uncorrelated

# With k = 2, v0 and v1 are the components, v2 and v3 are the residuals, and v4 is constant.
MATRIX = np.column_stack([uncorrelated(60, 4) * [10, 5, 1, 1], np.zeros(60)])


@pytest.fixture(scope="module")
def fit():
    return analysis_of(frame(MATRIX), k=2)


def file_with(name, cells):
    """Write 20 average rows, apart from the cells that are given as {(row, column): value}."""
    matrix = np.zeros((20, 5))
    for cell, value in cells.items():
        matrix[cell] = value
    return save(matrix, name)


def test_flagged_rows_are_ranked_and_counted_by_cause_through_all_the_files(fit):
    first = file_with("a.csv", {(1, 2): 20, (2, 0): -60, (3, 2): 30})
    second = file_with("b.csv", {(4, 2): 25, (5, 4): 1})
    flagged = findings_of(on_new_rows(fit, first, second)).flagged
    assert [outlier.row.number for outlier in flagged.worst] == [26, 4, 25, 2, 3]
    assert_close(flagged.worst[-1].distances, [36, 0], atol=1e-6)
    assert {cause: (count.rows, count.furthest.number) for cause, count in flagged.by_cause.items()} == {
        Cause("v2", "high", "Q"): (3, 4),
        Cause("v0", "low", "T²"): (1, 3),
        Cause("v4", "high", CONSTANT_IN_FIT): (1, 26),
    }
    assert [flagged.extreme_row(file).row.number for file in (0, 1)] == [4, 26]


def test_each_file_keeps_its_worst_row_even_if_the_list_is_full(fit, monkeypatch):
    monkeypatch.setattr(flagged_module, "MAX_LISTED_ROWS", 2)
    files = [
        file_with("a.csv", {(0, 2): 30, (10, 2): 40, (19, 2): 35}),
        file_with("b.csv", {(0, 2): 20}),
        file_with("c.csv", {(0, 2): 50, (1, 2): 60}),
    ]
    with small_blocks(150):
        flagged = findings_of(on_new_rows(fit, *files)).flagged
    assert [outlier.row.number for outlier in flagged.worst] == [42, 41]
    assert [flagged.extreme_row(file).row.number for file in range(3)] == [11, 21, 42]


def test_a_row_is_extreme_only_beyond_a_limit_that_allows_for_all_the_rows_of_its_file(fit):
    # For new rows, the limit of T² is about 10 at α = 0.01, and about 20 at α = 0.01 / (2 × 20).
    files = [file_with("a.csv", {}), file_with("b.csv", {(0, 0): 42}), file_with("c.csv", {(0, 0): 50})]
    flagged = findings_of(on_new_rows(fit, *files)).flagged
    assert [verdict.flagged for verdict in flagged.verdicts.files] == [0, 1, 1]
    assert [flagged.extreme_row(file) is not None for file in range(3)] == [False, False, True]


@pytest.mark.parametrize(("rows", "value", "is_dominant"), [(20, 6, True), (20, 4, False), (9, 50, False)])
def test_a_row_dominates_with_over_half_of_pc1_among_ten_or_more(rows, value, is_dominant):
    matrix = uncorrelated(rows, 2) * [1, 0.001]
    matrix[-1, 0] = value
    with small_blocks(300):
        dominant = findings_of(analysis_of(save(matrix), k=1)).dominant_row
    squares = (matrix[:, 0] - matrix[:, 0].mean()) ** 2
    expected = (rows, pytest.approx(squares[-1] / squares.sum())) if is_dominant else None
    assert (dominant and (dominant[0].number, dominant[1])) == expected


def test_a_row_dominates_in_proportion_to_its_weight():
    matrix = uncorrelated(20, 2) * [1, 0.001]
    matrix[0, 0] = 6
    weights = np.array([3.0] + [1] * 19)
    _, share = findings_of(analysis_of(frame(matrix, w=weights), k=1, row_weights="w")).dominant_row
    squares = weights * (matrix[:, 0] - np.average(matrix[:, 0], weights=weights)) ** 2
    assert share == pytest.approx(squares[0] / squares.sum())


def test_a_heavy_row_near_the_centre_does_not_dominate():
    matrix = uncorrelated(200, 2) * [1, 0.001]
    matrix[0, 0] = 0.5
    weights = np.array([30.0] + [1] * 199)
    squares = weights * (matrix[:, 0] - np.average(matrix[:, 0], weights=weights)) ** 2
    assert squares.max() < squares.sum() / 10
    assert findings_of(analysis_of(frame(matrix, w=weights), k=1, row_weights="w")).dominant_row is None


def test_too_many_rows_are_not_kept_for_searching(fit, monkeypatch):
    monkeypatch.setattr(findings_module, "MAX_SEARCHABLE_ROWS", 59)
    assert findings_of(fit).all_rows is None


@pytest.mark.parametrize(
    ("kept_share", "of_scores", "of_residuals", "r"),
    [(0.75, 0.9, 0.5, 0.8), (0.75, 0.1, 0.5, 0.5), (0.75, 0.9, 0, None), (1, 0.9, 0, 0.9), (1, 0, 0, None)],
)
def test_drifting_residuals_lower_the_number_of_independent_rows(kept_share, of_scores, of_residuals, r):
    fit = SimpleNamespace(residual_variance=1 - kept_share, shares=np.array([kept_share]), effective_rows=200)
    adjustments = SimpleNamespace(score_correlation=of_scores, residual_correlation=of_residuals)
    analysis = SimpleNamespace(
        model=SimpleNamespace(decomposition=fit),
        has_new_rows=False,
        monitoring=lambda for_new_rows: SimpleNamespace(adjustments=adjustments),
    )
    assert independent_rows(analysis) == (r and pytest.approx(200 * (1 - r**2) / (1 + r**2)))


@pytest.mark.parametrize("options", [{"k": 2}, {"k": 2, "scale": True}, {"k": "auto"}])
def test_chance_is_judged_on_the_correlations_and_with_the_number_of_independent_rows(options):
    # All six columns have a correlation of 0.3, which 60 rows show and 8 do not.
    unit = uncorrelated(60, 7)
    analysis = analysis_of(frame((0.3**0.5 * unit[:, :1] + 0.7**0.5 * unit[:, 1:]) * [90, 50, 1, 1, 1, 1]), **options)
    assert count_above_chance(analysis, None) == 1
    assert count_above_chance(analysis, 8) == 0


def test_a_label_that_recurs_is_followed_by_the_number_of_its_row():
    names = ["twin", "twin", *(f"s{i}" for i in range(58))]
    points = findings_of(analysis_of(frame(MATRIX, name=names), k=2)).points
    assert points.row_names()[:3] == ["twin (row 1)", "twin (row 2)", "s0"]


def test_the_plot_offers_no_more_components_than_it_has_room_for(fit, monkeypatch):
    monkeypatch.setattr(findings_module, "MAX_AXES", 1)
    assert [axis.name for axis in Findings.of(fit, PlotSettings("control"), min_axes=1).axes] == ["PC1"]
