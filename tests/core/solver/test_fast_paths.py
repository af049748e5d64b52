"""Wide tables and many components take other ways to the top, and must be as exact."""

import numpy as np
import pytest

from pca_cli import fit
from pca_cli.core.solver.eigendecomposition import Eigendecomposition
from pca_cli.core.solver.fast_paths import min_components_for_share
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.running import machine
from tests.helpers import assert_close, assert_same_directions, svd, to_json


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
    model, (variances, directions) = fit(rows, k=k), svd(rows)
    assert_close(model.explained_variance, variances[:k])
    assert_same_directions(model.components, directions[:k])


def test_many_components_come_from_an_eigendecomposition_that_is_called_one(caplog):
    caplog.set_level("INFO")
    model = fit(falling(300, 120, 1), k=100)
    assert set(model.analysis.model.provenance.iterations) == {0}
    assert "(direct eigendecomposition)" in caplog.text


@pytest.mark.parametrize("strength", [100, 1000])
def test_small_components_beside_strong_factors_are_refined_and_not_climbed_again(strength):
    random = np.random.default_rng(3)
    rows = strength * random.normal(size=(300, 10)) @ random.normal(size=(10, 200)) + random.normal(size=(300, 200))
    model, (variances, directions) = fit(rows, k=80), svd(rows)
    assert set(model.analysis.model.provenance.iterations) == {0}
    assert_close(model.explained_variance, variances[:80])
    assert_same_directions(model.components, directions[:80])
    assert np.abs(model.components @ model.components.T - np.eye(80)).max() < 1e-13


@pytest.mark.parametrize(("shape", "orders"), [((60, 20_000), 1), ((400, 260), 0.1), ((400, 260), 3)])
@pytest.mark.parametrize("share", [0.3, 0.97])
def test_a_share_keeps_the_fewest_that_reach_it(shape, orders, share):
    rows = falling(*shape, orders)
    variances = svd(rows)[0]
    expected = variances[: np.searchsorted(variances.cumsum() / variances.sum(), share) + 1]
    assert_close(fit(rows, variance=share).explained_variance, expected)
    assert min_components_for_share(share, Summary.of(rows).covariance(), seed=0) <= len(expected)


def test_a_wide_table_of_low_rank_gives_no_noise():
    random = np.random.default_rng(1)
    rows = random.normal(size=(60, 4)) @ random.normal(size=(4, 20_000))
    assert_close(fit(rows).explained_variance, svd(rows)[0][:4])


def test_a_share_that_needs_many_components_comes_from_an_eigendecomposition():
    assert set(fit(falling(400, 260, 0.5), variance=0.99).analysis.model.provenance.iterations) == {0}


def test_a_refit_by_eigendecomposition_measures_new_rows_and_gives_the_same_bytes_on_one_thread():
    rows, new = np.split(np.random.default_rng(5).normal(size=(1600, 260)) * np.logspace(0, -1, 260), [600])
    model, alone = (fit(rows, variance=0.9, jobs=jobs) for jobs in (2, 1))
    assert to_json(model) == to_json(alone)
    directions, centred = svd(rows)[1][: model.k], new - rows.mean(axis=0)
    q = np.square(centred - centred @ directions.T @ directions).sum(axis=1)
    assert len(model.analysis.monitoring(for_new_rows=True).calibration.mean) == model.k > 100
    assert_close(model.analysis.monitoring(for_new_rows=True).calibration.mean[-1], q.mean(), rtol=0.1)


@pytest.mark.parametrize("noise", [1, 1e-6])
def test_a_large_refit_measures_a_clear_or_a_faint_residual(noise):
    random = np.random.default_rng(6)
    table = random.normal(size=(2500, 60)) @ random.normal(size=(60, 720)) + random.normal(0, noise, (2500, 720))
    rows, new = np.split(table, [1500])
    directions, centred = svd(rows)[1][:60], new - rows.mean(axis=0)
    q = np.square(centred - centred @ directions.T @ directions).sum(axis=1)
    assert_close(fit(rows, k=60).analysis.monitoring(for_new_rows=True).calibration.mean[-1], q.mean(), rtol=0.03)


def test_an_eigendecomposition_too_large_for_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr(machine, "memory_limit", lambda: 300e6 + 10**6)
    with pytest.raises(PcaError, match=r"so many components of 260 columns .* Lower k"):
        Eigendecomposition(Summary.of(np.eye(260)).covariance())


@pytest.mark.parametrize("shape", [(120, 4000), (300, 260)])
@pytest.mark.parametrize("strongest", [10, 1e3, 1e6])
@pytest.mark.parametrize("k", [8, 30, 60])
def test_no_component_is_passed_over_where_strong_factors_give_way_to_noise(shape, strongest, k):
    random = np.random.default_rng(2)
    factors = random.normal(size=(shape[0], 5)) * np.geomspace(strongest, 1, 5)
    rows = factors @ random.normal(size=(5, shape[1])) + random.normal(size=shape)
    assert_close(fit(rows, k=k).explained_variance, svd(rows)[0][:k])


@pytest.mark.parametrize("seed", range(3))
def test_asking_for_many_more_components_than_the_rank_gives_no_noise(seed):
    random = np.random.default_rng(seed)
    rows = falling(300, 40, 3) @ np.linalg.qr(random.normal(size=(200, 40)))[0].T
    assert_close(fit(rows, k=150).explained_variance, svd(rows)[0][:40])
