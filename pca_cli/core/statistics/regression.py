"""Least squares of every column on one design.

The factor with the most levels is swept out first (Frisch, Waugh and Lovell). That needs only each level's means,
and leaves a system of equations as small as the other covariates.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from pca_cli.core.arrays import Indices, Mask, Matrix, Vector
from pca_cli.core.statistics.design import ALL_ROWS, CONSTANT, CrossProducts, Term
from pca_cli.values import Value, cached

NEGLIGIBLE = 1e-10  # the share of a sum of squares that may be rounding error

Terms = tuple[Term, ...]  # of one covariate: its levels, or its slope


class Regression(Value):
    effects: Matrix  # on each column, of each removed term
    rank: int  # of the whole design
    degrees_of_freedom: int  # that the removed terms take
    determined: int | None  # the first removed covariate that the protected ones determine


def varies(products: CrossProducts, term: Term) -> bool:
    mean_square = products.mean_square(term)
    return mean_square - products.mean(term) ** 2 > NEGLIGIBLE * mean_square


def least_squares(products: CrossProducts, protected: Sequence[Terms], removed: Sequence[Terms]) -> Regression:
    """The effects have the shape (removed terms, d), and those of a factor's levels sum to zero.

    A column with gaps is fitted on the rows that have it.
    """

    @cache
    def equations(*covariates: Terms) -> _Equations:
        return _Layout.of(products, covariates).equations()

    def rank(*covariates: Terms) -> int:
        return equations(*covariates).rank

    def shortfall(*taken: Terms) -> int:
        """How many dimensions these covariates share with the protected ones, apart from the constant."""
        return rank(*protected) + rank(*taken) - 1 - rank(*protected, *taken) if protected else 0

    determined = next((i for i in range(len(removed)) if shortfall(*removed[: i + 1])), None)
    whole = equations(*protected, *removed)
    by_term = whole.effects(products.data)
    for subset in products.subsets[1:].tolist():
        column = [subset - 1]
        by_term[:, column] = whole.layout.equations(without=subset).effects(products.data[:, column])
    effects = by_term[[products.position[term] for terms in removed for term in terms]]
    return Regression(effects, whole.rank, rank(*removed) - 1, determined)


class _Contrasts(Value):
    """A sparse matrix C, such that DC has the columns of some covariates, each with a mean square of 1.

    Each column is a term less a multiple of its base: a level less the last level, or a slope less its mean.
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
        """CᵀM, from the rows of M for the terms and for their bases."""
        return (term_rows - self.multiples[:, None] * base_rows) / self.scales[:, None]

    def transposed_times(self, matrix: Matrix) -> Matrix:
        return self.of_rows(matrix[self.terms], matrix[self.bases])

    def times(self, coefficients: Matrix, terms: int) -> Matrix:
        product = np.zeros((terms, coefficients.shape[1]))
        product[self.terms] = coefficients / self.scales[:, None]
        np.subtract.at(product, self.bases, self.multiples[:, None] * product[self.terms])
        return product


class _Layout(Value):
    """Some covariates, as the factor that is swept out and the others. With no factor, the constant is swept out."""

    products: CrossProducts
    levels: Indices  # the positions of the swept terms
    level_scales: Vector  # of the swept factor's contrasts
    others: _Contrasts

    @classmethod
    def of(cls, products: CrossProducts, covariates: Sequence[Terms]) -> "_Layout":
        factors = [terms for terms in covariates if len(terms) > 1]
        swept = max(factors, key=len, default=(CONSTANT,))
        levels = np.array([products.position[term] for term in swept])
        level_scales = _Contrasts.of(products, [swept] if factors else []).scales
        others = _Contrasts.of(products, [terms for terms in covariates if terms is not swept])
        return cls(products, levels, level_scales, others)

    def equations(self, without: int | None = None) -> "_Equations":
        """For all the rows, or for those that are not in the subset `without`."""
        weights, crossed = self._of_all_rows
        least_weights = NEGLIGIBLE * weights
        if without is not None:
            absent_weights, absent_crossed = self._of_subset(without)
            weights = weights - absent_weights
            crossed = crossed - absent_crossed
        is_empty = weights <= least_weights
        reciprocals = np.divide(1, weights, out=np.zeros_like(weights), where=~is_empty)
        with_levels = crossed[:, self.levels]
        means = (with_levels * reciprocals).T
        within = self.others.transposed_times(crossed.T) - with_levels @ means
        return _Equations(self, is_empty, reciprocals, means, within)

    @cached
    def _of_all_rows(self) -> tuple[Vector, Matrix]:
        return self._of_subset(ALL_ROWS)

    def _of_subset(self, subset: int) -> tuple[Vector, Matrix]:
        """The weight of each swept level, and the products of the other columns with every term."""
        bases, base_of_term = np.unique(self.others.bases, return_inverse=True)
        rows = self.products.gram_rows(np.append(self.others.terms, bases), subset)
        term_rows, base_rows = np.split(rows, [len(self.others.terms)])
        return self.products.sums(subset)[self.levels], self.others.of_rows(term_rows, base_rows[base_of_term])


