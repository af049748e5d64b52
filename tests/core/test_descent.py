"""The minimiser, on functions whose minima are known."""

from unittest.mock import Mock

import numpy as np
import pytest
from scipy import optimize

from pca_cli.core import descent
from pca_cli.core.descent import minimise
from pca_cli.errors import NotConvergedError
from tests.helpers import assert_close

STEEPNESS = np.geomspace(0.01, 1, 9).reshape(3, 3)
START = np.ones((3, 3))


def bowl(point):
    """A narrow bowl whose lowest point is 0."""
    return float((STEEPNESS * point**2).sum() / 2), STEEPNESS * point


def points_tried(criterion):
    return np.array([call.args[0] for call in criterion.call_args_list])


def test_the_first_move_is_down_the_gradient():
    criterion = Mock(wraps=bowl)
    minimise(criterion, START, np.add)
    assert_close(points_tried(criterion)[1], START - STEEPNESS)


def test_a_narrow_bowl_takes_about_as_many_steps_as_in_scipy():
    def flat_bowl(point):
        value, gradient = bowl(point.reshape(3, 3))
        return value, gradient.ravel()

    options = {"gtol": 1e-12, "ftol": 0, "maxcor": 8}
    reference = optimize.minimize(flat_bowl, START.ravel(), jac=True, method="L-BFGS-B", options=options)
    criterion = Mock(wraps=bowl)
    assert np.abs(minimise(criterion, START, np.add)).max() < 1e-10
    assert criterion.call_count < 1.5 * reference.nfev


def test_the_tolerance_bounds_the_sum_of_a_row_of_the_gradient():
    start = 0.5e-3 / STEEPNESS  # each entry of the gradient is within the tolerance, but three together are not
    _, gradient = bowl(minimise(bowl, start, np.add, tolerance=1e-3))
    assert np.abs(gradient).sum(axis=1).max() < 1e-3


def test_moves_double_while_the_slope_gets_steeper():
    criterion = Mock(wraps=lambda x: (np.cos(x).item(), -np.sin(x)))
    lowest = minimise(criterion, np.array([[0.01]]), np.add)
    moves = np.diff(points_tried(criterion).ravel())
    assert_close(moves[1:5] / moves[:4], [2, 2, 2, 2])
    assert_close(np.cos(lowest), [[-1]])


def test_the_costly_preconditioner_is_renewed_only_now_and_then():
    criterion = Mock(wraps=bowl)
    preconditioner_at = Mock(return_value=np.copy)
    minimise(criterion, START, np.add, preconditioner_at)
    assert 1 < preconditioner_at.call_count < criterion.call_count / 3


def test_the_error_says_how_many_steps_were_tried(monkeypatch):
    monkeypatch.setattr(descent, "MAX_STEPS", 5)
    apply_move = Mock(wraps=np.add)
    with pytest.raises(NotConvergedError, match="in 5 steps"):
        minimise(bowl, START, apply_move)
    assert apply_move.call_count == 5
