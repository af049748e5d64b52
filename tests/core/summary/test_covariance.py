"""Dense, folded and sparse rows all give the covariance that NumPy gives."""

from unittest.mock import Mock

import numpy as np
import pytest
from scipy import sparse

from pca_cli.core.summary import dense
from pca_cli.core.summary.covariance import max_components, most_variable
from pca_cli.core.summary.dense import ScatterRoot
from pca_cli.core.summary.sparse import SparseCovariance, sparse_moments
from pca_cli.core.summary.summary import Summary
from tests.core.examples import covariance_of, peak_memory, with_constant_column, with_variances
from tests.helpers import assert_close, correlated, svd

# Counts with many zeros, then a column that is far from zero, and a constant one.
COUNTS = np.random.default_rng(0).poisson([0.3, 1, 2, 0.5, 1, 3], (30, 6)) * 1.0
ROWS = with_constant_column(COUNTS + np.array([0, 0, 0, 0, 0, 1e6]))


def held(rows):
    return Summary.of_pieces(np.array_split(rows, 3), map).covariance()


def folded(rows):
    return Summary.of(rows).folded().covariance()


def as_sparse(rows):
    return SparseCovariance.of([sparse.csr_array(piece) for piece in np.array_split(rows, 3)], map)


def of_shape(height, width, n_blocks=1, mapper=map):
    """A covariance of ones, which take no memory."""
    blocks = np.array_split(np.broadcast_to(1.0, (height, width)), n_blocks)
    return ScatterRoot(height + 1, height + 1, height, np.zeros(width), blocks, mapper)


def assert_describes(covariance, rows):
    assert_close(covariance.mean, rows.mean(axis=0))
    assert_close(covariance.variances, rows.var(axis=0, ddof=1), atol=1e-20)
    assert_close(covariance.times(np.eye(rows.shape[1])), np.cov(rows.T), atol=1e-12)


def residuals(covariance, rows, k):
    """The trace and the norm of what the first k components leave."""
    variances, directions = svd(rows)
    trace = covariance.residual_variance(directions[:k].T, variances[:k])
    return trace, covariance.residual_norm(directions[:k].T, variances[:k], trace)


every_storage = pytest.mark.parametrize("stored", [held, folded, as_sparse])


@every_storage
def test_columns_can_be_scaled_and_selected(stored):
    scale = np.arange(2.0, 9.0)
    columns = np.array([0, 2, 5])
    assert_describes(stored(ROWS), ROWS)
    assert_describes(stored(ROWS).divided_by(scale), ROWS / scale)
    assert_describes(stored(ROWS).divided_by(scale).of_columns(columns), (ROWS / scale)[:, columns])


@every_storage
def test_another_count_changes_nothing_else(stored):
    covariance = stored(ROWS).with_count(12.5)
    assert (covariance.count, covariance.n_samples) == (12.5, 30)
    assert_describes(covariance, ROWS)


def test_the_same_count_keeps_what_has_been_computed():
    covariance = held(ROWS)
    assert covariance.with_count(30).variances is covariance.variances


@every_storage
@pytest.mark.parametrize(("rows", "expected"), [(5, 4), (30, 6)])
def test_the_rank_is_limited_by_the_rows_and_by_the_columns_that_vary(stored, rows, expected):
    assert max_components(stored(with_constant_column(correlated(rows, 6)))) == expected


def test_the_most_variable_columns_keep_their_order_and_the_first_wins_a_tie():
    assert most_variable(np.array([2.0, 1, 2, 9]), 2).tolist() == [0, 3]


def test_held_rows_can_be_taken_back_centred():
    positions = np.array([[29, 0], [10, 9]])
    assert_close(held(ROWS).held_rows.take(positions), (ROWS - ROWS.mean(axis=0))[positions], atol=1e-9)


def test_sparse_rows_can_be_taken_back_scaled():
    positions = np.array([[29, 0], [10, 9]])
    assert_close(as_sparse(ROWS).divided_by(np.full(7, 4.0)).rows(positions), ROWS[positions] / 4)


def test_sparse_columns_with_many_zeros_are_never_made_dense(monkeypatch):
    monkeypatch.setattr(sparse.csr_array, "toarray", Mock(side_effect=AssertionError))
    moments = sparse_moments(sparse.csr_array(COUNTS[:, :2]))
    assert_close(moments.mean, COUNTS[:, :2].mean(axis=0))
    assert_close(moments.variances, COUNTS[:, :2].var(axis=0, ddof=1))


@pytest.mark.parametrize("level", [1e-6, 1e6])
@pytest.mark.parametrize(("relative_spread", "varies"), [(2e-15, False), (1e-12, True)])
def test_a_sparse_column_that_varies_by_rounding_error_is_constant(level, relative_spread, varies):
    column = level * (1 + relative_spread * np.random.default_rng(0).normal(size=(100, 1)))
    assert (as_sparse(column).variances[0] > 0) == varies


