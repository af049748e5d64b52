"""Both ascents find the components that an SVD finds, however awkward the data."""

from itertools import islice

import mpmath
import numpy as np
import pytest
from scipy import sparse

from pca_cli import fit
from pca_cli.core.solver import ascent
from pca_cli.core.solver.ascent import Objective, plain_ascent
from pca_cli.core.solver.components import find_components, trace_ascent
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import NotConvergedError
from pca_cli.settings.fitting import Solver
from tests.core.examples import with_variances
from tests.helpers import assert_close, assert_same_directions, correlated, svd

both_solvers = pytest.mark.parametrize("solver", ["accelerated", "plain"])


@pytest.fixture(params=["folded", "held"])
def covariance_of(request):
    def of(rows):
        summary = Summary.of(rows[:3]) + Summary.of(rows[3:])
        return (summary.folded() if request.param == "folded" else summary).covariance()

    return of


def climb(covariance, k, solver="accelerated", **options):
    found = sorted(islice(find_components(covariance, Solver(solver, **options), k), k), key=lambda c: -c.variance)
    return np.array([c.variance for c in found]), np.array([c.weights for c in found])


def at_high_precision(rows):
    with mpmath.workdps(80):
        matrix, n = mpmath.matrix(rows.tolist()), len(rows)
        matrix -= mpmath.ones(n, n) * matrix / n
        variances, directions = mpmath.eigsy(matrix.T * matrix / (n - 1))
    return np.array(variances.tolist(), float).ravel()[::-1], np.array(directions.T.tolist(), float)[::-1]


@both_solvers
@pytest.mark.parametrize(("rows", "columns"), [(80, 2), (80, 7), (12, 12), (6, 40)])
@pytest.mark.parametrize("rank", [None, 2])
@pytest.mark.parametrize("seed", range(3))
def test_every_component_matches_an_svd(covariance_of, solver, rows, columns, rank, seed):
    matrix = correlated(rows, columns, seed, rank)
    real = min(rows - 1, columns, rank or columns)
    variances, directions = climb(covariance_of(matrix), columns, solver, seed=seed)
    assert_close(variances, svd(matrix)[0][:real])
    assert_same_directions(directions, svd(matrix)[1][:real])


@both_solvers
@pytest.mark.parametrize("seed", range(4))
def test_columns_spanning_fourteen_orders_of_magnitude(covariance_of, solver, seed):
    matrix = correlated(30, 8, seed) * np.random.default_rng(seed).permutation(np.logspace(-2, 12, 8))
    variances, directions = climb(covariance_of(matrix), 8, solver)
    assert_close(variances, at_high_precision(matrix)[0])
    assert_same_directions(directions, at_high_precision(matrix)[1])


@both_solvers
@pytest.mark.parametrize(("units", "offset"), [(1e-130, 0), (1e130, 0), (1, 1e13)])
def test_any_units_and_offset(covariance_of, solver, units, offset):
    matrix = correlated(30, 4) * units + offset
    assert_close(climb(covariance_of(matrix), 4, solver)[0], at_high_precision(matrix)[0])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("orders", [4, 8, 12])
def test_collinear_columns_lose_no_more_than_an_svd_does(covariance_of, orders, seed):
    matrix = with_variances(np.logspace(0, -2 * orders, 6), seed)
    expected = at_high_precision(matrix)[0]
    svd_rounding = 2 * np.finfo(float).eps * np.sqrt(expected[0] / expected)
    assert (np.abs(climb(covariance_of(matrix), 6)[0] / expected - 1) < np.maximum(1e-9, 10 * svd_rounding)).all()


