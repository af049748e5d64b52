import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pca_cli.core.covariance import DenseCovariance, FactoredCovariance
from pca_cli.core.folding import covariance_of, hold_or_fold
from pca_cli.core.moments import GappyMoments, Moments
from tests.helpers import assert_close, correlated

cuts = st.lists(st.integers(1, 39), unique=True, max_size=8).map(sorted)
offsets = st.sampled_from([0, 1e6, 1e12])


@given(cuts, st.integers(0, 99), offsets)
def test_merged_moments_equal_sequential_ones(cuts, seed, offset):
    rows = correlated(40, 3, seed) + offset
    first, *others = map(Moments.of, np.split(rows, cuts))
    merged = sum(others, first)
    assert merged.count == 40
    assert_close(merged.mean, rows.mean(axis=0), rtol=1e-13)
    assert_close(merged.scatter, 39 * np.cov((rows - offset).T), atol=1e-10)


@given(cuts, st.integers(0, 99), st.sampled_from([0, 1e6]))
def test_filling_with_the_mean_needs_one_pass(cuts, seed, offset):
    rows = np.column_stack([correlated(40, 3, seed) + offset, np.full(40, 27.93)])
    rows[np.random.default_rng(seed).random(rows.shape) < 0.3] = np.nan
    rows[:15, 1] = np.nan
    first, *others = map(GappyMoments.of, np.split(rows, cuts))
    merged, filled = sum(others, first).filled(), np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows)
    assert_close(merged.mean, filled.mean(axis=0), rtol=1e-13)
    assert_close(merged.scatter, 39 * np.cov(filled.T), atol=1e-7)
    assert merged.scatter[3, 3] == 0


def peak_memory(work):
    tracemalloc.start()
    result = work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return result, peak


def test_tall_data_is_folded_in_bounded_memory():
    blocks = (correlated(10_000, 10, seed) for seed in range(100))  # 80 MB in all
    covariance, peak = peak_memory(lambda: covariance_of(hold_or_fold(blocks, False, map), False))
    assert isinstance(covariance, DenseCovariance)
    assert covariance.count == 1_000_000
    assert peak < 10e6


def test_wide_data_never_builds_a_square_matrix():
    blocks = [np.random.default_rng(seed).normal(size=(10, 20_000)) for seed in range(3)]

    def work():
        covariance = covariance_of(hold_or_fold(blocks, False, map), False)
        covariance.residual(np.eye(20_000, 2))
        return covariance

    covariance, peak = peak_memory(work)
    assert isinstance(covariance, FactoredCovariance)
    assert peak < 30e6  # the square would take 3,200 MB
