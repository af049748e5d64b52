"""Rotations of many components, most of them weak beside the first few."""

import numpy as np
import pytest

from pca_cli.core import descent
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


def test_no_pair_of_varimax_components_can_be_turned_for_the_better(rows):
    matrix = Rotation.of("varimax", rows).matrix
    loadings = rows @ matrix
    pull = loadings.T @ (loadings**3 - loadings * (loadings**2).mean(axis=0)) / len(rows)
    np.testing.assert_allclose(matrix.T @ matrix, np.eye(K), atol=1e-12)
    np.testing.assert_allclose(pull, pull.T, atol=1e-12)  # Kaiser's condition for a top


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
    rotation = Rotation.of("oblimin", loadings)
    np.testing.assert_allclose(loadings @ rotation.matrix, pattern, atol=1e-10)
    np.testing.assert_allclose(rotation.correlations, correlations, atol=1e-10)
