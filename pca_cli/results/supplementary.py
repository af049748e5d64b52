"""Supplementary variables: how each column that was not analysed relates to each component.

This answers questions such as whether PC1 reflects the treatment or the batch.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.model import Model
from pca_cli.core.statistics.association import (
    Autocorrelation,
    Correlation,
    CorrelationRatio,
    effective_share_for_test,
    holm_adjust,
    p_value,
    residual_autocorrelation,
)
from pca_cli.core.steps.effects import RemoveEffects
from pca_cli.core.steps.levels import NO_LEVEL, factorize
from pca_cli.passes.preprocessing import fitted_rows
from pca_cli.passes.time_order import is_clock
from pca_cli.results.analysis import Analysis
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.dates import DAY_OR_MONTH_MESSAGE
from pca_cli.tables.columns.column import Column, Role
from pca_cli.tables.names import type_option
from pca_cli.values import Value, replace
from pca_cli.wording import column_name, column_phrase, counted, listed, option, quoted

# From this autocorrelation within groups, a table counts as a time series and not merely as sorted by group.
MIN_TIME_SERIES_AUTOCORRELATION = 0.5
# With a group for nearly every row, η² is near 1 whatever the scores are, so such a column is skipped.
MAX_GROUPS_PER_ROW = 0.8
MAX_GROUPS_PER_ROW_FOR_IDS = 0.5


class RowOrder(Value):
    """How a column and the scores change from one row to the next."""

    is_sorted: bool  # whether the rows are sorted by this column
    column_autocorrelation: float  # at lag 1
    score_autocorrelation: Vector  # at lag 1 for each component, in the rows where the column has a value


class Relation(Value):
    """The association between one column and the components. Each sequence has an entry for each component."""

    column: str
    measure: Literal["r", "eta2"]
    rows: int
    effective_rows: float  # fewer than `rows` if their weights differ
    strengths: Vector  # r or η²
    order: RowOrder
    terms: int = 1  # the degrees of freedom: 1 for a slope, or the number of groups minus 1
    ends: Sequence[tuple[str, str]] = ()  # the groups with the lowest and the highest mean score
    is_time: bool = False
    is_clock: bool = False  # whether its times have no date
    new_name: str = ""  # from --rename

    @property
    def name(self) -> str:
        """The column's name in results."""
        return self.new_name or self.column

    @property
    def shares(self) -> Vector:
        """The share of each component's variance that the column accounts for: r² or η²."""
        return self.strengths**2 if self.measure == "r" else self.strengths

    @property
    def residual_autocorrelation(self) -> Vector:
        """The autocorrelation that remains in each component once this column, if sorted, is accounted for."""
        return residual_autocorrelation(self.order.score_autocorrelation, self.shares)


Untested = Literal["time", "protected", "removed", "analysed"]


class AssociationTest(Value):
    """The evidence for a link between one column and one component."""

    relation: Relation
    component: int  # from 0
    untested: Untested | None = None  # why it has no p values
    p: float | None = None
    p_holm: float | None = None
    is_autocorrelated: bool = False  # whether autocorrelation lowered the effective number of rows for p

    @property
    def value(self) -> float:
        return float(self.relation.strengths[self.component])

    @property
    def share(self) -> float:
        """The share of the component's variance that the column accounts for."""
        return float(self.relation.shares[self.component])

    @property
    def is_circular(self) -> bool:
        """True if the column was used in the fit, so that a test of it would be circular."""
        return self.untested not in (None, "time")


class RelationAccumulator:
    """An accumulator of the associations between the other columns and the components, fed a block at a time."""

    def __init__(self, analysis: Analysis) -> None:
        table = analysis.table
        self._renames = analysis.model.renames
        self.names = [name for name in analysis.other_columns if table.schema[name].role is not Role.SCORE_GROUP]
        columns = analysis.columns(self.names)
        self.skipped: list[str] = []  # ids and constant columns, which are known once `found` has been called
        self._accumulators = {name: _accumulator_for(name, column, analysis) for name, column in columns.items()}
        _warn_of_ambiguous_dates(columns)

    def add(self, block: Block, scores: Matrix) -> None:
        block = fitted_rows("drop", replace(block, values=scores))
        weights = np.ones(len(block)) if block.row_weights is None else block.row_weights
        for name, accumulator in self._accumulators.items():
            if accumulator:
                accumulator.add(block.cells[name], block.values, weights)

    def found(self) -> list[Relation]:
        """Return the relations once every block has been added. Set `skipped`, and log any warnings."""
        relations = {
            name: accumulator.relation() if accumulator else None for name, accumulator in self._accumulators.items()
        }
        numeric = {
            name: accumulator
            for name, accumulator in self._accumulators.items()
            if isinstance(accumulator, _NumericAccumulator) and relations[name]
        }
        _warn_of_invalid_cells(numeric)
        _warn_of_possible_groups([name for name, accumulator in numeric.items() if accumulator.may_be_groups])
        self.skipped = [name for name, relation in relations.items() if not relation]
        if self.skipped:
            skipped = listed(self.skipped)
            log.info(f"Not compared with the components (ids or constants): {skipped}.")
        return [self._with_new_names(relation) for relation in relations.values() if relation]

    def _with_new_names(self, relation: Relation) -> Relation:
        level = partial(self._renames.level, relation.column)
        ends = [(level(low), level(high)) for low, high in relation.ends]
        return replace(relation, ends=ends, new_name=self._renames.column(relation.column))


