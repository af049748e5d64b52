"""Least squares of every column on one design, from cross-products that merge."""

from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import TINY, Matrix, Vector
from pca_cli.values import Value, added

Term = tuple[str, str | None]  # a column, with one of its levels or as a slope

CONSTANT: Term = ("", "")
NEGLIGIBLE = 1e-10  # of a design's largest eigenvalue, once its columns are scaled


class CrossProducts(Value):
    """Of a design D, whose first column is the constant, and the data Y."""

    rows: int
    terms: list[Term]
    design: Matrix  # DᵀD
    data: Matrix  # DᵀY, with 0 in the gaps
    in_gaps: dict[int, Matrix]  # DᵀD of the rows that lack a column, by that column

    @classmethod
    def of(cls, terms: Sequence[Term], design: Matrix, values: Matrix, weights: Vector | None) -> "CrossProducts":
        design = np.column_stack([np.ones(len(design)), design])
        weighted = design if weights is None else design * weights[:, None]
        gaps = np.isnan(values)
        in_gaps = {j: weighted[gaps[:, j]].T @ design[gaps[:, j]] for j in np.flatnonzero(gaps.any(axis=0)).tolist()}
        filled = np.where(gaps, 0, values) if in_gaps else values
        return cls(len(design), [CONSTANT, *terms], weighted.T @ design, weighted.T @ filled, in_gaps)

    def __add__(self, later: "CrossProducts") -> "CrossProducts":
        terms = list(dict.fromkeys(self.terms + later.terms))
        ours = self._on(terms)
        theirs = later._on(terms)
        in_gaps = added(ours.in_gaps, theirs.in_gaps)
        return CrossProducts(
            ours.rows + theirs.rows, terms, ours.design + theirs.design, ours.data + theirs.data, in_gaps
        )

    def mean(self, term: Term) -> float:
        return float(self.design[0, self.terms.index(term)] / max(self.design[0, 0], TINY))

    def varies(self, term: Term) -> bool:
        j = self.terms.index(term)
        return bool(self.design[j, j] - self.design[0, j] * self.mean(term) > NEGLIGIBLE * self.design[j, j])

    def _on(self, terms: list[Term]) -> "CrossProducts":
        """With these terms, among which are its own."""
        if terms == self.terms:
            return self
        position = {term: j for j, term in enumerate(terms)}
        places = [position[term] for term in self.terms]

        def widened(square: Matrix) -> Matrix:
            wide = np.zeros((len(terms), len(terms)))
            wide[np.ix_(places, places)] = square
            return wide

        data = np.zeros((len(terms), self.data.shape[1]))
        data[places] = self.data
        in_gaps = {j: widened(square) for j, square in self.in_gaps.items()}
        return CrossProducts(self.rows, terms, widened(self.design), data, in_gaps)


class Regression(Value):
    effects: Matrix  # on each column, of each removed term
    rank: int  # of the whole design
    freedom: int  # that the removed terms take
    determined: int | None  # the first removed covariate that the protected ones determine


def least_squares(
    products: CrossProducts, protected: Sequence[list[Term]], removed: Sequence[list[Term]]
) -> Regression:
    """Each covariate is the list of its terms. A column with gaps is fitted on the rows that have it."""
    constant = np.eye(len(products.terms), 1)
    kept = [_contrasts(products, terms) for terms in protected]
    taken = [_contrasts(products, terms) for terms in removed]

    def rank(*covariates: Matrix) -> int:
        contrasts = np.hstack([constant, *covariates])
        return int(np.linalg.matrix_rank(contrasts.T @ products.design @ contrasts, hermitian=True, rtol=NEGLIGIBLE))

    shortfalls = (rank(*kept) + rank(*taken[:n]) - 1 - rank(*kept, *taken[:n]) for n in range(1, len(taken) + 1))
    determined = next((i for i, shortfall in enumerate(shortfalls) if shortfall), None)
    contrasts = np.hstack([constant, *kept, *taken])
    right_sides = contrasts.T @ products.data
    coefficients = _inverse(contrasts, products.design) @ right_sides
    for j, absent in products.in_gaps.items():
        coefficients[:, j] = _inverse(contrasts, products.design - absent) @ right_sides[:, j]
    of_removed = np.hstack(taken)
    by_term = of_removed @ coefficients[-of_removed.shape[1] :]
    position = {term: j for j, term in enumerate(products.terms)}
    effects = by_term[[position[term] for terms in removed for term in terms]]
    return Regression(effects, rank(*kept, *taken), rank(*taken) - 1, determined)


def _contrasts(products: CrossProducts, terms: Sequence[Term]) -> Matrix:
    """The design times these gives a covariate's columns: levels that sum to zero, or a centred slope."""
    places = [products.terms.index(term) for term in terms]
    contrasts = np.zeros((len(products.terms), max(len(terms) - 1, 1)))
    if len(terms) == 1:
        contrasts[[0, places[0]], 0] = (-products.mean(terms[0]), 1)
    else:
        contrasts[places[:-1]] = np.eye(len(terms) - 1)
        contrasts[places[-1]] = -1
    mean_squares = ((products.design @ contrasts) * contrasts).sum(axis=0) / products.design[0, 0]
    return np.asarray(contrasts / np.sqrt(mean_squares))


def _inverse(contrasts: Matrix, design: Matrix) -> Matrix:
    """One removed covariate may be nested in another, and then their sum is all that can be known."""
    return np.asarray(np.linalg.pinv(contrasts.T @ design @ contrasts, hermitian=True, rtol=NEGLIGIBLE))
