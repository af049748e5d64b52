"""Relating the columns that were not analysed to each component: is PC1 my treatment or my batch?"""

from collections.abc import Sequence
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
    holm,
    independent_share,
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
from pca_cli.tables.cells.dates import DAY_OR_MONTH
from pca_cli.tables.columns.column import Column, Role
from pca_cli.tables.names import type_option
from pca_cli.values import Value, replace
from pca_cli.wording import column_phrase, counted, listed, option, quoted

TIME_SERIES_WITHIN_GROUPS = 0.5  # the autocorrelation from which a table is more than merely sorted by group


class Order(Value):
    """How a column and the scores change from one row to the next."""

    is_sorted: bool  # by this column
    of_column: float  # its lag-1 autocorrelation
    of_scores: Vector  # that of each component, in the rows where the column has a value


class Relation(Value):
    """How one column goes with the components. Each sequence has an entry for each component."""

    column: str
    measure: Literal["r", "eta2"]
    rows: int
    effective_rows: float  # fewer than `rows` if their weights differ
    strengths: Vector
    order: Order
    terms: int = 1  # one for a slope, and one fewer than there are groups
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
        return self.strengths**2 if self.measure == "r" else self.strengths

    @property
    def residual_autocorrelation(self) -> Vector:
        return residual_autocorrelation(self.order.of_scores, self.shares)


Untested = Literal["time", "protected", "removed", "analysed"]


class Test(Value):
    """The evidence for a link between one column and one component."""

    relation: Relation
    component: int  # from 0
    untested: Untested | None = None  # why it has no p values
    p: float | None = None
    p_holm: float | None = None
    is_autocorrelated: bool = False  # whether p counts fewer rows for that reason

    @property
    def value(self) -> float:
        return float(self.relation.strengths[self.component])

    @property
    def share(self) -> float:
        """The share of the component's variance that the column accounts for."""
        return float(self.relation.shares[self.component])

    @property
    def has_shaped_the_fit(self) -> bool:
        return self.untested not in (None, "time")


class Relating:
    """Gathers, a block at a time, how each column beside the analysed ones goes with the components."""

    def __init__(self, analysis: Analysis) -> None:
        table = analysis.table
        self._renames = analysis.model.renames
        self.names = [name for name in analysis.other_columns if table.schema[name].role is not Role.SCORE_GROUP]
        columns = analysis.columns(self.names)
        self.skipped: list[str] = []  # ids and constant columns, which are known once `found` has been called
        self._columns = {name: _relating(name, column, analysis) for name, column in columns.items()}

    def add(self, block: Block, scores: Matrix) -> None:
        block = fitted_rows("drop", replace(block, values=scores))
        weights = np.ones(len(block)) if block.row_weights is None else block.row_weights
        for name, column in self._columns.items():
            if column:
                column.add(block.cells[name], block.values, weights)

    def found(self) -> list[Relation]:
        found = {name: column.relation() if column else None for name, column in self._columns.items()}
        self.skipped = [name for name, relation in found.items() if not relation]
        if self.skipped:
            log.info(f"Not related to the components, being ids or holding one value: {listed(self.skipped)}.")
        return [self._renamed(relation) for relation in found.values() if relation]

    def _renamed(self, relation: Relation) -> Relation:
        level = partial(self._renames.level, relation.column)
        ends = [(level(low), level(high)) for low, high in relation.ends]
        return replace(relation, ends=ends, new_name=self._renames.column(relation.column))


def relations(analysis: Analysis) -> list[Relation]:
    relating = Relating(analysis)
    weighs = analysis.model.preparation.row_weights in analysis.other_columns
    analysis.visit(relating.names, relating.add, lambda block, rows: (block, rows.scores), weighs)
    found = relating.found()
    if not found:
        reason = "Every column was analysed."
        if relating.skipped:
            reason = f"These are ids or hold one value: {listed(relating.skipped)}."
        log.warning(f"No column is left to relate to the components. {reason} Add some with {option('meta')}.")
    return found


def tests_of(model: Model, found: Sequence[Relation]) -> list[Test]:
    """Pair each column with each component, and test the pairs that can be tested.

    A test of a column that shaped the fit would be circular. A link with time describes a trend, and needs no test.
    """
    untested: dict[str, Untested] = {relation.column: "time" for relation in found if relation.is_time}
    untested |= _columns_that_shaped(model)
    tests = []
    for relation in found:
        if relation.column in untested:
            tests += [Test(relation, component, untested[relation.column]) for component in range(model.k)]
            continue
        rows = relation.effective_rows - model.decomposition.lost_rows
        for component, of_scores in enumerate(_serial_correlation(relation, found).tolist()):
            counting = independent_share(relation.order.of_column, of_scores, relation.rows)
            p = p_value(float(relation.shares[component]), relation.terms, counting * rows)
            tests.append(Test(relation, component, p=p, is_autocorrelated=counting < 1))
    adjusted = iter(holm(np.array([test.p for test in tests if not test.untested])).tolist())
    return [test if test.untested else replace(test, p_holm=next(adjusted)) for test in tests]


