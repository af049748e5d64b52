"""The basic vector operations, at the extremes of floating-point arithmetic."""

import math

import numpy as np
import pytest

from pca_cli.core.arrays import column_norms, orthonormalise_by_cholesky
from tests.helpers import assert_close, assert_same_directions


@pytest.mark.parametrize("units", [1e-200, 1, 1e200])
def test_norms_neither_underflow_nor_overflow(units):
    vectors = np.array([[3.0, 5.0], [4.0, 12.0]]) * units
    assert_close(column_norms(vectors), [5 * units, 13 * units])


def test_cholesky_gives_the_basis_that_householder_gives():
    vectors = np.random.default_rng(0).normal(size=(6, 3))
    assert_same_directions(orthonormalise_by_cholesky(vectors).T, np.linalg.qr(vectors)[0].T, atol=1e-12)


def test_cholesky_accepts_many_parallel_columns():
    vectors = np.outer([1.0, 2.0, 3.0], np.arange(1, 101))
    basis = orthonormalise_by_cholesky(vectors)
    assert_close(basis[:, 0], np.array([1, 2, 3]) / math.sqrt(14))
    assert np.isfinite(basis).all()
