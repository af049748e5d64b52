"""Least-squares regression of every column on the same design, computed from its cross-products.

The factor with the most levels is swept out first (Frisch, Waugh and Lovell). That needs only each level's means,
and leaves one equation for each term of the other covariates.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.core.statistics.design import ALL_ROWS, CONSTANT, CrossProducts, Term
from pca_cli.values import Value, cached

NEGLIGIBLE = 1e-10  # the share of a sum of squares that may be rounding error

Terms = tuple[Term, ...]  # the terms of one covariate: its levels, or its slope


class Regression(Value):
    """The result of a regression on the protected and the removed covariates together."""

    effects: Matrix  # removed terms × d: the effect of each removed term on each column
    rank: int  # the rank of the whole design
    degrees_of_freedom: int  # the number that the removed terms use up
    first_confounded: int | None  # the position of the first removed covariate that the protected ones confound


def varies(products: CrossProducts, term: Term) -> bool:
    """Return True if a term's variance is larger than rounding error."""
    mean_square = products.mean_square(term)
    return mean_square - products.mean(term) ** 2 > NEGLIGIBLE * mean_square


def least_squares(products: CrossProducts, protected: Sequence[Terms], removed: Sequence[Terms]) -> Regression:
    """Regress each of d columns on all the covariates, and return the effects of the `removed` covariates.

    The effects of a factor's levels sum to zero.
    A column with missing values is fitted on the rows where it is observed.
    """

    @cache
    def equations(*covariates: Terms) -> _Equations:
        return _Layout.of(products, covariates).equations()

    def rank(*covariates: Terms) -> int:
        return equations(*covariates).rank

    def shared_dimensions(*covariates: Terms) -> int:
        """Return how many dimensions these covariates share with the protected ones, apart from the constant."""
        return rank(*protected) + rank(*covariates) - 1 - rank(*protected, *covariates) if protected else 0

    first_confounded = next((i for i in range(len(removed)) if shared_dimensions(*removed[: i + 1])), None)
    full_model = equations(*protected, *removed)
    by_term = full_model.effects(products.data)
    for subset in products.subsets[1:].tolist():
        column = [subset - 1]
        by_term[:, column] = full_model.layout.equations(without=subset).effects(products.data[:, column])
    effects = by_term[[products.position[term] for terms in removed for term in terms]]
    return Regression(effects, full_model.rank, rank(*removed) - 1, first_confounded)


class _Contrasts(Value):
    """A sparse matrix C that turns the design D into contrasts DC for some covariates, each with a mean square of 1.

    Each contrast is a term minus a multiple of a base term: a level minus the last level, or a slope minus its mean.
    """

    terms: Indices
    bases: Indices
    multiples: Vector
    scales: Vector

    @classmethod
    def of(cls, products: CrossProducts, covariates: Sequence[Terms]) -> "_Contrasts":
        terms: list[int] = []
        bases: list[int] = []
        multiples: list[float] = []
        mean_squares: list[float] = []
        for covariate in covariates:
            is_slope = len(covariate) == 1
            base = CONSTANT if is_slope else covariate[-1]
            for term in covariate if is_slope else covariate[:-1]:
                mean = products.mean(term)
                terms.append(products.position[term])
                bases.append(products.position[base])
                multiples.append(mean if is_slope else 1)
                mean_squares.append(products.mean_square(term) - mean**2 if is_slope else mean + products.mean(base))
        return cls(np.array(terms, np.intp), np.array(bases, np.intp), np.array(multiples), np.sqrt(mean_squares))

    def of_rows(self, term_rows: Matrix, base_rows: Matrix) -> Matrix:
        """Return CᵀM, given the rows of M for the terms and for their base terms."""
        return (term_rows - self.multiples[:, None] * base_rows) / self.scales[:, None]

    def transposed_times(self, matrix: Matrix) -> Matrix:
        """Return CᵀM (contrasts × d) for a matrix M (terms × d)."""
        return self.of_rows(matrix[self.terms], matrix[self.bases])

    def times(self, coefficients: Matrix, n_terms: int) -> Matrix:
        """Return CB (n_terms × d) for the coefficients B (contrasts × d)."""
        product = np.zeros((n_terms, coefficients.shape[1]))
        product[self.terms] = coefficients / self.scales[:, None]
        np.subtract.at(product, self.bases, self.multiples[:, None] * product[self.terms])
        return product