def _serial_correlation(relation: Relation, found: Sequence[Relation]) -> Vector:
    """The autocorrelation of each component's scores, without the part that comes from sorting the table.

    Independent rows that are sorted by group look autocorrelated, in the scores and in every column that differs
    between the groups. So if a sorted column of groups explains the autocorrelation, no column's test is corrected.
    """
    of_scores = relation.residual_autocorrelation if relation.order.is_sorted else relation.order.of_scores
    sorted_by = [one for one in found if one.order.is_sorted]
    within_groups = [one.residual_autocorrelation for one in sorted_by if _explains_autocorrelation(one)]
    if not within_groups or any(one.is_time for one in sorted_by):
        return of_scores
    return np.where(np.min(within_groups, axis=0) < TIME_SERIES_WITHIN_GROUPS, 0, of_scores)


def _explains_autocorrelation(relation: Relation) -> bool:
    """True for groups that account for over half of a component's clear autocorrelation. Unrelated ones do not."""
    of_scores = relation.order.of_scores
    is_explained = (of_scores > 2 / np.sqrt(relation.rows)) & (relation.residual_autocorrelation < of_scores / 2)
    return relation.measure == "eta2" and bool(is_explained.any())


def _columns_that_shaped(model: Model) -> dict[str, Untested]:
    preparation = model.preparation
    names: dict[str, Untested] = {category.column: "analysed" for category in preparation.categories}
    for step in preparation.steps:
        if isinstance(step, RemoveEffects):
            names.update({covariate.column: "removed" for covariate in step.removed})
            names.update({covariate.column: "protected" for covariate in step.protected})
    return names


class _ByAmount:
    """Pearson's r, for numbers and times."""

    def __init__(self, name: str, column: Column) -> None:
        self._name = name
        self._column = column
        self._correlation = Correlation()
        self._autocorrelation = Autocorrelation()
        self._last = np.zeros(0)
        self._directions: set[float] = set()  # of the steps from one row to the next
        self._misfits = 0

    def add(self, cells: Cells, scores: Matrix, weights: Vector) -> None:
        amounts = self._column.amounts(cells)
        there = np.isfinite(amounts)
        self._misfits += int(np.isinf(amounts).sum())
        self._correlation.add(amounts[there], scores[there], weights[there])
        self._autocorrelation.add(np.column_stack([amounts[there], scores[there]]))
        in_order = np.append(self._last, amounts[there])
        self._directions.update(np.unique(np.sign(np.diff(in_order))).tolist())
        self._last = in_order[-1:]

    def relation(self) -> Relation | None:
        moments = self._correlation.moments
        strengths = self._correlation.result()
        if moments is None or strengths is None:
            return None
        column = self._column
        subject = column_phrase(self._name)
        if self._misfits:
            log.warning(f"The r of {subject} leaves out {counted(self._misfits, 'cell')} with no {column.type} in it.")
        if column.needs_a_given_type and len(column.profile.values) <= moments.count / 2:
            as_groups = type_option([self._name], "group")
            log.warning(f"The {subject} gets an r. If its few numbers stand for groups, give {as_groups}.")
        lagged = self._autocorrelation.result()
        order = Order(not self._directions >= {-1, 1}, float(lagged[0]), lagged[1:])
        effective_rows = moments.weight**2 / moments.squared_weight
        is_time = column.type == "time" or column.default_role is Role.YEAR
        relation = Relation(self._name, "r", moments.count, effective_rows, strengths, order)
        return replace(relation, is_time=is_time, is_clock=is_clock(column))


class _ByGroup:
    """The correlation ratio η², for all other types."""

    def __init__(self, name: str, column: Column, k: int) -> None:
        self._name = name
        self._column = column
        self._groups = CorrelationRatio(k)
        self._autocorrelation = Autocorrelation()

    def add(self, cells: Cells, scores: Matrix, weights: Vector) -> None:
        if self._groups.has_room:
            codes, levels = factorize(cells, self._column.gaps)
            there = codes != NO_LEVEL
            self._groups.add(list(map(levels.__getitem__, codes[there].tolist())), scores[there], weights[there])
            self._autocorrelation.add(scores[there])

    def relation(self) -> Relation | None:
        groups = self._groups
        strengths = groups.result()
        # With a group for nearly every row, η² is near 1 whatever the scores are.
        has_few_groups = groups.has_room and len(groups.groups) <= groups.rows * (0.5 if self._column.is_id else 0.8)
        if strengths is None or not has_few_groups:
            return None
        labels = list(map(str, groups.groups))
        ends = [(labels[means.argmin()], labels[means.argmax()]) for means in groups.means.T]
        terms = len(labels) - 1
        order = Order(groups.changes == terms, groups.autocorrelation, self._autocorrelation.result())
        return Relation(self._name, "eta2", groups.rows, groups.effective_rows, strengths, order, terms, ends)


def _relating(name: str, column: Column, analysis: Analysis) -> _ByAmount | _ByGroup | None:
    if column.is_ambiguous:
        ambiguity = DAY_OR_MONTH.format(column=column_phrase(name), cell=quoted(min(column.profile.labels)))
        log.warning(f"{ambiguity} The dates are taken as groups.")
    if column.is_categorical or column.is_ambiguous:
        return _ByGroup(name, column, analysis.model.k)
    return None if column.is_id and column.type != "time" else _ByAmount(name, column)
