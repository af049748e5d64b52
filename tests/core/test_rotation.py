"""Rotations of many components, most of them weak beside the first few."""

import numpy as np
import pytest

from pca_cli.core import descent
from pca_cli.core.rotation import Rotation

K = 30


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(descent, "MOST_STEPS", 4000)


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
