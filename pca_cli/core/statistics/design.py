"""Cross-products of a design matrix D that can be summed over blocks of rows. Neither D nor DᵀD is ever formed."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from pca_cli.core.arrays import TINY, Indices, Mask, Matrix, Vector
from pca_cli.values import Value, cached

Term = tuple[str, str | None]  # a column, with one of its levels or as a slope

CONSTANT: Term = ("", "")
# Subset 0 is all the rows, and is always stored first. Subset j + 1 is the rows with a gap in column j.
ALL_ROWS = 0


class Design(Value):
    """Of n rows. Its terms are the constant, the slopes, and then the levels of each factor in turn."""

    terms: list[Term]
    numbers: Matrix  # (n, s): the constant and the slopes
    codes: Sequence[Indices]  # for each factor, the position of each row's level among the terms

    def transposed_times(self, values: Matrix) -> Matrix:
        """DᵀY, with the shape (terms, d), for values Y (n, d)."""
        d = values.shape[1]
        sums = np.zeros((len(self.terms), d))
        sums[: self.numbers.shape[1]] = self.numbers.T @ values
        for codes in self.codes:
            places = codes[:, None] * d + np.arange(d)
            sums += np.bincount(places.ravel(), values.ravel(), sums.size).reshape(sums.shape)
        return sums

    def numeric_products(self, is_member: Mask, weights: Vector) -> Matrix:
        """The first s columns of the weighted DᵀD in each subset of the rows, with the shape (subsets, terms, s).

        `is_member` has the shape (subsets, n). The work grows with the number of members.
        """
        s = self.numbers.shape[1]
        weighted = self.numbers * weights[:, None]
        sums = np.zeros((len(is_member), len(self.terms), s))
        for of_subset, members in zip(sums, is_member, strict=True):
            of_subset[:s] = weighted[members].T @ self.numbers[members]
        subsets, rows = np.nonzero(is_member)
        for codes in self.codes:
            for j in range(s):
                np.add.at(sums[:, :, j], (subsets, codes[rows]), weighted[rows, j])
        return sums


class Contingency(Value):
    """The weight of the rows that have two levels of different factors, in each subset. Zeros are not stored."""

    shape: tuple[int, int, int]  # subsets, terms, terms
    places: Indices  # in the flattened array of that shape, ascending
    weights: Vector

    @classmethod
    def of(cls, shape: tuple[int, int, int], places: Indices, weights: Vector) -> "Contingency":
        """Weights (m,) with the same place (m,) are added up."""
        order = np.argsort(places, kind="stable")
        places = places[order]
        starts = np.flatnonzero(np.diff(places, prepend=-1))
        return cls(shape, places[starts], np.add.reduceat(weights[order], starts))

    def __add__(self, later: "Contingency") -> "Contingency":
        return self.of(self.shape, np.append(self.places, later.places), np.append(self.weights, later.weights))

    def renumbered(self, positions: Indices, terms: int) -> "Contingency":
        """With its terms at these positions among so many."""
        subsets, first, second = np.unravel_index(self.places, self.shape)
        shape = (self.shape[0], terms, terms)
        places = np.ravel_multi_index((subsets, positions[first], positions[second]), shape)
        return self.of(shape, np.asarray(places), self.weights)

    def entries(self, subset: int) -> tuple[Indices, Indices, Vector]:
        """The two terms and the weight of each pair of levels in a subset. A pair is given one way round."""
        _, terms, _ = self.shape
        start, stop = np.searchsorted(self.places, [subset * terms**2, (subset + 1) * terms**2])
        _, first, second = np.unravel_index(self.places[start:stop], self.shape)
        return first, second, self.weights[start:stop]


class CrossProducts(Value):
    """Of a design D with itself, in some subsets of the rows, and with the data Y."""

    rows: int
    terms: list[Term]
    subsets: Indices  # ALL_ROWS, and then one for each column that has gaps, ascending
    numeric_products: Matrix  # (subsets, terms, s): the columns of DᵀD for the constant and the slopes
    contingency: Contingency  # the rest of DᵀD, off its diagonal
    data: Matrix  # (terms, d): DᵀY, with 0 in the gaps

    @classmethod
    def of(cls, design: Design, values: Matrix, weights: Vector) -> "CrossProducts":
        """From values (n, d) with NaN for a gap, and the rows' weights (n,)."""
        gaps = np.isnan(values)
        is_member = np.column_stack([np.ones(len(values), dtype=bool), gaps])
        subsets = np.append(ALL_ROWS, np.flatnonzero(gaps.any(axis=0)) + 1)
        numeric_products = design.numeric_products(is_member.T[subsets], weights)

        shape = (is_member.shape[1], len(design.terms), len(design.terms))
        contingency = Contingency(shape, np.zeros(0, np.intp), np.zeros(0))
        for first, second in combinations(design.codes, 2):
            rows, row_subsets = np.nonzero(is_member)
            places = np.ravel_multi_index((row_subsets, first[rows], second[rows]), shape)
            contingency += Contingency.of(shape, np.asarray(places), weights[rows])

        data = design.transposed_times(np.where(gaps, 0, values) * weights[:, None])
        return cls(len(values), design.terms, subsets, numeric_products, contingency, data)

    def __add__(self, later: "CrossProducts") -> "CrossProducts":
        terms = list(dict.fromkeys(self.terms + later.terms))
        position = {term: j for j, term in enumerate(terms)}
        subsets = np.union1d(self.subsets, later.subsets)
        numeric_products = np.zeros((len(subsets), len(terms), self.numeric_products.shape[2]))
        data = np.zeros((len(terms), self.data.shape[1]))
        contingencies = []
        for part in (self, later):
            places = np.array([position[term] for term in part.terms])
            numeric_products[np.ix_(np.searchsorted(subsets, part.subsets), places)] += part.numeric_products
            data[places] += part.data
            is_in_place = part.terms == terms
            contingencies.append(part.contingency if is_in_place else part.contingency.renumbered(places, len(terms)))
        ours, theirs = contingencies
        return CrossProducts(self.rows + later.rows, terms, subsets, numeric_products, ours + theirs, data)

    @cached
    def position(self) -> dict[Term, int]:
        return {term: j for j, term in enumerate(self.terms)}

    @property
    def weight(self) -> float:
        """Of all the rows."""
        return float(self.numeric_products[ALL_ROWS, 0, 0])

    def mean(self, term: Term) -> float:
        return float(self.sums(ALL_ROWS)[self.position[term]] / max(self.weight, TINY))

    def mean_square(self, term: Term) -> float:
        j = self.position[term]
        is_number = j < self.numeric_products.shape[2]
        return float(self.numeric_products[ALL_ROWS, j, j] / max(self.weight, TINY)) if is_number else self.mean(term)

    def sums(self, subset: int) -> Vector:
        """Dᵀ1 in a subset, with the shape (terms,). For a level, this is the weight of its rows."""
        return np.asarray(self.numeric_products[np.searchsorted(self.subsets, subset), :, 0])

    def gram_rows(self, chosen: Indices, subset: int) -> Matrix:
        """The rows of DᵀD in a subset for the terms at the `chosen` positions (m,), with the shape (m, terms)."""
        numeric_products = self.numeric_products[np.searchsorted(self.subsets, subset)]
        s = numeric_products.shape[1]
        products = np.zeros((len(chosen), len(self.terms)))
        products[np.arange(len(chosen)), chosen] = numeric_products[chosen, 0]  # an indicator is its own square
        products[:, :s] = numeric_products[chosen]
        products[chosen < s] = numeric_products[:, chosen[chosen < s]].T

        row_of = np.full(len(self.terms), -1)
        row_of[chosen] = np.arange(len(chosen))
        first, second, weights = self.contingency.entries(subset)
        for rows, columns in ((row_of[first], second), (row_of[second], first)):
            is_chosen = rows >= 0
            products[rows[is_chosen], columns[is_chosen]] = weights[is_chosen]
        return products
