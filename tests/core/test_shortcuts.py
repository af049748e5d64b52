"""Wide tables and many components take other ways to the top, and must be as exact."""

import numpy as np
import pytest

from pca_cli.core.summary import Summary
from pca_cli.fitting import fit
from pca_cli.settings import Fitting
from tests.helpers import assert_close, assert_same_directions, svd


def falling(rows, columns, orders):
    """Deviations that fall over so many orders of magnitude, along random directions."""
    random, rank = np.random.default_rng(0), min(rows - 1, columns)
    noise = random.normal(size=(rows, rank))
    scores = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.logspace(0, -orders, rank)
    return scores @ np.linalg.qr(random.normal(size=(columns, rank)))[0].T


@pytest.mark.parametrize("orders", [1, 5])
@pytest.mark.parametrize(("shape", "k"), [((60, 20_000), 5), ((60, 20_000), 59), ((300, 120), 110), ((3000, 80), 80)])
def test_every_component_matches_an_svd(shape, k, orders):
    rows = falling(*shape, orders)
    assert Summary.of(rows).covariance().is_wide == (shape[0] < shape[1])
    model, (variances, directions) = fit(rows, fitting=Fitting(k=k)), svd(rows)
    assert_close(model.explained_variance, variances[:k])
    assert_same_directions(model.components, directions[:k])


def test_many_components_take_one_step():
    rows = falling(300, 120, 1)
    assert set(fit(rows, fitting=Fitting(k=100)).convergence.iterations) == {1}


@pytest.mark.parametrize("shape", [(60, 20_000), (400, 200)])
def test_a_share_keeps_the_fewest_that_reach_it(shape):
    rows = falling(*shape, 1)
    variances = svd(rows)[0]
    expected = variances[: np.searchsorted(variances.cumsum() / variances.sum(), 0.97) + 1]
    assert_close(fit(rows, fitting=Fitting(variance=0.97)).explained_variance, expected)


def test_a_wide_table_of_low_rank_gives_no_noise():
    random = np.random.default_rng(1)
    rows = random.normal(size=(60, 4)) @ random.normal(size=(4, 20_000))
    assert_close(fit(rows).explained_variance, svd(rows)[0][:4])