def find_relations(analysis: Analysis) -> list[Relation]:
    """Read the rows, and return the relation of each other column to the components."""
    accumulator = RelationAccumulator(analysis)
    weighs = analysis.model.preparation.row_weights in analysis.other_columns
    analysis.visit(accumulator.names, accumulator.add, lambda block, rows: (block, rows.scores), weighs)
    relations = accumulator.found()
    if not relations:
        reason = "Every column was analysed."
        if accumulator.skipped:
            reason = f"These are ids or hold one value: {listed(accumulator.skipped)}."
        log.warning(f"No column is left to relate to the components. {reason} Add some with {option('meta')}.")
    return relations


def association_tests(model: Model, relations: Sequence[Relation]) -> list[AssociationTest]:
    """Pair each column with each component, and test the pairs that can be tested.

    A test of a column that was used in the fit would be circular. A link with time describes a trend, and needs no
    test. Holm's adjustment covers all the remaining pairs.
    """
    untested: dict[str, Untested] = {relation.column: "time" for relation in relations if relation.is_time}
    untested |= _columns_used_in_fit(model)
    tests = []
    for relation in relations:
        if relation.column in untested:
            tests += [AssociationTest(relation, component, untested[relation.column]) for component in range(model.k)]
            continue
        rows = relation.effective_rows - model.decomposition.lost_rows
        for component, score_autocorrelation in enumerate(_autocorrelation_for_test(relation, relations).tolist()):
            effective_share = effective_share_for_test(
                relation.order.column_autocorrelation, score_autocorrelation, relation.rows
            )
            p = p_value(float(relation.shares[component]), relation.terms, effective_share * rows)
            tests.append(AssociationTest(relation, component, p=p, is_autocorrelated=effective_share < 1))
    adjusted = iter(holm_adjust(np.array([test.p for test in tests if not test.untested])).tolist())
    return [test if test.untested else replace(test, p_holm=next(adjusted)) for test in tests]


def _autocorrelation_for_test(relation: Relation, relations: Sequence[Relation]) -> Vector:
    """Return the autocorrelation of each component's scores, without the part that comes from sorting the table.

    Independent rows that are sorted by group look autocorrelated, in the scores and in every column that differs
    between the groups. So if a sorted column of groups explains the autocorrelation, no column's test is corrected.
    """
    score_autocorrelation = (
        relation.residual_autocorrelation if relation.order.is_sorted else relation.order.score_autocorrelation
    )
    sorted_by = [other for other in relations if other.order.is_sorted]
    within_groups = [other.residual_autocorrelation for other in sorted_by if _explains_autocorrelation(other)]
    if not within_groups or any(other.is_time for other in sorted_by):
        return score_autocorrelation
    return np.where(np.min(within_groups, axis=0) < MIN_TIME_SERIES_AUTOCORRELATION, 0, score_autocorrelation)


def _explains_autocorrelation(relation: Relation) -> bool:
    """Return True if the column's groups account for over half of some component's significant autocorrelation.

    Groups that are unrelated to the components do not.
    """
    score_autocorrelation = relation.order.score_autocorrelation
    is_significant = score_autocorrelation > 2 / np.sqrt(relation.rows)  # two standard errors
    is_explained = is_significant & (relation.residual_autocorrelation < score_autocorrelation / 2)
    return relation.measure == "eta2" and bool(is_explained.any())


def _columns_used_in_fit(model: Model) -> dict[str, Untested]:
    """Map each other column that was used in the fit to the way in which it was used."""
    preparation = model.preparation
    names: dict[str, Untested] = {category.column: "analysed" for category in preparation.categories}
    for step in preparation.steps:
        if isinstance(step, RemoveEffects):
            names.update({covariate.column: "removed" for covariate in step.removed})
            names.update({covariate.column: "protected" for covariate in step.protected})
    return names


