"""How the solver divides its work between ascents and fast paths, and when an ascent stops."""

from itertools import islice
from unittest.mock import Mock

import numpy as np
import pytest

from pca_cli.core.solver import components
from pca_cli.core.solver.components import find_components, max_vectors_held, trace_ascent
from pca_cli.core.solver.eigendecomposition import Eigendecomposition, suits_eigendecomposition
from pca_cli.core.solver.fast_paths import FastPaths, min_components_for_share
from pca_cli.errors import NotConvergedError
from pca_cli.settings.fitting import Solver
from pca_cli.values import replace
from tests.core.examples import covariance_of, with_constant_column, with_variances
from tests.helpers import assert_close, assert_same_directions, svd

VARIANCES = 0.97 ** np.arange(80)
ROWS = with_constant_column(with_variances(VARIANCES, rows=90))
COVARIANCE = covariance_of(ROWS)
DIRECTIONS = svd(ROWS)[1].T
WIDE = covariance_of(np.random.default_rng(0).normal(size=(60, 4400)))


def first(k, covariance=COVARIANCE, guess=None, observe=lambda _: None, **options):
    return list(islice(find_components(covariance, Solver(**options), k, guess, observe), k))


def variances_of(found):
    return [component.variance for component in found]


@pytest.fixture
def ascents(monkeypatch):
    """Records each accelerated ascent, with its arguments: the objective, the start and the number wanted."""
    monkeypatch.setattr(components, "accelerated_ascent", Mock(wraps=components.accelerated_ascent))
    return components.accelerated_ascent


def numbers_wanted(ascents):
    return [call.args[2] for call in ascents.call_args_list]


def test_one_ascent_finds_several_components(ascents):
    assert_close(variances_of(first(6)), VARIANCES[:6])
    assert numbers_wanted(ascents) == [6]


def test_a_later_ascent_looks_only_for_the_components_that_are_still_missing(ascents):
    assert_close(variances_of(first(15)), VARIANCES[:15])
    assert numbers_wanted(ascents) == [13, 2]  # at most a third of a subspace of 40 dimensions


@pytest.mark.parametrize("units", [1e-6, 1e6])
@pytest.mark.parametrize(("third", "wanted"), [(2e-3, [3]), (0.5e-3, [3, 1])])
def test_a_component_a_thousand_times_smaller_is_left_for_a_later_ascent(ascents, units, third, wanted):
    variances = units * np.append([1, 0.5, third], np.geomspace(1e-4, 1e-6, 27))
    assert_close(variances_of(first(3, covariance_of(with_variances(variances)))), variances[:3])
    assert numbers_wanted(ascents) == wanted


@pytest.mark.parametrize("units", [1e-6, 1e6])
def test_what_may_be_rounding_noise_is_tried_with_a_single_component(ascents, units):
    variances = units * np.append([1, 0.5], 1e-13 * 0.7 ** np.arange(28))
    assert_close(variances_of(first(5, covariance_of(with_variances(variances)))), variances[:5], rtol=1e-7)
    assert numbers_wanted(ascents) == [5, 1, 2]


def test_asking_for_many_components_of_a_narrow_table_does_not_bring_on_an_eigendecomposition():
    found = list(find_components(covariance_of(with_variances(VARIANCES[:32])), Solver(), expected=100))
    assert_close(variances_of(found), VARIANCES[:32])
    assert all(component.steps for component in found)


@pytest.mark.parametrize(("tol", "fewest", "most"), [(1e-3, 1, 12), (0.05, 14, 20)])
def test_a_rough_ascent_starts_a_direction_for_each_component(ascents, tol, fewest, most):
    covariance = covariance_of(np.random.default_rng(0).normal(size=(240, 240)) * 0.99 ** np.arange(240))
    first(14, covariance, tol=tol)
    assert fewest <= ascents.call_args_list[0].args[1].shape[1] <= most
    assert tol < 0.01 or ascents.call_count == 1


@pytest.mark.parametrize(
    ("variances", "expected"),
    [
        ([9, 8, 7, 6, 5, 4], 6),
        ([9, 8, 8, 6, 5, 4], 6),  # four starting directions would have found a third member of this tie
        ([9, 8, 8, 8, 5, 4], 4),
        ([9, 9, 9, 6, 5, 4], 3),
    ],
)
def test_components_after_a_tie_nearly_as_large_as_the_block_are_left_for_a_new_ascent(variances, expected):
    assert components._count_in_order(np.array(variances), width=4, tol=1e-11) == expected


