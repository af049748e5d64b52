"""Single steps of the ascents, as docs/solver.md describes them."""

from itertools import islice
from unittest import mock

import numpy as np
import pytest

from pca_cli.core.solver.ascent import Objective, Position, accelerated_ascent, plain_ascent
from tests.core.examples import covariance_of, with_constant_column, with_variances
from tests.helpers import assert_close

ROWS = with_variances(np.linspace(2, 1, 120), rows=130)
COVARIANCE = covariance_of(ROWS)
OBJECTIVE = Objective(COVARIANCE, found=np.empty((120, 0)))


def random_start(width, columns=120):
    return np.linalg.qr(np.random.default_rng(1).normal(size=(columns, width)))[0]


def widths_of_products(ascent, steps):
    """The number of vectors in each product with the covariance, up to the end of so many steps."""
    with mock.patch.object(Objective, "times", autospec=True, side_effect=Objective.times) as times:
        list(islice(ascent, steps + 1))
    return [call.args[1].shape[1] for call in times.call_args_list]


def test_the_default_plain_step_is_five_over_the_objective():
    w = random_start(1)
    eta = 5 / np.mean((ROWS @ w) ** 2)
    stepped = w + eta * 2 / len(ROWS) * ROWS.T @ (ROWS @ w)
    _, after = islice(plain_ascent(OBJECTIVE, w, eta=None), 2)
    assert_close(after.directions, stepped / np.linalg.norm(stepped))


@pytest.mark.parametrize(("steps", "gradients"), [(1, 2), (2, 2 + 3)])
def test_an_accelerated_step_reaches_the_best_direction_in_the_krylov_subspace(steps, gradients):
    w = random_start(1)
    matrix = np.cov(ROWS.T)
    powers = np.hstack([np.linalg.matrix_power(matrix, power) @ w for power in range(gradients + 1)])
    subspace = np.linalg.qr(powers)[0]
    *_, position = islice(accelerated_ascent(OBJECTIVE, w, wanted=1, tolerance=0), steps + 1)
    assert_close(position.variances[0], np.linalg.eigvalsh(subspace.T @ matrix @ subspace)[-1])


@pytest.mark.parametrize("wanted", [10, 20])
def test_spare_directions_are_kept_but_leave_room_in_the_subspace(wanted):
    *_, position = islice(accelerated_ascent(OBJECTIVE, random_start(10), wanted, tolerance=0), 4)
    assert wanted < position.directions.shape[1] < OBJECTIVE.span_limit


@pytest.mark.parametrize(("found", "expected"), [(0, 60), (20, 50), (118, 3)])
def test_the_subspace_has_half_of_the_remaining_dimensions_but_at_least_three(found, expected):
    covariance = covariance_of(with_constant_column(ROWS))
    assert Objective(covariance, np.eye(121, found)).span_limit == expected


def test_more_wanted_components_than_starting_directions_do_not_shorten_a_step():
    ascent = accelerated_ascent(OBJECTIVE, random_start(2), wanted=20, tolerance=0)
    assert widths_of_products(ascent, steps=4) == [2] * (1 + 2 + 3 + 4 + 5)


def test_a_step_ends_once_its_subspace_is_the_whole_space():
    objective = Objective(covariance_of(with_variances([2, 1])), np.empty((2, 0)))
    ascent = accelerated_ascent(objective, random_start(1, columns=2), wanted=1, tolerance=0)
    assert widths_of_products(ascent, steps=1) == [1, 1]


def test_a_direction_without_variance_has_no_residual():
    assert Position(np.eye(2, 1), products=np.zeros((2, 1)), n_rows=5).residuals.tolist() == [0]