class _Equations(Value):
    """The normal equations, for an intercept in each of the swept levels and a coefficient for each other column."""

    layout: _Layout
    is_empty: Mask  # for each level
    reciprocals: Vector  # of each level's weight, or 0 if it is empty
    means: Matrix  # in each level, of each other column
    within: Matrix  # the cross-products of the other columns about those means

    @property
    def rank(self) -> int:
        return int((~self.is_empty).sum() + len(self.within) - self._null_space.shape[1])

    def effects(self, data: Matrix) -> Matrix:
        """Of each term on each column, from DᵀY."""
        layout = self.layout
        level_sums = data[layout.levels]
        coefficients = self._solved(layout.others.transposed_times(data) - self.means.T @ level_sums)
        intercepts = self.reciprocals[:, None] * level_sums - self.means @ coefficients
        intercepts, coefficients = self._minimum_norm(intercepts, coefficients)
        effects = layout.others.times(coefficients, len(data))
        effects[layout.levels] = intercepts - intercepts.mean(axis=0)
        return effects

    @cached
    def _null_space(self) -> Matrix:
        """The orthonormal combinations of the other columns that do not vary within any level."""
        negligible = NEGLIGIBLE * self.layout.products.weight
        try:  # Cholesky's factor exists only if there are none, and takes a tenth of the time of the eigenvectors
            np.linalg.cholesky(self.within - negligible * np.eye(len(self.within)))
        except np.linalg.LinAlgError:
            squares, vectors = np.linalg.eigh(self.within)
            return vectors[:, squares <= negligible]
        return np.zeros((len(self.within), 0))

    def _solved(self, right_sides: Matrix) -> Matrix:
        """One solution. Adding variance along the null space makes the matrix regular, and changes no fitted value."""
        padding = self.layout.products.weight * self._null_space @ self._null_space.T
        return np.asarray(np.linalg.solve(self.within + padding, right_sides))

    def _minimum_norm(self, intercepts: Matrix, coefficients: Matrix) -> tuple[Matrix, Matrix]:
        """The solution with the same fitted values and the least norm in contrasts, as the pseudoinverse gives it.

        There is a choice if one covariate is nested in another, or if a column has only gaps in some level.
        """
        empty = np.flatnonzero(self.is_empty)
        if not len(empty) and not self._null_space.size:
            return intercepts, coefficients
        of_empty = np.arange(len(intercepts))[:, None] == empty
        free_intercepts = np.hstack([-self.means @ self._null_space, of_empty])
        free_coefficients = np.pad(self._null_space, [(0, 0), (0, len(empty))])
        free = self._in_contrasts(free_intercepts, free_coefficients)
        excess = np.linalg.solve(free.T @ free, free.T @ self._in_contrasts(intercepts, coefficients))
        return intercepts - free_intercepts @ excess, coefficients - free_coefficients @ excess

    def _in_contrasts(self, intercepts: Matrix, coefficients: Matrix) -> Matrix:
        constant = intercepts.mean(axis=0)
        return np.vstack([constant, (intercepts[:-1] - constant) * self.layout.level_scales[:, None], coefficients])
