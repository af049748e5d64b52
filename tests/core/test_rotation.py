"""Rotations reach the optimum of their criterion, even where most components are weak beside the first few."""

from unittest.mock import Mock

import numpy as np
import pytest
from scipy import linalg

from pca_cli.core import descent, rotation
from pca_cli.core.rotation import Rotation

K = 30


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(descent, "MAX_STEPS", 4000)


@pytest.fixture
def rows():
    """Loadings whose rows have length 1 already, so that Kaiser's normalisation changes nothing."""
    loadings = np.linalg.qr(np.random.default_rng(0).normal(size=(1500, K)))[0] * np.geomspace(1, 1e-3, K)
    return loadings / np.linalg.norm(loadings, axis=1, keepdims=True)


def assert_is_varimax(loadings):
    pull = loadings.T @ (loadings**3 - loadings * (loadings**2).mean(axis=0)) / len(loadings)
    np.testing.assert_allclose(pull, pull.T, atol=1e-12)  # Kaiser's condition for a maximum


def test_no_pair_of_varimax_components_can_be_turned_for_the_better(rows):
    matrix = Rotation.of("varimax", rows).matrix
    np.testing.assert_allclose(matrix.T @ matrix, np.eye(K), atol=1e-12)
    assert_is_varimax(rows @ matrix)


def test_no_move_of_the_oblimin_axes_lowers_the_criterion(rows):
    def quartimin(axes):
        squares = (rows @ np.linalg.inv(axes / np.linalg.norm(axes, axis=0)).T) ** 2
        return (squares.sum(axis=1) ** 2).sum() - (squares**2).sum()

    rows = rows[:300, :12] / np.linalg.norm(rows[:300, :12], axis=1, keepdims=True)
    axes = Rotation.of("oblimin", rows).scoring
    np.testing.assert_allclose(np.linalg.norm(axes, axis=0), 1)
    for move in 1e-6 * np.random.default_rng(1).normal(size=(20, 12, 12)):
        assert quartimin(axes) < min(quartimin(axes + axes @ move), quartimin(axes - axes @ move))


def test_oblimin_settles_with_a_few_strong_components_and_many_weak_ones():
    strengths = np.where(np.arange(K) < 3, 1, 0.01)
    rows = np.linalg.qr(np.random.default_rng(2).normal(size=(100, K)))[0] * strengths
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    axes = Rotation.of("oblimin", rows).scoring
    loadings = rows @ np.linalg.inv(axes).T
    slope = loadings * (loadings**2 @ (1 - np.eye(K)))
    gradient = -(loadings.T @ slope @ np.linalg.inv(axes)).T / len(rows)
    np.testing.assert_allclose(gradient, axes * (axes * gradient).sum(axis=0), atol=1e-10)  # Jennrich's condition


def test_oblimin_recovers_a_perfectly_simple_structure():
    pattern = np.kron(np.eye(3), np.ones((4, 1))) * np.linspace(0.9, 0.5, 12)[:, None]
    correlations = np.array([[1, 0.5, 0.3], [0.5, 1, 0.4], [0.3, 0.4, 1]])
    loadings = pattern @ np.linalg.cholesky(correlations)
    oblimin = Rotation.of("oblimin", loadings)
    np.testing.assert_allclose(loadings @ oblimin.matrix, pattern, atol=1e-10)
    np.testing.assert_allclose(oblimin.correlations, correlations, atol=1e-10)


def small_loadings(strengths, seed=0):
    loadings = np.random.default_rng(seed).normal(size=(40, len(strengths))) * strengths
    return loadings / np.linalg.norm(loadings, axis=1, keepdims=True)


@pytest.mark.parametrize("name", ["varimax", "promax", "oblimin"])
@pytest.mark.parametrize("units", [1e-100, 1e100])
def test_rotations_do_not_depend_on_the_units(name, units):
    loadings = small_loadings([3, 2, 1])
    expected = Rotation.of(name, loadings).matrix
    np.testing.assert_allclose(Rotation.of(name, loadings * units).matrix, expected, atol=1e-9)


def test_varimax_scores_have_correlations_of_exactly_zero():
    np.testing.assert_array_equal(Rotation.of("varimax", small_loadings([3, 2, 1])).correlations, np.eye(3))


def test_varimax_leaves_the_worst_start_although_the_gradient_there_is_zero():
    loadings = np.array([[2.0, 2], [2, 2], [1, -1], [1, -1]])
    rotated = loadings @ Rotation.of("varimax", loadings).matrix
    np.testing.assert_allclose(rotated, np.sqrt(2) * np.array([[2, 0], [2, 0], [0, 1], [0, 1]]), atol=1e-12)


@pytest.mark.parametrize("columns", [3, 5, 7, 24, 100])
def test_varimax_does_not_turn_loadings_that_every_angle_suits_equally(columns):
    angles = 0.1 + np.pi * np.arange(columns) / columns
    matrix = Rotation.of("varimax", np.column_stack([np.cos(angles), np.sin(angles)])).matrix
    assert sorted(np.abs(matrix).ravel()) == [0, 0, 1, 1]


def test_varimax_is_solved_by_pairwise_rotations_alone(monkeypatch):
    monkeypatch.setattr(rotation, "minimise", Mock(side_effect=AssertionError))
    loadings = small_loadings([3, 2, 1, 1])
    assert_is_varimax(loadings @ Rotation.of("varimax", loadings).matrix)


@pytest.mark.parametrize("sweeps", [5, 8])
def test_a_budget_limits_the_pairwise_rotations(monkeypatch, sweeps):
    loadings = small_loadings(np.ones(8))
    pairs = 8 * 8 / 2
    monkeypatch.setattr(rotation, "SWEEP_BUDGET", sweeps * pairs * len(loadings))
    monkeypatch.setattr(rotation, "_sweep", Mock(wraps=rotation._sweep))
    assert_is_varimax(loadings @ Rotation.of("varimax", loadings).matrix)
    assert rotation._sweep.call_count == sweeps


def test_varimax_with_weak_components_needs_few_steps_after_one_sweep(monkeypatch):
    monkeypatch.setattr(rotation, "MAX_SWEEPS", 1)
    monkeypatch.setattr(descent, "MAX_STEPS", 300)
    loadings = small_loadings(np.geomspace(1, 1e-3, 6))
    assert_is_varimax(loadings @ Rotation.of("varimax", loadings).matrix)


def test_oblimin_with_weak_components_needs_few_steps(monkeypatch):
    monkeypatch.setattr(descent, "MAX_STEPS", 300)
    loadings = small_loadings([1, 1, 0.01, 0.01, 0.01, 0.01])
    np.testing.assert_allclose(Rotation.of("oblimin", loadings).correlations.diagonal(), 1)


def test_sylvester_equations_are_solved_as_in_scipy():
    random = np.random.default_rng(0)
    left, right = (np.cov(random.normal(size=(3, 9))) for _ in range(2))
    weights = np.array([0.1, 2, 30])
    gradient = random.normal(size=(3, 3))
    expected = linalg.solve_sylvester(left / weights[:, None], right, gradient / weights[:, None])
    np.testing.assert_allclose(rotation._sylvester_solver(left, weights, right)(gradient), expected)
