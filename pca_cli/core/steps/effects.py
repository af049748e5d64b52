"""--remove: subtracts the effects of covariates from the analysed columns, as limma's removeBatchEffect does."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np

from pca_cli.core.arrays import Indices, Matrix, Vector
from pca_cli.core.statistics.design import CONSTANT, CrossProducts, Design
from pca_cli.core.statistics.regression import Terms, least_squares, varies
from pca_cli.core.steps.levels import NO_LEVEL, factorize, level_codes
from pca_cli.core.steps.step import Rows, Step, SumOverBlocks
from pca_cli.errors import PcaError
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.values import Value, replace
from pca_cli.wording import listed, option, quoted

MAX_LEVELS = 2000  # in one factor
MIN_REMAINING_ROWS = 3  # the number of rows, less the degrees of freedom of the removed effects


class Covariate(Value):
    """A column whose effect is fitted. It is numeric if it has a `centre`, and otherwise a factor with `levels`."""

    column: str
    centre: float | None = None
    levels: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()  # the levels that mark a missing value, besides the usual words
    from_format_3: bool = False  # see `spelling`

    @property
    def width(self) -> int:
        """The number of its terms: one for each level of a factor, or one slope."""
        return len(self.levels) if self.centre is None else 1

    def values(self, rows: Rows) -> Vector:
        """Return each row's number minus the centre, or the position of its level (n).

        A missing value gives NaN. An unseen level, or text in a numeric column, gives infinity.
        """
        cells = rows.cells[self.column]
        if self.centre is not None:
            return cells.numbers - self.centre
        codes = level_codes(cells, self.levels, self.from_format_3).astype(np.float64)
        is_unknown = codes == NO_LEVEL
        if is_unknown.any():
            is_missing = factorize(cells, self.gaps, self.from_format_3)[0] == NO_LEVEL
            codes[is_unknown] = np.where(is_missing[is_unknown], np.nan, np.inf)
        return codes

    def with_levels_of(self, rows: Rows) -> "Covariate":
        """Return the covariate with the levels that occur in these rows. A numeric covariate is unchanged."""
        if self.centre is not None:
            return self
        _, levels = factorize(rows.cells[self.column], self.gaps)
        return self.with_levels(set(levels))

    def with_levels(self, levels: set[str]) -> "Covariate":
        if len(levels) > MAX_LEVELS:
            raise PcaError(
                f"Column {quoted(self.column)} has over {MAX_LEVELS:,} levels, too many to fit. Merge them, "
                f"or if its numbers are amounts, give it the type number with {option('type')}."
            )
        return replace(self, levels=tuple(sorted(levels)))

    def check(self, rows: Rows, missing: MissingPolicy) -> None:
        """Raise PcaError at the first row whose effect is unknown, unless that row will be left out anyway."""
        values = self.values(rows)
        is_fault = ~np.isfinite(values)
        if missing == "drop":
            is_fault = np.isinf(values) & ~np.isnan(rows.values).any(axis=1)
        if rows.row_weights is not None:
            is_fault &= rows.row_weights > 0  # a row of weight 0 is not fitted, and gets no scores
        if not is_fault.any():
            return
        row = int(is_fault.argmax())
        cell = quoted(rows.cells[self.column].text_at(row))
        if np.isnan(values[row]):
            fault = f"the value is missing, so its effect is not known. Fill it in, or give {option('missing', 'drop')}"
        elif self.centre is None:
            unseen = dict.fromkeys(map(rows.cells[self.column].text_at, np.flatnonzero(np.isinf(values)).tolist()))
            condition = f"`{self.column}` not in ({', '.join(map(repr, unseen))})"
            fault = (
                f"the fit did not see {cell}, only {listed(self.levels)}, so its effect is not known. "
                f"Leave those rows out with {option('where', condition)}"
            )
        else:
            fault = f"{cell} is not a number. Correct it, or mark it as missing with {option('na')}"
        raise PcaError(f"{rows.place(row, self.column)}: {fault}.")


class RemoveEffects(Step, tag="remove", rename={"degrees_of_freedom": "freedom"}):
    """Subtracts the effects of the `removed` covariates. The `protected` covariates are fitted too, but stay in."""

    is_learned = True
    removed: tuple[Covariate, ...]
    protected: tuple[Covariate, ...] = ()
    effects: Matrix | None = None  # removed levels and slopes × d; None until the step has been learned
    degrees_of_freedom: int = 0  # the number that the removed effects use up

    @property
    def caption(self) -> str:
        kept = f" (keeping {_list_columns(self.protected)})" if self.protected else ""
        return f"effects of {_list_columns(self.removed)} removed{kept}"

    @property
    def needs(self) -> tuple[str, ...]:
        covariates = self.removed if self.effects is not None else self.removed + self.protected
        return tuple(covariate.column for covariate in covariates)

    @property
    def lost_rows(self) -> int:
        return self.degrees_of_freedom

    def learn(self, sum_over_blocks: SumOverBlocks, missing: MissingPolicy) -> Self:
        products: CrossProducts = sum_over_blocks(partial(_cross_products, self.protected + self.removed, missing))
        protected = tuple(_fit_covariate(covariate, products) for covariate in self.protected)
        removed = tuple(_fit_covariate(covariate, products) for covariate in self.removed)
        fit = least_squares(products, list(map(_terms, protected)), list(map(_terms, removed)))
        if fit.first_confounded is not None:
            name = quoted(removed[fit.first_confounded].column)
            raise PcaError(
                f"The effect of {name} cannot be told from that of {_list_columns(protected)}, "
                "because they are wholly or partly confounded. "
                f"Leave {name} out of {option('remove')}, or leave out {option('protect')}."
            )
        if products.rows - fit.rank < 1 or products.rows - fit.degrees_of_freedom < MIN_REMAINING_ROWS:
            raise PcaError(
                f"{option('remove')} and {option('protect')} fit {fit.rank:,} effects to {products.rows:,} rows, "
                "which leaves nothing to analyse. Remove a column with fewer levels."
            )
        return type(self)(removed, protected, fit.effects, fit.degrees_of_freedom)

    def check(self, rows: Rows, missing: MissingPolicy = "drop", after: Step | None = None) -> None:
        for covariate in self.removed:
            covariate.check(rows, missing)

    def apply(self, rows: Rows) -> Matrix:
        result = rows.values.copy(order="K")
        borders = np.cumsum([covariate.width for covariate in self.removed])[:-1]
        for covariate, effects in zip(self.removed, np.split(np.asarray(self.effects), borders), strict=True):
            values = covariate.values(rows)
            is_unknown = ~np.isfinite(values)
            values[is_unknown] = 0
            result -= effects[values.astype(np.intp)] if covariate.centre is None else values[:, None] * effects
            result[is_unknown] = np.nan
        return result

    def of_columns(self, columns: Indices) -> Self:
        return replace(self, effects=np.asarray(self.effects)[:, columns])

    def is_valid(self, width: int) -> bool:
        shape = (sum(covariate.width for covariate in self.removed), width)
        is_consistent = all(covariate.width for covariate in self.removed) and 0 < self.degrees_of_freedom <= shape[0]
        return is_consistent and self.effects is not None and self.effects.shape == shape


def _list_columns(covariates: Sequence[Covariate]) -> str:
    return listed(covariate.column for covariate in covariates)


def _terms(covariate: Covariate) -> Terms:
    levels: Sequence[str | None] = covariate.levels if covariate.centre is None else [None]
    return tuple((covariate.column, level) for level in levels)


def _cross_products(covariates: Sequence[Covariate], missing: MissingPolicy, rows: Rows) -> CrossProducts:
    """Return the cross-products of one block, from the rows in which every covariate is known."""
    covariates = [covariate.with_levels_of(rows) for covariate in covariates]
    for covariate in covariates:
        covariate.check(rows, missing)
    values = np.array([covariate.values(rows) for covariate in covariates])
    is_known = np.isfinite(values).all(axis=0)
    kept = slice(None) if is_known.all() else is_known  # a slice avoids copying the rows
    weights = np.ones(len(is_known)) if rows.row_weights is None else rows.row_weights
    return CrossProducts.of(_design(covariates, values[:, kept]), rows.values[kept], weights[kept])


def _design(covariates: Sequence[Covariate], values: Matrix) -> Design:
    """Build the design from the covariates' `values` (covariates × n)."""
    terms = [CONSTANT]
    numbers = [np.ones(values.shape[1])]
    codes = []
    for covariate, slope in zip(covariates, values, strict=True):
        if covariate.centre is not None:
            numbers.append(slope)
            terms += _terms(covariate)
    for covariate, levels in zip(covariates, values, strict=True):
        if covariate.centre is None:
            codes.append(len(terms) + levels.astype(np.intp))
            terms += _terms(covariate)
    return Design(terms, np.column_stack(numbers), codes)


def _fit_covariate(covariate: Covariate, products: CrossProducts) -> Covariate:
    """Return the covariate with the levels or the mean of the fitted rows. Raise PcaError if it is constant."""
    if covariate.centre is None:
        levels = {term[1] for term in products.terms if term[0] == covariate.column and products.mean(term)}
        covariate = covariate.with_levels({level for level in levels if level is not None})
        is_constant = len(covariate.levels) < 2
    else:
        is_constant = not varies(products, (covariate.column, None))
        covariate = replace(covariate, centre=covariate.centre + products.mean((covariate.column, None)))
    if is_constant:
        raise PcaError(
            f"Column {quoted(covariate.column)} has only one value, so it has no effect to fit. Leave it out."
        )
    return covariate