@pytest.mark.parametrize("units", [1e-8, 1e8])
def test_the_residual_of_sparse_rows_has_an_exact_trace_and_an_estimated_norm(units):
    rows = correlated(60, 20) * units
    left_out = svd(rows)[0][2:]
    trace, norm = residuals(as_sparse(rows), rows, k=2)
    assert_close(trace, left_out.sum())
    assert_close(norm, np.linalg.norm(left_out), rtol=0.1)


def test_a_sparse_residual_that_is_lost_in_rounding_error_is_zero():
    rows = with_variances([1, 1e-14])
    variances, directions = svd(rows)
    assert as_sparse(rows).residual_variance(directions[:1].T, variances[:1]) == 0


@pytest.fixture
def small_tables_count_as_large(monkeypatch):
    monkeypatch.setattr(dense, "MIN_CELLS_FOR_THREADS", 0)


def wide_rows(variances):
    directions = np.linalg.qr(np.random.default_rng(1).normal(size=(40, len(variances))))[0]
    return with_variances(variances, rows=10) @ directions.T


@pytest.mark.usefixtures("small_tables_count_as_large")
@pytest.mark.parametrize("units", [1e-20, 1e20])
@pytest.mark.parametrize("faintness", [0.1, 2e-5, 1e-12])
def test_a_faint_residual_of_wide_rows_keeps_its_digits(units, faintness):
    left_out = units * faintness * np.array([3.0, 2, 1, 1])
    rows = wide_rows([units, *left_out])
    assert covariance_of(rows).is_wide
    assert_close(residuals(covariance_of(rows), rows, k=1), (left_out.sum(), np.linalg.norm(left_out)))


@pytest.mark.usefixtures("small_tables_count_as_large")
@pytest.mark.parametrize("units", [1e-6, 1e6])
def test_a_clear_residual_of_wide_rows_needs_no_pass_over_them(monkeypatch, units):
    monkeypatch.setattr(dense, "project_off", Mock(side_effect=AssertionError))
    rows = wide_rows(units * np.array([9.0, 4, 3]))
    assert_close(residuals(covariance_of(rows), rows, k=1), (7 * units, 5 * units))


@pytest.mark.usefixtures("small_tables_count_as_large")
@pytest.mark.filterwarnings("error")
def test_a_residual_beside_a_huge_column_does_not_overflow():
    rows = np.hstack([with_variances([1, 1, 1], rows=10) * [1e100, 2, 1], np.zeros((10, 37))])
    assert_close(covariance_of(rows).residual_norm(np.eye(40, 1), np.array([1e200]), trace=5), np.hypot(4, 1))


@pytest.mark.parametrize("shape", [(4, 1000), (1000, 4)])
def test_the_residual_norm_works_on_the_short_side(shape):
    covariance = covariance_of(np.random.default_rng(0).normal(size=shape))
    _, peak = peak_memory(lambda: covariance.residual_norm(np.eye(shape[1], 1), np.ones(1), trace=1.0))
    assert peak < 10 * 8 * 4000  # a few copies of the rows


@pytest.mark.parametrize(
    ("height", "width", "is_wide", "has_quick_norm"),
    [
        (10, 100, False, True),  # too small to gain from XXᵀ
        (500, 900, False, True),
        (500, 1000, True, True),
        (3000, 100_000, True, True),
        (20_000, 100_000, False, False),  # XXᵀ would be too large
        (3000, 3000, False, False),
    ],
)
def test_the_shape_decides_what_is_worth_computing(height, width, is_wide, has_quick_norm):
    covariance = of_shape(height, width)
    assert (covariance.is_wide, covariance.has_quick_norm) == (is_wide, has_quick_norm)


@pytest.mark.parametrize(("height", "n_blocks", "expected"), [(1000, 4, True), (1000, 1, False), (8, 4, False)])
def test_threads_are_used_only_for_a_large_table_in_several_blocks(height, n_blocks, expected):
    threads = Mock(wraps=map)
    assert_close(of_shape(height, 500, n_blocks, threads).variances, np.ones(500))
    assert threads.called == expected


@pytest.mark.usefixtures("small_tables_count_as_large")
@pytest.mark.parametrize(("tile_rows", "is_split"), [(4, True), (1000, False)])
def test_the_transposed_problem_has_every_variance_of_wide_rows(monkeypatch, tile_rows, is_split):
    monkeypatch.setattr(dense, "TILE_ROWS", tile_rows)
    rows = np.random.default_rng(0).normal(size=(6, 40))
    transposed = ScatterRoot(7, 7, 6, np.zeros(40), [rows]).transposed
    assert max_components(transposed) == 6
    assert_close(np.linalg.eigvalsh(transposed.times(np.eye(6)))[::-1], np.linalg.svd(rows)[1] ** 2 / 6)
    assert (len(transposed.blocks) > 1) == is_split  # for threads to share
