"""Iterative filling, against Josse and Husson's algorithm written out with an SVD."""

from unittest.mock import Mock

import numpy as np
import pytest

from pca_cli.core.gaps import filling
from pca_cli.core.gaps.filling import fill_from_components
from pca_cli.core.gaps.imputation import impute_iteratively
from pca_cli.core.solver.choosing import Target
from pca_cli.errors import PcaError
from pca_cli.settings.fitting import Solver
from tests.core.examples import peak_memory
from tests.helpers import assert_close, factors


def with_gaps(rows):
    rows = rows.copy()
    rows[[0, 3], [0, 1]] = np.nan
    return rows


def filled_by_svd(rows, k, is_scaled=False):
    filled = np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows)
    for _ in range(60):
        mean = filled.mean(axis=0)
        scale = filled.std(axis=0) if is_scaled else 1
        u, s, vt = np.linalg.svd((filled - mean) / scale, full_matrices=False)
        shrunken = s[:k] - np.mean(s[k:] ** 2) / s[:k]
        filled = np.where(np.isnan(rows), (u[:, :k] * shrunken) @ vt[:k] * scale + mean, rows)
    return filled


def impute(rows, target, is_scaled=False):
    (filled,), _ = impute_iteratively([rows], target, is_scaled, Solver())
    return filled


@pytest.mark.parametrize("units", [1e-9, 1e9])
def test_the_filled_values_are_accurate_in_any_units(units):
    rows = with_gaps(factors(30, 16)) * units
    assert_close(impute(rows, Target(2)), filled_by_svd(rows, 2), rtol=0, atol=1e-7 * units)


def test_filling_converges_where_the_offset_leaves_few_digits():
    rows = with_gaps(factors(30, 4))
    assert_close(impute(rows + 1e12, Target(1)) - 1e12, filled_by_svd(rows, 1), rtol=0, atol=0.01)


@pytest.mark.parametrize(("is_scaled", "k"), [(False, 1), (True, 2)])
def test_a_share_of_the_variance_is_judged_after_any_scaling(is_scaled, k):
    # Two pairs of related columns. One pair has nearly all of the variance, unless the columns are scaled.
    random = np.random.default_rng(0)
    rows = np.repeat(random.normal(size=(40, 2)), 2, axis=1) + random.normal(0, 0.3, (40, 4))
    rows = with_gaps(rows * [10, 10, 1, 1])
    assert_close(impute(rows, Target(variance=0.8), is_scaled), filled_by_svd(rows, k, is_scaled), atol=1e-4)


def test_asking_for_all_the_variance_leaves_one_component_to_spare():
    rows = with_gaps(np.random.default_rng(0).normal(size=(30, 3)))
    assert_close(impute(rows, Target(variance=1.0)), filled_by_svd(rows, 2), atol=1e-6)


def test_one_varying_column_has_no_component_to_spare():
    rows = np.array([[1, 5], [2, 5], [np.nan, 5], [4, 5]])
    with pytest.raises(PcaError, match="fewer components than the 1 "):
        impute(rows, Target(variance=0.5))


@pytest.mark.parametrize("n_missing", [1, 5])
def test_a_row_is_filled_by_the_smaller_of_two_equivalent_systems(monkeypatch, n_missing):
    components = np.linalg.qr(np.random.default_rng(0).normal(size=(12, 3)))[0].T
    variances = np.array([8.0, 4.0, 2.0])
    row = np.arange(12.0)[None]
    row[0, :n_missing] = np.nan
    monkeypatch.setattr(np.linalg, "solve", Mock(wraps=np.linalg.solve))
    filled = fill_from_components(row, components, variances, noise=1)
    reconstruction = (filled @ components.T * (variances - 1) / variances) @ components
    assert_close(filled[0, :n_missing], reconstruction[0, :n_missing])
    assert np.linalg.solve.call_args.args[0].shape[-1] == min(n_missing, 3)


def test_many_gaps_are_filled_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(filling, "BATCH_CELLS", 10_000)
    components = np.linalg.qr(np.random.default_rng(0).normal(size=(40, 20)))[0].T
    rows = np.ones((400, 40))
    rows[:, :20] = np.nan
    _, peak = peak_memory(lambda: fill_from_components(rows, components, np.full(20, 2.0), noise=1))
    assert peak < 8 * 400 * 20 * 20  # the weights of every gap at once