@pytest.mark.parametrize("name", ["accelerated", "plain"])
def test_a_good_guess_saves_steps(name):
    rows = with_constant_column(with_variances(0.5 ** np.arange(20)))
    covariance = covariance_of(rows)
    for component in first(4, covariance, guess=svd(rows)[1][:4].T, name=name, tol=1e-4):
        assert component.steps == 1
    assert first(4, covariance, name=name, tol=1e-4)[0].steps > 1


def test_a_guess_at_a_saddle_point_still_leads_to_the_first_component():
    assert_close(variances_of(first(1, guess=DIRECTIONS[:, 1:2])), [1])


def test_the_plain_ascent_moves_one_direction_however_many_are_guessed():
    observe = Mock()
    first(3, guess=DIRECTIONS[:, :3], observe=observe, name="plain", tol=1e-4)
    assert {call.args[0].directions.shape[1] for call in observe.call_args_list} == {1}


def test_a_guess_is_followed_instead_of_the_fast_path():
    observe = Mock()
    first(1, WIDE, guess=np.eye(4400, 1), observe=observe, tol=0.1)
    assert len(observe.call_args_list[0].args[0].directions) == 4400


@pytest.mark.parametrize(("name", "patience"), [("accelerated", 5), ("plain", 20)])
def test_an_unreachable_tolerance_is_given_up_after_some_steps_without_improvement(name, patience):
    covariance = covariance_of(with_constant_column(with_variances(0.3 ** np.arange(12))))
    values, residuals = trace_ascent(covariance, np.empty((13, 0)), Solver(name, tol=1e-30))
    assert_close(values[-1], 59 / 60)  # the objective divides by the number of rows
    assert len(residuals) - 1 - residuals.argmin() == patience


@pytest.mark.parametrize(("deviation", "refinements"), [(0.1, 1), (1e-6, 2)])
def test_a_component_is_refined_twice_if_some_columns_are_very_small(monkeypatch, deviation, refinements):
    monkeypatch.setattr(components, "orthonormalise_by_cholesky", Mock(wraps=components.orthonormalise_by_cholesky))
    first(1, covariance_of(with_variances([3, 2, 1]) * [1, 1, deviation]))
    assert components.orthonormalise_by_cholesky.call_count == refinements


@pytest.mark.parametrize(
    ("options", "remedies"),
    [
        ({"name": "accelerated", "max_iter": 3}, {"max_iter="}),
        ({"name": "plain", "max_iter": 30}, {"max_iter=", "solver="}),
        ({"name": "plain", "max_iter": 30, "eta": 100.0}, {"max_iter=", "solver=", "eta="}),
    ],
)
def test_a_failed_ascent_names_its_component_and_the_remedies_that_apply(options, remedies):
    covariance = covariance_of(with_variances([100, 10, *np.linspace(1, 0.5, 48)]))
    with pytest.raises(NotConvergedError, match="PC3 ") as error:
        first(3, covariance, **options)
    assert {remedy for remedy in ("max_iter=", "solver=", "eta=") if remedy in str(error.value)} == remedies


def test_the_memory_estimate_covers_the_subspace_and_the_components():
    # Each direction of the subspace is held with its product, before and after a step.
    kept, added = 3 * 10, 120
    assert max_vectors_held(10, rank=1000) >= 4 * (kept + added)
    assert max_vectors_held(10, rank=20) >= 4 * (20 + 10)
    assert max_vectors_held(500, rank=1000) >= max_vectors_held(100, rank=1000) + 400


@pytest.mark.parametrize(
    ("k", "columns", "expected"), [(48, 60, False), (49, 60, True), (50, 1200, True), (50, 1201, False)]
)
def test_an_eigendecomposition_needs_over_48_components_and_one_for_every_24_columns(k, columns, expected):
    assert suits_eigendecomposition(k, covariance_of(np.eye(2, columns))) == expected


def test_a_wide_table_is_not_decomposed_as_it_stands():
    assert not suits_eigendecomposition(4400, WIDE)
    assert min_components_for_share(0.99, WIDE, seed=0) == 0


