"""Moments that are computed in parts equal those of all the rows at once."""

from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pca_cli.core.summary.moments import Moments
from pca_cli.core.summary.scatter import cross_products
from pca_cli.core.summary.summary import Summary
from tests.core.examples import peak_memory
from tests.helpers import assert_close, correlated, svd

cuts = st.lists(st.integers(1, 39), unique=True, max_size=8).map(sorted)
offsets = st.sampled_from([0, 1e6, 1e12])


@given(cuts, st.integers(0, 99), offsets)
def test_merged_moments_equal_sequential_ones(cuts, seed, offset):
    rows = correlated(40, 3, seed) + offset
    merged = Moments.merged(list(map(Moments.of, np.split(rows, cuts))))
    assert merged.count == 40
    assert_close(merged.mean, rows.mean(axis=0), rtol=1e-13)
    assert_close(merged.scatter.matrix, 39 * np.cov((rows - offset).T), atol=1e-10)


@given(cuts, st.integers(0, 99), st.sampled_from([0, 1e6]), st.booleans())
def test_filling_with_the_mean_needs_one_pass(cuts, seed, offset, folds):
    rows = np.column_stack([correlated(40, 3, seed) + offset, np.full(40, 27.93)])
    rows[np.random.default_rng(seed).random(rows.shape) < 0.3] = np.nan
    rows[:15, 1] = np.nan
    parts = [Summary.of(part, fill_missing=True) for part in np.split(rows, cuts)]
    covariance = sum((part.folded() if folds else part for part in parts), Summary()).covariance()
    filled = np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows)
    assert_close(covariance.mean, filled.mean(axis=0), rtol=1e-13)
    assert_close(covariance.times(np.eye(4)), np.cov(filled.T), atol=1e-8)
    assert covariance.variances[3] == 0


@given(cuts, st.integers(0, 99))
def test_weighted_rows(cuts, seed):
    rows, weights = correlated(40, 3, seed), np.random.default_rng(seed).uniform(0.1, 9, 40)
    covariance = sum(map(Summary.of, np.split(rows, cuts), np.split(weights, cuts)), Summary()).covariance()
    assert_close(covariance.times(np.eye(3)), np.cov(rows.T, aweights=weights), atol=1e-12)


def test_only_collinear_columns_pay_for_a_qr(monkeypatch):
    monkeypatch.setattr(np.linalg, "qr", Mock(wraps=np.linalg.qr))
    rows = np.random.default_rng(0).normal(size=(50_000, 3)) * [1e9, 1, 0]
    Summary.of(rows).covariance()
    assert not np.linalg.qr.called
    Summary.of(rows + rows[:, :1]).covariance()
    assert np.linalg.qr.called


def test_tall_data_is_folded_in_bounded_memory():
    blocks = (correlated(10_000, 10, seed) for seed in range(100))  # 80 MB in all
    covariance, peak = peak_memory(lambda: sum(map(Summary.of, blocks), Summary()).covariance())
    assert covariance.count == 1_000_000
    assert peak < 10e6


def test_wide_data_never_builds_a_square_matrix():
    blocks = [np.random.default_rng(seed).normal(size=(10, 20_000)) for seed in range(3)]

    def work():
        covariance = sum(map(Summary.of, blocks), Summary()).covariance()
        covariance.residual_norm(np.eye(20_000, 2), np.ones(2), 1.0)
        return covariance

    covariance, peak = peak_memory(work)
    assert covariance.n_samples == 30
    assert peak < 30e6  # the square would take 3,200 MB


def test_batches_that_lie_far_apart_keep_the_digits_of_their_own_spread():
    """Each batch alone is well conditioned, and so is any sum of their scatters. The whole table is not."""
    random = np.random.default_rng(0)
    batches = [random.normal(size=(30_000, 3)) + 1e7 * level for level in range(4)]
    covariance = Summary.of_pieces(batches, map).covariance()
    across = np.array([1, -1, 0]) / np.sqrt(2)
    rows = np.vstack(batches)
    expected = np.var(rows[:, 0] - rows[:, 1], ddof=1) / 2
    assert_close(np.square(np.vstack(covariance.blocks) @ across).sum() / (len(rows) - 1), expected, rtol=1e-7)


def test_cross_products_of_several_tiles():
    blocks = [np.random.default_rng(height).normal(size=(height, 1100)) for height in (300, 7, 20)]
    rows = np.vstack(blocks)
    assert_close(cross_products(blocks), rows.T @ rows, atol=1e-10)


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("is_nested", [False, True])
def test_indicators_need_a_qr_only_if_one_category_follows_from_another(is_sorted, is_nested):
    random = np.random.default_rng(0)
    towns = random.choice(12, 40_000, p=np.append(np.full(11, 0.0909), 0.0001))
    towns = np.sort(towns) if is_sorted else towns
    kinds = towns % 3 if is_nested else random.integers(3, size=len(towns))
    rows = np.column_stack([random.normal(size=(len(towns), 2)) + towns[:, None], np.eye(12)[towns], np.eye(3)[kinds]])
    pieces = (Summary.of(piece, categories=(range(2, 14), range(14, 17))) for piece in np.array_split(rows, 9))
    summary = Summary.total(pieces, map).folded()
    assert summary.parts[0].scatter.is_matrix == (not is_nested)
    root = np.vstack(summary.covariance().blocks) / np.sqrt(len(rows) - 1)
    assert_close(np.linalg.svd(root)[1] ** 2, svd(rows)[0][: len(root)], atol=1e-28)
    assert_close(root.T @ root, np.cov(rows.T), atol=1e-13)


@pytest.mark.parametrize("has_rare_level", [False, True])
def test_categories_with_gaps_are_filled_with_their_shares(monkeypatch, has_rare_level):
    random = np.random.default_rng(0)
    n = 30_000
    codes = random.integers(12, size=n)
    if has_rare_level:
        codes[100:] %= 10
    rows = np.hstack([random.normal(size=(n, 2)), np.eye(12)[codes], np.eye(3)[random.integers(3, size=n)]])
    rows[random.random(n) < 0.1, 0] = np.nan
    rows[random.random(n) < 0.2, 2:14] = np.nan
    weights = random.uniform(0.5, 2, n)
    monkeypatch.setattr(np.linalg, "qr", Mock(wraps=np.linalg.qr))

    pieces = zip(np.array_split(rows, 9), np.array_split(weights, 9), strict=True)
    summaries = (Summary.of(*piece, fill_missing=True, categories=(range(2, 14), range(14, 17))) for piece in pieces)
    covariance = Summary.total(summaries, map).covariance()

    means = np.ma.average(np.ma.masked_invalid(rows), axis=0, weights=weights).data
    assert_close(covariance.mean, means, atol=1e-13)
    filled = np.where(np.isnan(rows), means, rows)
    assert_close(covariance.times(np.eye(17)), np.cov(filled.T, aweights=weights), atol=1e-13)
    assert has_rare_level or not np.linalg.qr.called
