"""Effects from merged sums, against least squares on a dense design."""

import tracemalloc
from functools import reduce
from operator import add

import numpy as np
import pytest

from pca_cli.core.statistics.design import CONSTANT, CrossProducts, Design
from pca_cli.core.statistics.regression import least_squares, varies

N = 300


def covariates():
    """Whole numbers are levels, and the others are slopes."""
    random = np.random.default_rng(0)
    plate = np.sort(random.integers(40, size=N))  # so that the blocks have different levels
    return {
        "plate": plate,
        "site": plate // 7,
        "day": random.integers(9, size=N),
        "sex": random.integers(2, size=N),
        "age": random.normal(50, 10, size=N),
        "dose": random.normal(size=N),
        "warmth": random.normal(size=40)[plate],
    }


def terms_of(name, column):
    return ((name, None),) if column.dtype == float else tuple((name, str(level)) for level in np.unique(column))


def products_of(columns, values, weights):
    slopes = {name: column for name, column in columns.items() if column.dtype == float}
    terms = [CONSTANT, *((name, None) for name in slopes)]
    codes = []
    for name, column in columns.items():
        if name not in slopes:
            codes.append(len(terms) + np.unique(column, return_inverse=True)[1])
            terms += terms_of(name, column)
    design = Design(terms, np.column_stack([np.ones(len(values)), *slopes.values()]), codes)
    return CrossProducts.of(design, values, weights)


def fitted(columns, protected, removed, values, weights):
    blocks = np.split(np.arange(len(values)), [0, 1, 90, 200])
    parts = (
        products_of({name: columns[name][rows] for name in protected + removed}, values[rows], weights[rows])
        for rows in blocks
    )
    sides = ([terms_of(name, columns[name]) for name in side] for side in (protected, removed))
    return least_squares(reduce(add, parts), *sides)


def dense(column, weights):
    """A covariate's columns with a mean square of 1, and the matrix that turns their coefficients into effects."""
    if column.dtype == float:
        contrasts = np.eye(1)
        design = column[:, None] - np.average(column, weights=weights)
    else:
        levels, codes = np.unique(column, return_inverse=True)
        contrasts = np.vstack([np.eye(len(levels) - 1), -np.ones(len(levels) - 1)])
        design = contrasts[codes]
    scale = np.sqrt(np.average(design**2, axis=0, weights=weights))
    return design / scale, contrasts / scale


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("protected", "removed"),
    [
        ([], ["plate"]),
        ([], ["age", "dose"]),
        ([], ["day", "age", "plate", "sex"]),
        (["plate", "dose"], ["day", "age"]),
        (["sex"], ["site", "plate"]),
        ([], ["warmth", "plate"]),
    ],
)
def test_effects_are_the_shortest_solution_on_a_dense_design(protected, removed, is_weighted):
    columns = covariates()
    random = np.random.default_rng(1)
    weights = random.uniform(0.1, 3, N) if is_weighted else np.ones(N)
    values = random.normal(5, 1, size=(N, 6))
    values[random.random(N) < 0.3, 1] = np.nan
    values[columns["plate"] % 13 == 0, 2] = np.nan  # whole levels, and the last one among them
    values[columns["day"] == 3, 3] = np.nan
    values[20:, 4] = np.nan  # fewer rows than terms
    values[:, 5] = np.nan

    fit = fitted(columns, protected, removed, values, weights)

    coded = {name: dense(columns[name], weights) for name in protected + removed}
    design = np.column_stack([np.ones(N), *(part for part, _ in coded.values())])
    borders = np.cumsum([1, *(part.shape[1] for part, _ in coded.values())])[:-1]
    for column, effects in zip(values.T, fit.effects.T, strict=True):
        seen = ~np.isnan(column)
        roots = np.sqrt(weights[seen])
        solution = np.linalg.lstsq(design[seen] * roots[:, None], column[seen] * roots, rcond=1e-9)[0]
        coefficients = dict(zip(coded, np.split(solution, borders)[1:], strict=True))
        expected = np.concatenate([coded[name][1] @ coefficients[name] for name in removed])
        np.testing.assert_allclose(effects, expected, atol=1e-9)
    of_removed = np.column_stack([np.ones(N), *(coded[name][0] for name in removed)])
    assert fit.rank == np.linalg.matrix_rank(design)
    assert fit.degrees_of_freedom == np.linalg.matrix_rank(of_removed) - 1
    assert fit.first_confounded is None


@pytest.mark.parametrize(("protected", "removed"), [("plate", "site"), ("site", "plate"), ("plate", "warmth")])
def test_a_covariate_that_the_protected_one_determines_is_named(protected, removed):
    assert fitted(covariates(), [protected], ["day", removed], np.ones((N, 1)), np.ones(N)).first_confounded == 1


def test_many_levels_with_gaps_need_no_square_of_the_levels():
    random = np.random.default_rng(2)
    columns = {"plate": np.arange(8000) % 2000}
    values = np.where(random.random((8000, 3)) < 0.02, np.nan, random.normal(size=(8000, 3)))
    tracemalloc.start()
    fit = fitted(columns, [], ["plate"], values, np.ones(8000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    means = np.nanmean(values.reshape(4, 2000, 3), axis=0)
    np.testing.assert_allclose(fit.effects, means - means.mean(axis=0), atol=1e-12)
    assert peak < 8 * 2000**2 / 4


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_a_slope_varies_unless_it_is_constant_whatever_its_unit(unit):
    columns = {"dose": unit * np.array([1.0, 2, 3]), "fixed": unit * np.full(3, 0.1)}
    products = products_of(columns, np.ones((3, 1)), np.ones(3))
    assert varies(products, ("dose", None))
    assert not varies(products, ("fixed", None))


def test_a_level_varies_unless_every_row_has_it():
    products = products_of({"day": np.array([1, 1, 2]), "site": np.array([7, 7, 7])}, np.ones((3, 1)), np.ones(3))
    assert varies(products, ("day", "1"))
    assert not varies(products, ("site", "7"))


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_unit_of_the_row_weights_does_not_change_the_effects(unit):
    values = np.random.default_rng(1).normal(size=(N, 1))
    expected = fitted(covariates(), [], ["site", "plate", "age"], values, np.ones(N))
    found = fitted(covariates(), [], ["site", "plate", "age"], values, np.full(N, unit))
    assert found.rank == expected.rank
    np.testing.assert_allclose(found.effects, expected.effects, atol=1e-9)