@pytest.mark.parametrize("units", [1e-10, 1e10])
def test_many_components_need_no_ascent_in_any_units(units):
    found = first(49, covariance_of(ROWS * units))
    assert_close(variances_of(found), VARIANCES[:49] * units**2)
    assert {component.steps for component in found} == {0}


def test_the_plain_solver_takes_no_fast_path():
    assert next(find_components(COVARIANCE, Solver("plain", tol=0.1), expected=60)).steps > 0


@pytest.mark.parametrize(("share", "is_decomposed"), [(0.6, False), (0.8, True)])
def test_the_ascent_hands_over_once_it_can_tell_that_a_share_needs_many_components(share, is_decomposed):
    covariance = covariance_of(with_variances(np.linspace(20, 19, 80), rows=90))
    found = list(islice(find_components(covariance, Solver(tol=1e-4), expected=10, share=share), 11))
    assert found[0].steps > 0
    assert (found[10].steps == 0) == is_decomposed


def test_the_ascent_takes_over_for_good_where_the_eigendecomposition_fails(monkeypatch):
    variances = np.append([1, 0.5], 1e-12 * VARIANCES[:58])
    refine = Mock(wraps=Eigendecomposition.refined_directions)
    monkeypatch.setattr(Eigendecomposition, "refined_directions", lambda *arguments: refine(*arguments))
    found = list(islice(find_components(covariance_of(with_variances(variances, rows=70)), Solver(), 60), 14))
    assert_close(variances_of(found), variances[:14], rtol=1e-7)
    assert [component.steps == 0 for component in found] == [True] * 2 + [False] * 12
    first_refined = [call.args[1] for call in refine.call_args_list]
    assert max(first_refined) <= 3  # it is not tried again before each later ascent


@pytest.mark.parametrize("n_found", [0, 5])
def test_the_eigendecomposition_offers_just_the_components_that_reach_a_share(n_found):
    share = VARIANCES[:60].sum() / VARIANCES.sum() - 1e-6
    candidates = FastPaths(COVARIANCE, solve=None).candidates(DIRECTIONS[:, :n_found], needed=49, share=share)
    assert_same_directions(candidates.directions.T, DIRECTIONS.T[n_found:60])


def test_newtons_method_corrects_the_small_components_of_an_eigendecomposition():
    rows = with_variances(np.append([1e12, 1e11], VARIANCES[:20]))
    refined = Eigendecomposition(covariance_of(rows)).refined_directions(2, 22)
    assert_same_directions(refined.T, svd(rows)[1][2:], atol=1e-8)


@pytest.mark.parametrize(
    ("tol", "expected", "n_samples", "length"),
    [(1e-3, 2, 2000, 61), (0.1, 2, 60, 61), (0.1, 2, 2000, 4400)],
)
def test_a_wide_table_is_solved_on_its_short_side_unless_a_rough_ascent_is_quicker(tol, expected, n_samples, length):
    observe = Mock()
    first(expected, replace(WIDE, n_samples=n_samples), observe=observe, tol=tol)
    assert {len(call.args[0].directions) for call in observe.call_args_list} == {length}


def test_many_rough_components_of_a_wide_table_are_still_decomposed():
    assert first(49, replace(WIDE, n_samples=2000), tol=0.1)[-1].steps == 0


def test_the_short_side_is_solved_only_as_far_as_it_is_needed():
    solutions = iter([(direction, 1) for direction in np.eye(61)[:10]])
    fast_paths = FastPaths(WIDE, lambda _: solutions)
    found = fast_paths.candidates(np.empty((4400, 0)), needed=3, share=None).directions
    fast_paths.candidates(found, needed=2, share=None)
    assert len(list(solutions)) == 10 - 3 - 2


@pytest.mark.parametrize("units", [1e-100, 1e100])
def test_the_bound_for_a_share_does_not_depend_on_the_units(units):
    rows = np.random.default_rng(0).normal(size=(150, 200))
    bound = min_components_for_share(0.9, covariance_of(rows), seed=0)
    variances = svd(rows)[0]
    assert 20 < bound <= np.searchsorted(variances.cumsum(), 0.9 * variances.sum()) + 1
    assert min_components_for_share(0.9, covariance_of(rows * units), seed=0) == bound