class _Layout(Value):
    """Covariates, split into the factor to sweep out and the others. With no factor, the constant is swept out."""

    products: CrossProducts
    levels: Indices  # the positions of the swept terms
    level_scales: Vector  # the scales of the swept factor's contrasts
    others: _Contrasts  # the contrasts of all the other covariates

    @classmethod
    def of(cls, products: CrossProducts, covariates: Sequence[Terms]) -> "_Layout":
        factors = [terms for terms in covariates if len(terms) > 1]
        swept = max(factors, key=len, default=(CONSTANT,))
        levels = np.array([products.position[term] for term in swept])
        level_scales = _Contrasts.of(products, [swept] if factors else []).scales
        others = _Contrasts.of(products, [terms for terms in covariates if terms is not swept])
        return cls(products, levels, level_scales, others)

    def equations(self, without: int | None = None) -> "_Equations":
        """Return the normal equations for all the rows, or for the rows outside the subset `without`."""
        weights, crossed = self._products_of_all_rows
        min_weights = NEGLIGIBLE * weights
        if without is not None:
            absent_weights, absent_crossed = self._products_of_subset(without)
            weights = weights - absent_weights
            crossed = crossed - absent_crossed
        is_empty = weights <= min_weights
        reciprocals = np.divide(1, weights, out=np.zeros_like(weights), where=~is_empty)
        with_levels = crossed[:, self.levels]
        means = (with_levels * reciprocals).T
        within = self.others.transposed_times(crossed.T) - with_levels @ means
        return _Equations(self, is_empty, reciprocals, means, within)

    @cached
    def _products_of_all_rows(self) -> tuple[Vector, Matrix]:
        return self._products_of_subset(ALL_ROWS)

    def _products_of_subset(self, subset: int) -> tuple[Vector, Matrix]:
        """Return a subset's weight in each swept level, and its products of the other contrasts with every term."""
        bases, base_of_term = np.unique(self.others.bases, return_inverse=True)
        rows = self.products.gram_rows(np.append(self.others.terms, bases), subset)
        term_rows, base_rows = np.split(rows, [len(self.others.terms)])
        return self.products.sums(subset)[self.levels], self.others.of_rows(term_rows, base_rows[base_of_term])


class _Equations(Value):
    """The normal equations for one intercept per swept level and one coefficient per other contrast."""

    layout: _Layout
    is_empty: Mask  # True for a level with no rows
    reciprocals: Vector  # 1 / the weight of each level, or 0 for an empty level
    means: Matrix  # levels × contrasts: the mean of each other contrast in each level
    within: Matrix  # contrasts × contrasts: their cross-products about those means

    @property
    def rank(self) -> int:
        return int((~self.is_empty).sum() + len(self.within) - self._null_space.shape[1])

    def effects(self, data: Matrix) -> Matrix:
        """Return the effect of each term on each column (terms × d), given DᵀY (terms × d)."""
        layout = self.layout
        level_sums = data[layout.levels]
        coefficients = self._solve(layout.others.transposed_times(data) - self.means.T @ level_sums)
        intercepts = self.reciprocals[:, None] * level_sums - self.means @ coefficients
        intercepts, coefficients = self._minimum_norm(intercepts, coefficients)
        effects = layout.others.times(coefficients, len(data))
        effects[layout.levels] = intercepts - intercepts.mean(axis=0)
        return effects

    @cached
    def _null_space(self) -> Matrix:
        """An orthonormal basis for the combinations of the other contrasts that do not vary within any level."""
        negligible = NEGLIGIBLE * self.layout.products.weight
        # The Cholesky factor exists only if the null space is empty. It takes a tenth as long as the eigenvectors.
        try:
            np.linalg.cholesky(self.within - negligible * np.eye(len(self.within)))
        except np.linalg.LinAlgError:
            squares, vectors = np.linalg.eigh(self.within)
            return vectors[:, squares <= negligible]
        return np.zeros((len(self.within), 0))

    def _solve(self, right_sides: Matrix) -> Matrix:
        """Return one solution of the equations.

        Adding variance along the null space makes the matrix invertible, and changes no fitted value.
        """
        padding = self.layout.products.weight * self._null_space @ self._null_space.T
        return np.asarray(np.linalg.solve(self.within + padding, right_sides))

    def _minimum_norm(self, intercepts: Matrix, coefficients: Matrix) -> tuple[Matrix, Matrix]:
        """Return the solution with the same fitted values and the smallest norm in contrasts, as a pseudoinverse would.

        The solution is not unique if one covariate is nested in another, or if a column is missing throughout a level.
        """
        empty = np.flatnonzero(self.is_empty)
        if not len(empty) and not self._null_space.size:
            return intercepts, coefficients
        empty_indicators = np.arange(len(intercepts))[:, None] == empty
        free_intercepts = np.hstack([-self.means @ self._null_space, empty_indicators])
        free_coefficients = np.pad(self._null_space, [(0, 0), (0, len(empty))])
        free = self._in_contrasts(free_intercepts, free_coefficients)
        excess = np.linalg.solve(free.T @ free, free.T @ self._in_contrasts(intercepts, coefficients))
        return intercepts - free_intercepts @ excess, coefficients - free_coefficients @ excess

    def _in_contrasts(self, intercepts: Matrix, coefficients: Matrix) -> Matrix:
        """Express a solution as a stack of the constant, the swept factor's contrasts and the other contrasts."""
        constant = intercepts.mean(axis=0)
        return np.vstack([constant, (intercepts[:-1] - constant) * self.layout.level_scales[:, None], coefficients])
