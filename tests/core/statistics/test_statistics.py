"""The rules for k, the outlier limits, filling gaps, association and thinning."""

import numpy as np
import pytest
from scipy import stats

from pca_cli.core.gaps.filling import fill_from_components
from pca_cli.core.gaps.imputation import impute_iteratively
from pca_cli.core.solver.choosing import Target
from pca_cli.core.solver.rules import broken_stick_shares, chance_variances
from pca_cli.core.statistics.association import Correlation, CorrelationRatio
from pca_cli.core.statistics.thinning import MAX_DRAWN_POINTS, choose_points_to_draw
from pca_cli.settings.fitting import Solver
from tests.helpers import assert_close, correlated, standardised, svd


@pytest.mark.parametrize(("rows", "columns"), [(60, 5), (10, 40), (8, 2000), (120, 60), (60, 300)])
def test_parallel_analysis_is_beaten_by_about_one_noise_table_in_twenty(rows, columns):
    random, limits = np.random.default_rng(1), chance_variances(rows, columns, seed=0)
    tables = (standardised(random.normal(size=(rows, columns))) for _ in range(1000))
    rates = np.mean([np.linalg.eigvalsh(one @ one.T)[::-1][:3] / (rows - 1) > limits[:3] for one in tables], axis=0)
    assert ((rates > 0.015) & (rates < 0.08)).all(), rates


def test_broken_stick_matches_sticks_really_broken():
    pieces = np.sort(np.random.default_rng(0).dirichlet(np.ones(5), 100_000))[:, ::-1]
    assert_close(broken_stick_shares(5, 5), pieces.mean(axis=0), atol=2e-3)


def test_filling_a_row_is_the_conditional_mean_under_probabilistic_pca():
    components, variances, noise = svd(correlated(30, 5))[1][:2], np.array([9.0, 4.0]), 0.5
    covariance = components.T * (variances - noise) @ components + noise * np.eye(5)
    row = np.array([1.0, np.nan, -2.0, np.nan, 0.5])
    seen = ~np.isnan(row)
    expected = covariance[np.ix_(~seen, seen)] @ np.linalg.solve(covariance[np.ix_(seen, seen)], row[seen])
    filled = fill_from_components(row[None], components, variances, noise)[0]
    assert_close(filled[~seen], expected)
    assert (filled[seen] == row[seen]).all()


def test_imputation_reaches_the_fixed_point_of_josse_and_husson():
    random = np.random.default_rng(0)
    rows = correlated(60, 6, rank=2) + random.normal(0, 0.3, (60, 6))
    gaps = random.random(rows.shape) < 0.15
    rows[gaps] = np.nan
    expected = np.where(gaps, np.nanmean(rows, axis=0), rows)
    for _ in range(2000):
        (variances, directions), mean = svd(expected), expected.mean(axis=0)
        shrunk = directions[:2].T * (1 - variances[2:].mean() / variances[:2]) @ directions[:2]
        expected = np.where(gaps, (expected - mean) @ shrunk + mean, rows)
    assert_close(
        np.vstack(impute_iteratively(np.array_split(rows, 3), Target(2), False, Solver())[0]), expected, atol=1e-5
    )


def test_association_in_blocks_matches_scipy():
    scores, groups = correlated(90, 2), np.random.default_rng(0).integers(0, 4, 90)
    scores[:, 0] += groups
    correlation, ratio = Correlation(), CorrelationRatio(2)
    for part in np.split(np.arange(90), [1, 40]):
        correlation.add(groups[part], scores[part], np.ones(len(part)))
        ratio.add(list(map(str, groups[part])), scores[part], np.ones(len(part)))
    f = stats.f_oneway(*(scores[groups == group] for group in range(4))).statistic
    assert_close(ratio.result(), 3 * f / (3 * f + 86))
    assert_close(correlation.result(), [stats.pearsonr(groups, column).statistic for column in scores.T])


def test_thinning_keeps_extremes_and_rare_groups():
    random = np.random.default_rng(0)
    points, groups = random.normal(size=(300_000, 2)), np.zeros(300_000, dtype=int)
    groups[[5, 70_000, 299_999]] = 1
    kept = set(choose_points_to_draw(points, random.random(300_000), groups, 2.0 * (np.arange(300_000) == 123)))
    assert {5, 123, 70_000, 299_999, *np.argsort(np.abs(points).max(axis=1))[-20:]} <= kept
    assert MAX_DRAWN_POINTS <= len(kept) < MAX_DRAWN_POINTS + 1000