class _NumericAccumulator:
    """An accumulator of Pearson's r between the components and a column of numbers or times."""

    def __init__(self, name: str, column: Column) -> None:
        self._name = name
        self.column = column
        self._correlation = Correlation()
        self._autocorrelation = Autocorrelation()
        self._last = np.zeros(0)
        self._directions: set[float] = set()  # the signs of the changes from one row to the next
        self.invalid_cells = 0

    def add(self, cells: Cells, scores: Matrix, weights: Vector) -> None:
        amounts = self.column.amounts(cells)
        is_present = np.isfinite(amounts)
        self.invalid_cells += int(np.isinf(amounts).sum())
        self._correlation.add(amounts[is_present], scores[is_present], weights[is_present])
        self._autocorrelation.add(np.column_stack([amounts[is_present], scores[is_present]]))
        in_order = np.append(self._last, amounts[is_present])
        self._directions.update(np.unique(np.sign(np.diff(in_order))).tolist())
        self._last = in_order[-1:]

    @property
    def may_be_groups(self) -> bool:
        """True if the column has so few distinct numbers that they may be codes for groups."""
        moments = self._correlation.moments
        if moments is None or not self.column.needs_a_given_type:
            return False
        return len(self.column.profile.values) <= moments.count / 2

    def relation(self) -> Relation | None:
        """Return the column's relation to the components, or None if r is undefined."""
        moments = self._correlation.moments
        strengths = self._correlation.result()
        if moments is None or strengths is None:
            return None
        column = self.column
        lagged = self._autocorrelation.result()
        rises_and_falls = self._directions >= {-1, 1}
        order = RowOrder(not rises_and_falls, float(lagged[0]), lagged[1:])
        effective_rows = moments.weight**2 / moments.squared_weight
        is_time = column.type == "time" or column.default_role is Role.YEAR
        relation = Relation(self._name, "r", moments.count, effective_rows, strengths, order)
        return replace(relation, is_time=is_time, is_clock=is_clock(column))


class _GroupAccumulator:
    """An accumulator of the correlation ratio η² between the components and a column of groups."""

    def __init__(self, name: str, column: Column, k: int) -> None:
        self._name = name
        self._column = column
        self._groups = CorrelationRatio(k)
        self._autocorrelation = Autocorrelation()

    def add(self, cells: Cells, scores: Matrix, weights: Vector) -> None:
        if self._groups.has_room:
            codes, levels = factorize(cells, self._column.missing_markers)
            is_present = codes != NO_LEVEL
            self._groups.add(
                list(map(levels.__getitem__, codes[is_present].tolist())), scores[is_present], weights[is_present]
            )
            self._autocorrelation.add(scores[is_present])

    def relation(self) -> Relation | None:
        """Return the column's relation to the components, or None if η² is undefined or there are too many groups."""
        groups = self._groups
        strengths = groups.result()
        max_groups_per_row = MAX_GROUPS_PER_ROW_FOR_IDS if self._column.is_id else MAX_GROUPS_PER_ROW
        has_few_groups = groups.has_room and len(groups.groups) <= groups.rows * max_groups_per_row
        if strengths is None or not has_few_groups:
            return None
        labels = list(map(str, groups.groups))
        ends = [(labels[means.argmin()], labels[means.argmax()]) for means in groups.means.T]
        terms = len(labels) - 1
        order = RowOrder(groups.changes == terms, groups.autocorrelation, self._autocorrelation.result())
        return Relation(self._name, "eta2", groups.rows, groups.effective_rows, strengths, order, terms, ends)


def _accumulator_for(name: str, column: Column, analysis: Analysis) -> _NumericAccumulator | _GroupAccumulator | None:
    """Return the accumulator that suits the column's type, or None for a column of ids."""
    if column.is_categorical or column.is_ambiguous:
        return _GroupAccumulator(name, column, analysis.model.k)
    return None if column.is_id and column.type != "time" else _NumericAccumulator(name, column)


def _warn_of_ambiguous_dates(columns: Mapping[str, Column]) -> None:
    """Give one warning for all the columns whose dates could start with either the day or the month."""
    names = [name for name, column in columns.items() if column.is_ambiguous]
    if not names:
        return
    first, *others = names
    ambiguity = DAY_OR_MONTH_MESSAGE.format(
        column=column_phrase(first), cell=quoted(min(columns[first].profile.labels))
    )
    also = f" The same holds for {listed(others)}." if others else ""
    log.warning(f"{ambiguity} The dates are taken as groups.{also}")


def _warn_of_invalid_cells(accumulators: Mapping[str, _NumericAccumulator]) -> None:
    """Give one warning for all the columns in which some cells were left out of the correlation."""
    affected = {name: accumulator for name, accumulator in accumulators.items() if accumulator.invalid_cells}
    if not affected:
        return
    types = " or ".join(sorted({accumulator.column.type for accumulator in affected.values()}))
    entries = [
        f"{counted(accumulator.invalid_cells, 'cell')} in {quoted(column_name(name))}"
        for name, accumulator in affected.items()
    ]
    log.warning(f"The correlations leave out cells that cannot be read as a {types}: {listed(entries, whole=True)}.")


def _warn_of_possible_groups(names: Sequence[str]) -> None:
    """Give one warning for all the numeric columns whose numbers may be codes for groups."""
    if not names:
        return
    if len(names) == 1:
        fact = f"The {column_phrase(names[0])} has few distinct numbers, but gets a correlation (r)."
    else:
        fact = f"{len(names):,} columns have few distinct numbers, but get a correlation (r): {listed(names)}."
    log.warning(f"{fact} If the numbers stand for groups, give {type_option(names, 'group')}.")