@both_solvers
def test_ties(covariance_of, solver):
    expected = [5, 5, 5, 2, 2, 1, 1, 1, 1]
    variances, directions = climb(covariance_of(with_variances(expected)), 9, solver)
    assert_close(variances, expected)
    assert_close(directions @ directions.T, np.eye(9), atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_near_ties(covariance_of, seed):
    expected = np.sort(1 + 10 ** np.random.default_rng(seed).uniform(-12, -3, 14))[::-1]
    assert_close(climb(covariance_of(with_variances(expected, seed)), 14)[0], expected)


def test_flat_spectrum(covariance_of):
    matrix = np.random.default_rng(0).normal(size=(300, 200))
    variances, directions = climb(covariance_of(matrix), 10)
    assert_close(variances, svd(matrix)[0][:10])
    assert_same_directions(directions, svd(matrix)[1][:10])


@both_solvers
def test_constant_column_has_weight_zero_and_a_sum_adds_no_component(covariance_of, solver):
    pair = np.round(correlated(40, 2), 1) + 1e6
    matrix = np.column_stack([pair, np.round(pair.sum(axis=1), 1), np.full(40, 27.93)])
    variances, directions = climb(covariance_of(matrix), 4, solver)
    assert_close(variances, svd(matrix)[0][:2])
    assert (directions[:, 3] == 0).all()


def test_gradient_matches_finite_differences(covariance_of):
    matrix = correlated(25, 4)
    centred, w = matrix - matrix.mean(axis=0), np.array([0.1, -0.7, 0.5, 0.5])

    def f(w):
        return np.mean((centred @ w) ** 2)

    here = Objective(covariance_of(matrix), np.empty((4, 0))).at(w[:, None])
    assert_close(here.objective[0], f(w))
    assert_close(here.gradient[:, 0], [(f(w + h) - f(w - h)) / 2e-5 for h in 1e-5 * np.eye(4)], rtol=1e-7)


@pytest.mark.parametrize("eta", [0.001, 30])
def test_plain_step_is_exactly_the_classroom_one(covariance_of, eta):
    matrix = correlated(25, 3)
    centred, start = matrix - matrix.mean(axis=0), np.array([[0.6], [0.0], [0.8]])
    _, after = islice(plain_ascent(Objective(covariance_of(matrix), np.empty((3, 0))), start, eta), 2)
    stepped = start + eta * 2 / 25 * centred.T @ (centred @ start)
    assert_close(after.directions, stepped / np.linalg.norm(stepped))


@both_solvers
def test_running_out_of_steps_is_an_error(covariance_of, solver):
    with pytest.raises(NotConvergedError, match="max_iter="):
        climb(covariance_of(correlated(180, 90)), 3, solver, max_iter=1)


def test_only_small_step_problems_are_decomposed(covariance_of, monkeypatch):
    sizes, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: sizes.append(len(matrix)) or eigh(matrix))
    climb(covariance_of(correlated(800, 600)), 5)
    assert 0 < max(sizes) <= 150


@pytest.mark.parametrize("tol", [1e-5, 1e-11])
@pytest.mark.parametrize("ties", [11, 12, 13, 30])
def test_more_ties_than_a_climb_starts_with_are_all_found(ties, tol):
    expected = np.concatenate([np.ones(ties), np.linspace(0.9, 0.5, 20), np.linspace(0.05, 0.01, 300)])
    rows = with_variances(expected, rows=400)
    assert_close(climb(Summary.of(rows).covariance(), 25, tol=tol)[0], expected[:25], rtol=1e-7)


def test_objective_never_falls_and_looking_ahead_saves_steps(covariance_of):
    covariance, nothing = covariance_of(correlated(100, 30)), np.empty((30, 0))
    plain, accelerated = (trace_ascent(covariance, nothing, Solver(name))[0] for name in ("plain", "accelerated"))
    assert min(np.diff(plain).min(), np.diff(accelerated).min()) > -1e-10
    assert len(accelerated) < len(plain) / 2


@pytest.mark.parametrize("shape", [(50, 6), (9, 30), (1100, 1000)])
def test_residual_is_what_the_other_components_hold(covariance_of, shape):
    matrix = correlated(*shape)
    variances, directions = svd(matrix)
    trace = (covariance := covariance_of(matrix)).residual_variance(directions[:2].T, variances[:2])
    norm = covariance.residual_norm(directions[:2].T, variances[:2], trace)
    assert_close(trace, variances[2:].sum())
    assert_close(norm, np.linalg.norm(variances[2:]))


def test_near_ties_beyond_the_wanted_components():
    random, variances = np.random.default_rng(0), np.append(1 - 1e-6 * np.arange(9), np.linspace(0.999, 0.01, 191))
    noise, directions = random.normal(size=(300, 200)), np.linalg.qr(random.normal(size=(200, 200)))[0]
    rows = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(299 * variances) @ directions
    found, weights = climb(Summary.of(rows).covariance(), 2, max_iter=200)
    assert_close(found, variances[:2], rtol=1e-12)
    assert_same_directions(weights, directions[:2], atol=1e-5)


@pytest.mark.parametrize("columns", [8, 13, 30, 100])
def test_a_step_solves_no_more_than_half_of_the_problem(monkeypatch, columns):
    spans = []
    solve = ascent._best_in_span

    def watched(span, products):
        spans.append(span.shape[1])
        return solve(span, products)

    monkeypatch.setattr(ascent, "_best_in_span", watched)
    variances = 1 / np.arange(1, columns + 1)
    first = next(find_components(Summary.of(with_variances(variances, rows=200)).covariance(), Solver(), 10))
    assert_close(first.variance, 1)
    assert first.steps >= 3
    assert max(spans) <= columns // 2


@pytest.mark.parametrize(("rows", "columns", "share"), [(400, 300, 0.2), (3000, 600, 0.03)])
def test_many_equal_cells_give_no_component_past_the_rank(rows, columns, share):
    """Their rounding errors all point one way, so they add up to more than random ones do."""
    factors = sparse.random(rows, 5, share, random_state=0)
    matrix = (factors @ sparse.random(5, columns, 0.3, random_state=9)).toarray()
    assert_close(fit(matrix).explained_variance, svd(matrix)[0][:5])
