"""Cross-products of a design matrix D that can be summed over blocks of rows. Neither D nor DᵀD is ever formed."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from pca_cli.core.arrays import TINY, Indices, Mask, Matrix, Vector
from pca_cli.values import Value, cached

Term = tuple[str, str | None]  # the name of a column, with one of its levels or with None for its slope

CONSTANT: Term = ("", "")
# Subset 0 is all the rows, and is always stored first. Subset j + 1 is the rows in which column j is missing.
ALL_ROWS = 0


class Design(Value):
    """The design matrix D of n rows. Its terms are the constant, the slopes, and then the levels of each factor."""

    terms: list[Term]
    numbers: Matrix  # n × s: the columns of D for the constant and the slopes
    codes: Sequence[Indices]  # for each factor, the position of each row's level among the terms

    def transposed_times(self, values: Matrix) -> Matrix:
        """Return DᵀY (terms × d) for the values Y (n × d)."""
        d = values.shape[1]
        sums = np.zeros((len(self.terms), d))
        sums[: self.numbers.shape[1]] = self.numbers.T @ values
        for codes in self.codes:
            flat_indices = codes[:, None] * d + np.arange(d)
            sums += np.bincount(flat_indices.ravel(), values.ravel(), sums.size).reshape(sums.shape)
        return sums

    def numeric_products(self, is_member: Mask, weights: Vector) -> Matrix:
        """Return the first s columns of the weighted DᵀD for each subset of the rows (subsets × terms × s).

        `is_member` (subsets × n) marks the rows of each subset. The time is proportional to the number of marks.
        """
        s = self.numbers.shape[1]
        weighted = self.numbers * weights[:, None]
        sums = np.zeros((len(is_member), len(self.terms), s))
        for subset_sums, members in zip(sums, is_member, strict=True):
            subset_sums[:s] = weighted[members].T @ self.numbers[members]
        subsets, rows = np.nonzero(is_member)
        for codes in self.codes:
            for j in range(s):
                np.add.at(sums[:, :, j], (subsets, codes[rows]), weighted[rows, j])
        return sums


class Contingency(Value):
    """Sparse contingency tables: the total row weight of each pair of levels of two factors, in each subset."""

    shape: tuple[int, int, int]  # subsets, terms, terms
    flat_indices: Indices  # the ascending positions of the stored entries in the flattened array of that shape
    weights: Vector  # the values of those entries; all the others are 0

    @classmethod
    def of(cls, shape: tuple[int, int, int], flat_indices: Indices, weights: Vector) -> "Contingency":
        """Build the tables from m entries, adding up the weights that have the same flat index."""
        order = np.argsort(flat_indices, kind="stable")
        flat_indices = flat_indices[order]
        starts = np.flatnonzero(np.diff(flat_indices, prepend=-1))
        return cls(shape, flat_indices[starts], np.add.reduceat(weights[order], starts))

    def __add__(self, later: "Contingency") -> "Contingency":
        return self.of(
            self.shape, np.append(self.flat_indices, later.flat_indices), np.append(self.weights, later.weights)
        )

    def renumbered(self, positions: Indices, n_terms: int) -> "Contingency":
        """Return the tables for a list of `n_terms` terms, in which the present terms have these `positions`."""
        subsets, first, second = np.unravel_index(self.flat_indices, self.shape)
        shape = (self.shape[0], n_terms, n_terms)
        flat_indices = np.ravel_multi_index((subsets, positions[first], positions[second]), shape)
        return self.of(shape, np.asarray(flat_indices), self.weights)

    def entries(self, subset: int) -> tuple[Indices, Indices, Vector]:
        """Return the first terms, the second terms and the weights of a subset's pairs. Each pair appears once."""
        _, n_terms, _ = self.shape
        start, stop = np.searchsorted(self.flat_indices, [subset * n_terms**2, (subset + 1) * n_terms**2])
        _, first, second = np.unravel_index(self.flat_indices[start:stop], self.shape)
        return first, second, self.weights[start:stop]


class CrossProducts(Value):
    """The weighted products of a design D with itself, for several subsets of the rows, and with the data Y."""

    rows: int
    terms: list[Term]
    subsets: Indices  # ALL_ROWS, and then one for each column that has missing values, ascending
    numeric_products: Matrix  # subsets × terms × s: the columns of DᵀD for the constant and the slopes
    contingency: Contingency  # the rest of DᵀD, off its diagonal
    data: Matrix  # terms × d: DᵀY, with 0 for each missing value of Y

    @classmethod
    def of(cls, design: Design, values: Matrix, weights: Vector) -> "CrossProducts":
        """Compute the products for a block of `values` (n × d), with NaN for a missing value, and `weights` (n)."""
        is_missing = np.isnan(values)
        is_member = np.column_stack([np.ones(len(values), dtype=bool), is_missing])
        subsets = np.append(ALL_ROWS, np.flatnonzero(is_missing.any(axis=0)) + 1)
        numeric_products = design.numeric_products(is_member.T[subsets], weights)

        shape = (is_member.shape[1], len(design.terms), len(design.terms))
        contingency = Contingency(shape, np.zeros(0, np.intp), np.zeros(0))
        for first, second in combinations(design.codes, 2):
            rows, row_subsets = np.nonzero(is_member)
            flat_indices = np.ravel_multi_index((row_subsets, first[rows], second[rows]), shape)
            contingency += Contingency.of(shape, np.asarray(flat_indices), weights[rows])

        data = design.transposed_times(np.where(is_missing, 0, values) * weights[:, None])
        return cls(len(values), design.terms, subsets, numeric_products, contingency, data)

    def __add__(self, later: "CrossProducts") -> "CrossProducts":
        terms = list(dict.fromkeys(self.terms + later.terms))
        position = {term: j for j, term in enumerate(terms)}
        subsets = np.union1d(self.subsets, later.subsets)
        numeric_products = np.zeros((len(subsets), len(terms), self.numeric_products.shape[2]))
        data = np.zeros((len(terms), self.data.shape[1]))
        contingencies = []
        for part in (self, later):
            positions = np.array([position[term] for term in part.terms])
            numeric_products[np.ix_(np.searchsorted(subsets, part.subsets), positions)] += part.numeric_products
            data[positions] += part.data
            has_same_terms = part.terms == terms
            contingencies.append(
                part.contingency if has_same_terms else part.contingency.renumbered(positions, len(terms))
            )
        earlier_tables, later_tables = contingencies
        return CrossProducts(
            self.rows + later.rows, terms, subsets, numeric_products, earlier_tables + later_tables, data
        )

    @cached
    def position(self) -> dict[Term, int]:
        return {term: j for j, term in enumerate(self.terms)}

    @property
    def weight(self) -> float:
        """The total weight of all the rows."""
        return float(self.numeric_products[ALL_ROWS, 0, 0])

    def mean(self, term: Term) -> float:
        return float(self.sums(ALL_ROWS)[self.position[term]] / max(self.weight, TINY))

    def mean_square(self, term: Term) -> float:
        j = self.position[term]
        is_number = j < self.numeric_products.shape[2]
        return float(self.numeric_products[ALL_ROWS, j, j] / max(self.weight, TINY)) if is_number else self.mean(term)

    def sums(self, subset: int) -> Vector:
        """Return Dᵀ1 (terms) for a subset. For a level, this is the total weight of its rows."""
        return np.asarray(self.numeric_products[np.searchsorted(self.subsets, subset), :, 0])

    def gram_rows(self, chosen: Indices, subset: int) -> Matrix:
        """Return the rows of a subset's DᵀD (m × terms) for the terms at the `chosen` positions (m)."""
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
